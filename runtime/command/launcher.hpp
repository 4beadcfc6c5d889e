#pragma once

#include <string>
#include <vector>

namespace graphlens::runtime {

/// The command line of the program that runs a model, for the words that parse_request takes.
/// Where it cannot run, this throws what is wrong with the request, or else MachineError.
std::vector<std::string> runner_command(const std::vector<std::string>& words);

/// Becomes that program.
[[noreturn]] void execute(std::vector<std::string> command);

}  // namespace graphlens::runtime
