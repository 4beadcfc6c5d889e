# The two Graphviz plugins are linked, so that nothing has to be found or configured at run time.
pkg_check_modules(gvc REQUIRED IMPORTED_TARGET libgvc)
find_library(GRAPHVIZ_CORE_PLUGIN gvplugin_core HINTS ${gvc_LIBDIR}/graphviz REQUIRED)
find_library(GRAPHVIZ_DOT_PLUGIN gvplugin_dot_layout HINTS ${gvc_LIBDIR}/graphviz REQUIRED)

pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
find_path(PROTOZERO_HEADERS protozero/pbf_writer.hpp REQUIRED)

# The HTML report carries its style and script.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/report.css html/report.js)
file(READ html/report.css css)
file(READ html/report.js js)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/html_assets.inc @ONLY CONTENT
  "constexpr const char* kReportCss = R\"asset(@css@)asset\";\nconstexpr const char* kReportJs = R\"asset(@js@)asset\";\n")

graphlens_sources(sources .)
graphlens_library(exporters SOURCES ${sources}
  PUBLIC graphlens::core
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::sqlite PkgConfig::gvc ${GRAPHVIZ_CORE_PLUGIN} ${GRAPHVIZ_DOT_PLUGIN})
target_include_directories(graphlens_exporters SYSTEM PRIVATE ${PROTOZERO_HEADERS})
