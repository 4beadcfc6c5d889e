# `explain` prints the pages of docs/findings, which are compiled in.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/findings/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
set(entries "")
foreach(page IN LISTS pages)
  cmake_path(GET page STEM id)
  file(READ ${page} text)
  string(APPEND entries "Page{\"${id}\", R\"page(${text})page\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/finding_pages.inc CONTENT "@entries@" @ONLY)

# The viewer opens sources in the same way.
graphlens_library(source SOURCES source.cpp PUBLIC graphlens::core PRIVATE graphlens::planner)

graphlens_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/source\\.cpp$")
add_executable(graphlens ${sources})
target_link_libraries(graphlens PRIVATE graphlens::source graphlens::exporters graphlens::collector graphlens::planner)
# Parsing arguments needs no speed, and CLI11 is slow to optimize.
target_compile_options(graphlens PRIVATE -O0)
set_source_files_properties(doctor.cpp PROPERTIES
  COMPILE_DEFINITIONS GRAPHLENS_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
