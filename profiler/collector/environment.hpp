#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "profiler/spool/settings.hpp"

namespace graphlens::profiler {

/// The settings of the recording that this process is itself part of, else `wanted`: a process has one mode.
Settings settings_in_force(const Settings& wanted);

/// The variables that make a program record into `spool_folder`, beside any outer recording. `libraries` is
/// the folder of the recorder. Throws MachineError if it is missing, or if another tool is in the way.
std::map<std::string, std::string> recording_variables(Settings settings,
                                                       const std::filesystem::path& spool_folder,
                                                       const std::filesystem::path& libraries);

}  // namespace graphlens::profiler
