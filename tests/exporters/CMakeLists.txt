graphlens_sources(sources .)
graphlens_test(exporters SOURCES ${sources} LINK graphlens::exporters nlohmann_json::nlohmann_json PkgConfig::cgraph)
