#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/support/gpu.hpp"

#define SKIP_WITHOUT_GPU() \
    if (const auto reason = graphlens::why_no_gpu()) GTEST_SKIP() << "no GPU: " << *reason

namespace graphlens::testing {

/// A file of the source tree, or its copy in a bundle: "sample_models/recordings/detector.glens".
std::filesystem::path source_file(const std::filesystem::path& relative);

struct CommandResult {
    int status = 0;  ///< As a shell reports it: 128 plus the number of a fatal signal.
    std::string out;
    std::string err;
};

CommandResult run_command(const std::vector<std::string>& command);

/// Runs the built `graphlens`.
CommandResult run_graphlens(std::vector<std::string> arguments);

}  // namespace graphlens::testing
