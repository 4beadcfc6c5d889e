#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "profiler/spool/settings.hpp"

namespace graphlens::profiler {

struct RecordOptions {
    std::vector<std::string> command;
    std::filesystem::path output;
    Mode mode = Mode::sampled;
    LaunchRange timed_launches;  ///< In light mode.
    uint64_t most_bytes = 0;     ///< Of all parts of the trace. 0 is no limit.
};

/// Replaces %r with the rank that a cluster's launcher gave this process, %h with the host's name, %p with
/// the process id and %% with %.
std::filesystem::path expand_output_name(const std::filesystem::path& pattern);

/// Runs the command with the recorder injected, on this process's own streams, and writes the trace.
/// Says on standard error what is missing from it. Returns the command's status as a shell reports it.
int record(const RecordOptions& options);

}  // namespace graphlens::profiler
