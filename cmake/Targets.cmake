# The shapes that every target of the project takes.

add_library(graphlens_options INTERFACE)
target_include_directories(graphlens_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(graphlens_options SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(graphlens_options INTERFACE GRAPHLENS_VERSION="${PROJECT_VERSION}")
target_compile_options(graphlens_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${GRAPHLENS_WERROR}>>:-Werror>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${GRAPHLENS_WERROR}>>:-Werror=all-warnings>")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)

# Every .cpp file under the given folders, relative to the calling folder.
function(graphlens_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# graphlens_library(NAME SOURCES... PUBLIC... PRIVATE...) makes the static library graphlens::NAME.
function(graphlens_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(graphlens_${name} STATIC ${arg_SOURCES})
  add_library(graphlens::${name} ALIAS graphlens_${name})
  target_link_libraries(graphlens_${name} PUBLIC graphlens_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# Compiles test code unoptimized, with one precompiled copy of GoogleTest's headers. Parsing those is most
# of the cost of a test file. ccache is left out because it does not cache such compilations.
function(graphlens_compile_as_test target)
  if(NOT TARGET graphlens_test_headers)
    set(source ${PROJECT_BINARY_DIR}/generated/test_headers.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT "")
    add_library(graphlens_test_headers OBJECT ${source})
    target_link_libraries(graphlens_test_headers PRIVATE graphlens_options GTest::gmock)
    target_precompile_headers(graphlens_test_headers PRIVATE <gmock/gmock.h> <filesystem> <fstream> <span>)
    graphlens_compile_as_test(graphlens_test_headers)
  endif()
  if(NOT target STREQUAL graphlens_test_headers)
    target_precompile_headers(${target} REUSE_FROM graphlens_test_headers)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0;-fPIC>")
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
endfunction()

# graphlens_test(NAME [GPU] SOURCES... LINK...) makes the GoogleTest program bin/tests/NAME_test.
# A test links only the library that it tests, so a dependency in the wrong direction fails to link.
# GPU programs go to bin/gpu_tests, carry the CTest label "gpu" and skip each test when there is no GPU.
function(graphlens_test name)
  cmake_parse_arguments(arg "GPU" "" "SOURCES;LINK" ${ARGN})
  set(folder tests)
  set(label cpu)
  if(arg_GPU)
    set(folder gpu_tests)
    set(label gpu)
  endif()
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE graphlens::test_support ${arg_LINK})
  graphlens_compile_as_test(${name}_test)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/${folder})
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES LABELS ${label} ENVIRONMENT GRAPHLENS_SOURCE_DIR=${PROJECT_SOURCE_DIR})
endfunction()

# Adds every folder under the calling one that has a CMakeLists.txt.
macro(graphlens_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endmacro()

# Installs these headers, and those of the project that they include.
function(graphlens_install_headers)
  foreach(header IN LISTS ARGN)
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${header} DESTINATION include/graphlens/${folder})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(STRINGS ${header} included REGEX "^#include \"")
    list(TRANSFORM included REPLACE ".*\"(.*)\".*" "\\1")
    graphlens_install_headers(${included})
  endforeach()
endfunction()
