graphlens_sources(sources .)
if(sources)
  graphlens_test(core SOURCES ${sources} LINK graphlens::core)
endif()
