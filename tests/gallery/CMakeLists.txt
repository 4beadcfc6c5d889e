graphlens_library(gallery_support SOURCES program.cpp expectations.cpp
  PUBLIC graphlens::test_support nlohmann_json::nlohmann_json)
target_compile_options(graphlens_gallery_support PRIVATE -O0)

graphlens_test(gallery SOURCES coverage_test.cpp expectations_test.cpp recordings_test.cpp
  LINK graphlens::gallery_support)

if(GRAPHLENS_HAVE_CUDA)
  graphlens_test(gallery_live GPU SOURCES live_test.cpp LINK graphlens::gallery_support)
endif()
