# A project of its own, built against an installed graphlens: see docs/testing.md.
cmake_minimum_required(VERSION 3.22)
project(test_rig LANGUAGES CXX)

find_package(graphlens REQUIRED COMPONENTS profiler runtime)
find_package(GTest REQUIRED)

add_executable(rig_test rig_test.cpp)
target_link_libraries(rig_test PRIVATE graphlens::profiler graphlens::runtime GTest::gmock GTest::gtest_main)
target_compile_options(rig_test PRIVATE -g)  # So that findings name lines.
