# These tests are Python, since the readers of most export formats are.
add_executable(rename_in_trace rename_in_trace.cpp)
target_link_libraries(rename_in_trace PRIVATE graphlens::format)
target_compile_options(rename_in_trace PRIVATE -O0)
set_target_properties(rename_in_trace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/test_programs)

file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME headless.${name} COMMAND ${PROJECT_SOURCE_DIR}/.venv/bin/python -B ${script})
  set_tests_properties(headless.${name} PROPERTIES LABELS cpu ENVIRONMENT GRAPHLENS_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
