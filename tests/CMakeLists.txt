find_package(GTest REQUIRED)
include(GoogleTest)

graphlens_sources(support_sources support)
graphlens_library(test_support SOURCES ${support_sources}
  PUBLIC graphlens::support GTest::gmock GTest::gtest_main)

graphlens_add_subdirectories()
