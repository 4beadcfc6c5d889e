cmake_minimum_required(VERSION 3.22)
project(graphlens VERSION 0.1.0 LANGUAGES CXX)

option(GRAPHLENS_CUDA "Build the recorder and GPU execution when the CUDA Toolkit is found" ON)
option(GRAPHLENS_TESTS "Build the tests, the gallery and the benchmarks" ON)
option(GRAPHLENS_WERROR "Treat compiler warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Toolchain)
include(Dependencies)
include(Targets)

add_subdirectory(core)
add_subdirectory(exporters)
add_subdirectory(profiler)
add_subdirectory(runtime)
add_subdirectory(cli)

if(GRAPHLENS_TESTS)
  enable_testing()
  add_subdirectory(sample_models)
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
