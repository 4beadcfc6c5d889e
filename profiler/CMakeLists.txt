pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)

graphlens_library(spool SOURCES spool/spool.cpp)

graphlens_sources(collector_sources collector)
graphlens_library(collector SOURCES ${collector_sources}
  PUBLIC graphlens::support
  PRIVATE graphlens::format graphlens::spool PkgConfig::libdw)

if(NOT GRAPHLENS_HAVE_CUDA)
  return()
endif()

find_path(CUPTI_INCLUDE_DIR cupti_callbacks.h REQUIRED
  HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
get_filename_component(cupti_folder ${CUDA_cupti_LIBRARY} DIRECTORY)

# It lives in other people's processes: it needs only the C library, and exports only its entry points.
graphlens_sources(recorder_sources cuda python recorder stacks)
add_library(graphlens_recorder MODULE ${recorder_sources})
target_include_directories(graphlens_recorder SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
target_link_libraries(graphlens_recorder PRIVATE graphlens::spool graphlens::records ${CMAKE_DL_LIBS})
target_link_options(graphlens_recorder PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/recorder/exports.map
  LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--no-undefined LINKER:-z,nodelete LINKER:-z,now)
set_target_properties(graphlens_recorder PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  BUILD_RPATH "${cupti_folder};/usr/local/cuda/lib64;/usr/local/cuda/extras/CUPTI/lib64")
