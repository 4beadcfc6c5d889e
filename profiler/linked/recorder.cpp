#include <numeric>
#include <sstream>

#include "core/analysis/outcome.hpp"
#include "core/analysis/timing.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/replay/load.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "exporters/text_report.hpp"
#include "profiler/linked/own_collector.hpp"
#include "profiler/recording.hpp"

namespace graphlens::profiler {
namespace {

Times times_of(const core::Times& times) {
    return {times.count, std::chrono::nanoseconds(times.median), std::chrono::nanoseconds(times.p99)};
}

Recording::Finding finding_of(const core::Trace& trace, const core::Finding& finding) {
    std::ostringstream text;
    exporters::write_text_finding(trace, finding, text);
    const core::FrameId shown = core::shown_frame(trace, finding.evidence[0].call);
    const core::Frame frame = shown ? trace.frames[shown] : core::Frame{};
    return {finding.id, static_cast<Recording::Finding::Severity>(finding.severity), frame.file, frame.line,
            text.str()};
}

void add_times(const core::Trace& trace, Recording& recording) {
    const core::Timing timing = core::analyze_timing(trace);
    for (const core::GraphId id : trace.graphs.ids()) {
        if (trace.graphs[id].launches == 0) continue;
        Recording::Graph graph{trace.graphs[id].launches, times_of(timing.of(id))};
        for (const core::NodeId node : core::all_nodes(trace, id)) {
            graph.nodes.push_back({core::describe(trace, trace.operations[trace.nodes[node].operation]),
                                   core::operator_name(trace, trace.nodes[node].origin),
                                   times_of(timing.of(node))});
        }
        recording.graphs.push_back(std::move(graph));
    }
    for (const core::SegmentId id : trace.segments.ids()) {
        const core::Segment& segment = trace.segments[id];
        if (segment.runs > 0)
            recording.segments.push_back({segment.kind == core::Segment::Kind::graph, segment.name,
                                          segment.reason, times_of(timing.of(id))});
    }
}

Recording summarize(const core::Trace& trace, const core::Rules& rules) {
    const exporters::Subject subject{trace, core::judge(trace, rules)};
    Recording recording;
    for (const core::Finding& finding : subject.judgement.findings)
        recording.findings.push_back(finding_of(trace, finding));
    for (const core::Capture& capture : trace.captures)
        recording.captures += capture.begin.order > trace.resumed.order ? 1 : 0;
    if (recording.captures == 0 && trace.launches.empty() && trace.work.empty())
        recording.problems.emplace_back("no CUDA work was recorded");
    for (const std::string& problem : core::problems_of(trace)) recording.problems.push_back(problem);
    const std::vector<uint64_t> recaptures = core::count_recaptures(trace);
    recording.recaptures = std::reduce(recaptures.begin(), recaptures.end());
    add_times(trace, recording);
    std::ostringstream report;
    exporters::write_text_report(subject, report);
    recording.report = report.str();
    return recording;
}

}  // namespace

struct Recorder::Part {
    TemporaryFolder scratch;
    std::filesystem::path trace;
    core::Rules rules;
};

Recorder::Recorder(const RecorderOptions& options) : part_(std::make_unique<Part>()) {
    part_->trace =
        options.trace.empty() ? part_->scratch / "trace.glens" : std::filesystem::absolute(options.trace);
    if (!options.suppressions.empty())
        part_->rules.suppressions = core::read_suppressions(options.suppressions);
    begin_own_part(part_->trace);
}

Recorder::~Recorder() {
    try {
        if (part_) end_own_part();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody asked for this recording.
    }
}

Recording Recorder::stop() {
    const std::unique_ptr<Part> part = std::move(part_);
    if (!part) throw InputError("this Recorder has been stopped already");
    end_own_part();
    return summarize(core::load_trace(part->trace), part->rules);
}

}  // namespace graphlens::profiler
