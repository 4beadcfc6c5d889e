graphlens_sources(support_sources support)
graphlens_library(support SOURCES ${support_sources} PUBLIC fmt::fmt PRIVATE ${CMAKE_DL_LIBS})

graphlens_sources(core_sources model dot analysis)
graphlens_library(core SOURCES ${core_sources} PUBLIC graphlens::support PRIVATE PkgConfig::cgraph)
