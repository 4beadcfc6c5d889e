#pragma once

#include <string>
#include <vector>

#include "core/checks/finding.hpp"

namespace graphlens::core {

/// A way in which the program itself failed.
struct Outcome {
    std::string message;
    std::vector<Evidence>
        evidence;  ///< Where it struck, then the latest graph calls before it. May be empty.
};

/// Crashes on the host, faults on the GPU and a failing exit status. Empty if the program ran well.
std::vector<Outcome> failed_outcomes(const Trace& trace);

/// What fails a check whatever the findings: gaps that hide faults, then failed outcomes.
std::vector<std::string> problems_of(const Trace& trace);

/// Whether the program ran well, the recording can be judged, and no finding is as grave as `limit`.
bool passes(const Trace& trace, const std::vector<Finding>& findings, Severity limit);

}  // namespace graphlens::core
