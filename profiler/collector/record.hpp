#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace graphlens::profiler {

struct RecordOptions {
    std::vector<std::string> command;
    std::filesystem::path output;
};

/// Replaces %r with the rank that a cluster's launcher gave this process, %h with the host's name, %p with
/// the process id and %% with %.
std::filesystem::path expand_output_name(const std::filesystem::path& pattern);

/// Runs the command with the recorder injected, on this process's own streams, and writes the trace.
/// Returns the command's status as a shell reports it.
int record(const RecordOptions& options);

}  // namespace graphlens::profiler
