# The two Graphviz plugins are linked, so that nothing has to be found or configured at run time.
pkg_check_modules(gvc REQUIRED IMPORTED_TARGET libgvc)
find_library(GRAPHVIZ_CORE_PLUGIN gvplugin_core HINTS ${gvc_LIBDIR}/graphviz REQUIRED)
find_library(GRAPHVIZ_DOT_PLUGIN gvplugin_dot_layout HINTS ${gvc_LIBDIR}/graphviz REQUIRED)

graphlens_sources(sources .)
graphlens_library(exporters SOURCES ${sources}
  PUBLIC graphlens::core
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::gvc ${GRAPHVIZ_CORE_PLUGIN} ${GRAPHVIZ_DOT_PLUGIN})
