#pragma once

#include <cstdlib>

namespace graphlens::profiler {

/// The rank that a cluster's launcher gave this process, or -1.
inline int launcher_rank() {
    for (const char* variable : {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
        const char* value = std::getenv(variable);
        if (value != nullptr && *value != '\0') return static_cast<int>(std::strtol(value, nullptr, 10));
    }
    return -1;
}

}  // namespace graphlens::profiler
