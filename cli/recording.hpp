#pragma once

#include <CLI/App.hpp>

#include <string>
#include <vector>

#include "profiler/collector/record.hpp"

namespace graphlens::cli {

/// Adds the options that say how to record, which `record` and `check` share. `options` must outlive
/// `command`.
void add_recording_options(CLI::App& command, profiler::RecordOptions& options);

/// `words` is what follows `--`.
void add_record_command(CLI::App& app, int& status, const std::vector<std::string>& words);

}  // namespace graphlens::cli
