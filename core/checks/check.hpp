#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "core/checks/finding.hpp"
#include "core/checks/support/facts.hpp"
#include "core/checks/support/phrases.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/text.hpp"

/// Each check is one file, named after its finding. run_checks gives the findings their id, and merges those
/// whose first evidence comes from the same calls.
namespace graphlens::core::checks {

using Findings = std::vector<Finding>;

/// What `count` things take, if `timed` of them took `time`.
inline Time extrapolated(Time time, size_t timed, double count) {
    return timed == 0 ? 0 : static_cast<Time>(static_cast<double>(time) / static_cast<double>(timed) * count);
}

Findings illegal_call(const Trace& trace, const Facts& facts);
Findings cross_thread_call(const Trace& trace, const Facts& facts);
Findings missing_warmup(const Trace& trace, const Facts& facts);
Findings unjoined_stream(const Trace& trace, const Facts& facts);
Findings outside_dependency(const Trace& trace, const Facts& facts);
Findings lost_call(const Trace& trace, const Facts& facts);
Findings escaped_work(const Trace& trace, const Facts& facts);
Findings empty_graph(const Trace& trace, const Facts& facts);
Findings freed_address(const Trace& trace, const Facts& facts);
Findings moved_address(const Trace& trace, const Facts& facts);
Findings dead_host_buffer(const Trace& trace, const Facts& facts);
Findings frozen_argument(const Trace& trace, const Facts& facts);
Findings replay_race(const Trace& trace, const Facts& facts);
Findings update_failed(const Trace& trace, const Facts& facts);
Findings recapture_churn(const Trace& trace, const Facts& facts);
Findings repeated_upload(const Trace& trace, const Facts& facts);
Findings small_graphs(const Trace& trace, const Facts& facts);
Findings graph_memory(const Trace& trace, const Facts& facts);

}  // namespace graphlens::core::checks
