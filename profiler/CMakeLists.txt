pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)

graphlens_library(spool SOURCES spool/settings.cpp spool/spool.cpp)

graphlens_sources(collector_sources collector)
graphlens_library(collector SOURCES ${collector_sources}
  PUBLIC graphlens::support
  PRIVATE graphlens::core graphlens::format graphlens::spool PkgConfig::libdw Threads::Threads)

if(NOT GRAPHLENS_HAVE_CUDA)
  return()
endif()

find_path(CUPTI_INCLUDE_DIR cupti_callbacks.h REQUIRED
  HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
find_package(tsl-robin-map REQUIRED)
get_filename_component(cupti_folder ${CUDA_cupti_LIBRARY} DIRECTORY)

# It lives in other people's processes: it needs only the C library, and exports only its entry points.
graphlens_sources(recorder_sources cuda cupti light python recorder stacks)
list(FILTER recorder_sources EXCLUDE REGEX "/preload.cpp$")
add_library(graphlens_recorder MODULE ${recorder_sources})
# Its hooks run with cold caches, so calls from one file to another are a good part of their cost.
include(CheckIPOSupported)
check_ipo_supported(RESULT optimizes_across_files LANGUAGES CXX)
set_target_properties(graphlens_recorder PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${optimizes_across_files})
target_include_directories(graphlens_recorder SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
target_link_libraries(graphlens_recorder PRIVATE graphlens::spool graphlens::records tsl::robin_map ${CMAKE_DL_LIBS})
target_link_options(graphlens_recorder PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/recorder/exports.map
  LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--no-undefined LINKER:-z,nodelete LINKER:-z,now)
set_target_properties(graphlens_recorder PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  BUILD_RPATH "${cupti_folder};/usr/local/cuda/lib64;/usr/local/cuda/extras/CUPTI/lib64")

# The wrappers cover every function that CUPTI's header names, in the order of their names.
file(STRINGS ${CUPTI_INCLUDE_DIR}/cupti_driver_cbid.h functions REGEX "CBID_cu[A-Z]")
list(TRANSFORM functions REPLACE ".*CBID_(cu[A-Za-z0-9_]+).*" "\\1")
list(APPEND functions cuGetProcAddress cuGetProcAddress_v2)
list(REMOVE_DUPLICATES functions)
list(SORT functions)
list(TRANSFORM functions REPLACE "(.+)" "DRIVER_FUNCTION(\\1)\n")
list(JOIN functions "" functions)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/driver_functions.inc CONTENT "${functions}")

add_library(graphlens_light MODULE light/preload.cpp)
target_link_libraries(graphlens_light PRIVATE graphlens_options ${CMAKE_DL_LIBS})
# Its dlsym has to end in a jump, whatever the kind of build.
target_compile_options(graphlens_light PRIVATE -Os -foptimize-sibling-calls -fno-exceptions -fno-sanitize=all)
target_link_options(graphlens_light PRIVATE -static-libstdc++ -static-libgcc -fno-sanitize=all
  LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:-Bsymbolic LINKER:--no-undefined LINKER:-z,now)
set_target_properties(graphlens_light PROPERTIES CXX_VISIBILITY_PRESET hidden)
add_dependencies(graphlens_recorder graphlens_light)

# It finds the recorder beside itself, and keeps its own libraries from the program.
graphlens_sources(linked_sources linked)
add_library(graphlens_profiler SHARED ${linked_sources})
add_library(graphlens::profiler ALIAS graphlens_profiler)
target_include_directories(graphlens_profiler INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(graphlens_profiler PRIVATE graphlens::collector graphlens::exporters graphlens::format ${CMAKE_DL_LIBS})
target_link_options(graphlens_profiler PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:-z,nodelete)
set_target_properties(graphlens_profiler PROPERTIES CXX_VISIBILITY_PRESET hidden EXPORT_NAME profiler)
add_dependencies(graphlens_profiler graphlens_recorder)
