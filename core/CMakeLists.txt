graphlens_sources(support_sources support)
graphlens_library(support SOURCES ${support_sources} PUBLIC fmt::fmt PRIVATE ${CMAKE_DL_LIBS})

# The records alone are header-only, for the recorder.
find_program(GRAPHLENS_FLATC flatc REQUIRED)
set(records_header ${PROJECT_BINARY_DIR}/generated/records_generated.h)
add_custom_command(OUTPUT ${records_header}
  COMMAND ${GRAPHLENS_FLATC} --cpp --scoped-enums --gen-mutable -o ${PROJECT_BINARY_DIR}/generated
    ${CMAKE_CURRENT_SOURCE_DIR}/format/records.fbs
  DEPENDS format/records.fbs)
add_library(graphlens_records INTERFACE ${records_header})
add_library(graphlens::records ALIAS graphlens_records)
target_link_libraries(graphlens_records INTERFACE graphlens_options)

pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
graphlens_sources(format_sources format)
graphlens_library(format SOURCES ${format_sources}
  PUBLIC graphlens::records graphlens::support
  PRIVATE PkgConfig::zstd PkgConfig::xxhash)

graphlens_sources(core_sources model replay checks dot analysis diff)
graphlens_library(core SOURCES ${core_sources} PUBLIC graphlens::support
  PRIVATE graphlens::format PkgConfig::cgraph Threads::Threads)
