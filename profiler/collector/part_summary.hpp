#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace graphlens::profiler {

/// What later parts of a recording carry on of a finished one.
struct PartSummary {
    struct Process {
        std::string definitions;
        std::string findings;  ///< FindingKept records, which refer to the definitions.
    };

    std::map<uint32_t, Process> processes;  ///< Those with findings that no earlier part had.
    std::set<std::string> failures;         ///< Crashes, and whatever else must fail a check.
    uint64_t launches = 0;
};

PartSummary summarize_part(const std::filesystem::path& part);

}  // namespace graphlens::profiler
