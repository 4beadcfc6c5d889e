graphlens_sources(sources .)
graphlens_test(core SOURCES ${sources} LINK graphlens::core graphlens::format)
