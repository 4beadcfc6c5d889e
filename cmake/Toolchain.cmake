# Language levels, output folders and CUDA detection. Sets GRAPHLENS_HAVE_CUDA.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Programs find each other relative to themselves, so a build tree, a bundle and an install look alike.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/graphlens)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

find_program(GRAPHLENS_CCACHE ccache)
if(GRAPHLENS_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${GRAPHLENS_CCACHE})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold GRAPHLENS_HAVE_MOLD)
if(GRAPHLENS_HAVE_MOLD)
  add_link_options($<$<LINK_LANGUAGE:CXX>:-fuse-ld=mold>)
endif()

set(GRAPHLENS_HAVE_CUDA OFF)
if(GRAPHLENS_CUDA)
  find_package(CUDAToolkit 13 QUIET)
  if(CUDAToolkit_FOUND)
    set(GRAPHLENS_HAVE_CUDA ON)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
    # PTX for the oldest supported card runs on every newer one.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual CACHE STRING "")
    # CMake 3.25 cannot build .cu files as C++20.
    set(CMAKE_CUDA_STANDARD 17)
    enable_language(CUDA)
  else()
    message(STATUS "No CUDA 13 Toolkit: building only what reads traces and plans models")
  endif()
endif()
