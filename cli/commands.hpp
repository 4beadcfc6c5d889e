#pragma once

#include <CLI/App.hpp>

#include <string>
#include <vector>

#include "cli/exit_status.hpp"

namespace graphlens::cli {

/// Each adds subcommands whose callbacks leave the exit status in `status`, or throw.
/// `command` is what follows `--`.
void add_trace_commands(CLI::App& app, int& status, const std::vector<std::string>& command);
void add_model_commands(CLI::App& app, int& status);
void add_view_command(CLI::App& app);

}  // namespace graphlens::cli
