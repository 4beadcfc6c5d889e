#include "core/analysis/focus.hpp"

#include <algorithm>

#include "core/analysis/processes.hpp"
#include "core/model/graph_queries.hpp"

namespace graphlens::core {

bool Focus::has(const Finding& finding) const {
    Time first = kEnd;
    Time last = 0;
    for (const Evidence& evidence : finding.evidence) {
        if (!evidence.call) continue;
        first = std::min(first, evidence.call.start);
        last = std::max({last, evidence.call.start, evidence.call.end});
    }
    return first > last || overlaps(first, last);
}

std::vector<GraphId> graphs_in_focus(const Trace& trace, const Focus& focus) {
    std::vector<bool> launched(trace.graphs.size());
    for (const Launch& launch : trace.launches) {
        if (focus.has_work(trace, launch)) launched[launch.graph.index] = true;
    }
    std::vector<GraphId> graphs = outermost_graphs(trace);
    std::erase_if(graphs, [&](GraphId id) {
        return !launched[id.index] && !focus.has(trace, trace.graphs[id].origin);
    });
    return graphs;
}

std::vector<SegmentId> segments_in_focus(const Trace& trace, const Focus& focus) {
    std::vector<bool> shown(trace.segments.size(), !focus.narrows_time());
    const auto show = [&](const auto& work) {
        if (work.segment && focus.has_work(trace, work)) shown[work.segment.index] = true;
    };
    std::ranges::for_each(trace.launches, show);
    std::ranges::for_each(trace.work, show);
    const std::vector<ProcessId> owners = segment_processes(trace);
    std::vector<SegmentId> segments;
    for (const SegmentId id : trace.segments.ids()) {
        const ProcessId owner = owners[id.index];
        if (shown[id.index] && (!focus.process || !owner || owner == focus.process)) segments.push_back(id);
    }
    return segments;
}

}  // namespace graphlens::core
