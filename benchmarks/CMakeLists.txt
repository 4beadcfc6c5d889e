# Each folder with a CMakeLists.txt is a benchmark. They are built into bin/benchmarks.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/benchmarks)
graphlens_add_subdirectories()
