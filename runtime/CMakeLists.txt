find_package(Protobuf REQUIRED)
find_file(GRAPHLENS_ONNX_PROTO onnx/onnx.proto REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
cmake_path(GET GRAPHLENS_ONNX_PROTO PARENT_PATH onnx_folder)
add_custom_command(OUTPUT ${generated}/onnx.pb.cc ${generated}/onnx.pb.h
  COMMAND protobuf::protoc --cpp_out=${generated} -I${onnx_folder} ${GRAPHLENS_ONNX_PROTO}
  DEPENDS ${GRAPHLENS_ONNX_PROTO})
set_source_files_properties(${generated}/onnx.pb.cc PROPERTIES COMPILE_OPTIONS "-w;-O0")

# Code that runs once for each operator, or each command, is not worth the optimizer's time.
graphlens_sources(cold_sources command engines operators)
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS -Og)

graphlens_sources(planner_sources codegen ir onnx planning tensor)
graphlens_library(planner SOURCES plan_trace.cpp ${planner_sources} ${cold_sources} ${generated}/onnx.pb.cc
  PUBLIC graphlens::core
  PRIVATE protobuf::libprotobuf-lite PkgConfig::xxhash nlohmann_json::nlohmann_json)

if(NOT GRAPHLENS_HAVE_CUDA)
  return()
endif()

find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
find_path(CUDNN_FRONTEND_INCLUDE_DIR cudnn_frontend_ExecutionPlan.h HINTS ${PROJECT_SOURCE_DIR}/.deps/include)
if(NOT CUDNN_INCLUDE_DIR OR NOT CUDNN_LIBRARY OR NOT CUDNN_FRONTEND_INCLUDE_DIR)
  message(WARNING "'graphlens run' is left out: it needs cuDNN 9, and the frontend that scripts/setup installs")
  return()
endif()

graphlens_sources(gpu_sources gpu)
graphlens_library(runtime SOURCES ${gpu_sources}
  PUBLIC graphlens::planner CUDA::cudart Threads::Threads
  PRIVATE CUDA::cublasLt CUDA::nvrtc ${CUDNN_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(graphlens_runtime SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR} ${CUDNN_FRONTEND_INCLUDE_DIR})
target_compile_definitions(graphlens_runtime PRIVATE CUDNN_FRONTEND_SKIP_JSON_LIB)
set_source_files_properties(gpu/cudnn_graph.cpp PROPERTIES COMPILE_OPTIONS -Og)
target_link_options(graphlens_runtime INTERFACE LINKER:--as-needed)

add_executable(graphlens-run runner/main.cpp)
target_link_libraries(graphlens-run PRIVATE graphlens::runtime)
