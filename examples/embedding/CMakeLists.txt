cmake_minimum_required(VERSION 3.22)
project(embedding LANGUAGES CXX)

find_package(graphlens REQUIRED)

add_executable(embedding main.cpp)
target_compile_features(embedding PRIVATE cxx_std_20)
target_link_libraries(embedding PRIVATE graphlens::runtime)
