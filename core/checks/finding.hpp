#pragma once

#include <string_view>
#include <vector>

#include "core/model/trace.hpp"

namespace graphlens::core {

/// Runs every check. The gravest findings come first, then the earliest.
std::vector<Finding> run_checks(const Trace& trace);

/// The id of every check.
std::vector<std::string_view> finding_ids();

}  // namespace graphlens::core
