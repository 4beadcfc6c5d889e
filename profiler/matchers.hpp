#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "profiler/recording.hpp"

/// GoogleTest matchers for a Recording. Those that say that all is well fail on one that cannot vouch for
/// that.
namespace graphlens::profiler {

inline bool can_vouch(const Recording& recording, ::testing::MatchResultListener& listener) {
    if (!recording.problems.empty()) listener << "which proves nothing: " << recording.problems[0];
    return recording.problems.empty();
}

// NOLINTBEGIN(readability-identifier-naming)
MATCHER(HasNoFindings, negation ? "has an error or a warning" : "has no error or warning") {
    const auto is_note = [](const Recording::Finding& finding) {
        return finding.severity == Recording::Finding::Severity::note;
    };
    return std::all_of(arg.findings.begin(), arg.findings.end(), is_note) && can_vouch(arg, *result_listener);
}

MATCHER_P(HasFinding, id, "") {
    return std::any_of(arg.findings.begin(), arg.findings.end(),
                       [&](const Recording::Finding& finding) { return finding.id == id; });
}

MATCHER_P(HasAtMostSegments, most, "") {
    if (!can_vouch(arg, *result_listener)) return false;
    *result_listener << "which has " << arg.segments.size();
    return arg.segments.size() <= static_cast<size_t>(most);
}

MATCHER(HasNoRecapture, "") {
    if (!can_vouch(arg, *result_listener)) return false;
    *result_listener << "which has " << arg.recaptures;
    return arg.recaptures == 0;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace graphlens::profiler
