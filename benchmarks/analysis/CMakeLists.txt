add_executable(synthetic_trace synthetic_trace.cpp)
target_link_libraries(synthetic_trace PRIVATE graphlens::format)
target_compile_options(synthetic_trace PRIVATE -Og)
