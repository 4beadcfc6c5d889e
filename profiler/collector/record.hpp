#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace graphlens::profiler {

struct RecordOptions {
    std::vector<std::string> command;
    std::filesystem::path output;
};

/// Runs the command with the recorder injected, on this process's own streams, and writes the trace.
/// Returns the command's status as a shell reports it.
int record(const RecordOptions& options);

}  // namespace graphlens::profiler
