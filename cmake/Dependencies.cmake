# Libraries that more than one folder uses. A folder finds the ones that are its alone.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(cgraph REQUIRED IMPORTED_TARGET libcgraph)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
