#pragma once

#include <string>
#include <vector>

#include "core/checks/finding.hpp"
#include "core/replay/load.hpp"
#include "core/support/files.hpp"
#include "tests/support/environment.hpp"

namespace graphlens::testing {

using Strings = std::vector<std::string>;

/// One of tests/profiler/programs, with its arguments.
inline Strings test_program(Strings words) {
    words[0] = install_prefix() / "bin/test_programs" / words[0];
    return words;
}

/// A command, run under `graphlens record`.
struct Recorded {
    Recorded(Strings options, const Strings& command) {
        options.insert(options.begin(), {"record", "-o", path});
        options.emplace_back("--");
        options.insert(options.end(), command.begin(), command.end());
        result = run_graphlens(options);
        trace = core::load_trace(path);
    }

    TemporaryFolder folder;
    std::string path = folder / "trace.glens";
    CommandResult result;
    core::Trace trace;
};

/// The ids of the errors and warnings.
inline Strings fault_ids(const core::Trace& trace) {
    Strings ids;
    for (const core::Finding& finding : core::run_checks(trace)) {
        if (finding.severity != core::Severity::note) ids.push_back(finding.id);
    }
    return ids;
}

inline Strings gap_messages(const core::Trace& trace) {
    Strings messages;
    for (const core::Gap& gap : trace.gaps) messages.push_back(gap.message);
    return messages;
}

}  // namespace graphlens::testing
