# The conformance tests are compiled once, and linked with two back ends: an interpreter of plans, and the GPU.
graphlens_sources(shared_sources support conformance)
add_library(runtime_conformance OBJECT ${shared_sources})
target_link_libraries(runtime_conformance PUBLIC graphlens::planner graphlens::test_support)
graphlens_compile_as_test(runtime_conformance)

graphlens_sources(planner_sources planner)
graphlens_test(planner SOURCES ${planner_sources} LINK runtime_conformance nlohmann_json::nlohmann_json)

if(TARGET graphlens::runtime)
  graphlens_test(compiler SOURCES compiler_test.cpp support/cases.cpp LINK graphlens::runtime)
  graphlens_sources(gpu_sources gpu)
  graphlens_test(runtime GPU SOURCES ${gpu_sources} LINK runtime_conformance graphlens::runtime)
  add_executable(embedding_example ${PROJECT_SOURCE_DIR}/examples/embedding/main.cpp)
  target_link_libraries(embedding_example PRIVATE graphlens::runtime)
  set_target_properties(embedding_example PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/examples)
  add_dependencies(runtime_test graphlens-run embedding_example)
endif()
