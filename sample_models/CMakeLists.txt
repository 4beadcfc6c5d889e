# Builds each C++ program of the gallery into bin/gallery/FOLDER/NAME. The target `gallery` builds them all.

if(NOT GRAPHLENS_HAVE_CUDA)
  return()
endif()

# Line tables name files relative to the source root, so a recording holds no path of the build machine.
# A tail call would remove the frame that a finding is expected to show.
set(host_options -g -gz -fno-optimize-sibling-calls
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -ffile-prefix-map=${PROJECT_BINARY_DIR}=.)
list(TRANSFORM host_options PREPEND -Xcompiler= OUTPUT_VARIABLE nvcc_options)
add_library(gallery_options INTERFACE)
target_include_directories(gallery_options INTERFACE gallery)
target_compile_options(gallery_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${host_options}>" "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")
# Each program loads only the libraries that it calls.
target_link_options(gallery_options INTERFACE LINKER:--as-needed LINKER:--compress-debug-sections=zlib)
target_link_libraries(gallery_options INTERFACE
  graphlens_options CUDA::cuda_driver CUDA::cublas Threads::Threads ${CMAKE_DL_LIBS})

# Programs choose their runtime below. nvcc's own optimization level would clash with theirs.
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
set(CMAKE_CUDA_FLAGS_${build_type} "")
set(static_runtime_programs free_before_launch)

add_custom_target(gallery)
file(GLOB sources CONFIGURE_DEPENDS gallery/*/*.cu gallery/*/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set(target gallery_${folder}_${name})
  add_executable(${target} ${source})
  add_dependencies(gallery ${target})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/gallery/${folder}
    CXX_COMPILER_LAUNCHER ""  # ccache would rewrite the paths in its line tables.
    BUILD_RPATH ${CUDAToolkit_BIN_DIR}/../lib64)
  target_link_libraries(${target} PRIVATE gallery_options
    $<IF:$<IN_LIST:${name},${static_runtime_programs}>,CUDA::cudart_static,CUDA::cudart>)

  # Users bring both kinds of build. The length of its name gives each program one, for good.
  string(LENGTH ${name} length)
  math(EXPR level "${length} % 2 * 2")
  target_compile_options(${target} PRIVATE -O${level})
endforeach()

target_compile_options(gallery_illegal_call_trial_capture PRIVATE --default-stream=per-thread)
set_target_properties(gallery_freed_address_tensor_map PROPERTIES CUDA_ARCHITECTURES 90-virtual)
