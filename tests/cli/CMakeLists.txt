graphlens_add_subdirectories()

graphlens_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/headless/")
if(sources)
  graphlens_test(cli SOURCES ${sources} LINK nlohmann_json::nlohmann_json)
  add_dependencies(cli_test graphlens)
endif()
