#pragma once

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include "profiler/recorder/hash.hpp"

/// For a server's hundred thousand graph nodes: these allocate nothing for an entry.
namespace graphlens::profiler {

struct HandleHash {
    size_t operator()(const void* handle) const { return mix(0, handle); }
};

template <class Handle, class Value>
using HandleMap = tsl::robin_map<Handle, Value, HandleHash>;

template <class Handle>
using HandleSet = tsl::robin_set<Handle, HandleHash>;

}  // namespace graphlens::profiler
