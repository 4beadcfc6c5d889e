#include "cli/analysis/requests.hpp"

#include <unistd.h>

#include <iostream>

#include "cli/analysis/arguments.hpp"
#include "cli/analysis/progress_line.hpp"
#include "cli/analysis/stop_request.hpp"
#include "cli/exit_status.hpp"
#include "cli/source.hpp"
#include "core/model/graph_queries.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/gpu.hpp"
#include "core/support/text.hpp"
#include "exporters/diff_report.hpp"
#include "exporters/export.hpp"
#include "exporters/json_report.hpp"
#include "exporters/text_report.hpp"
#include "exporters/wording.hpp"

namespace graphlens::cli {
namespace {

namespace fs = std::filesystem;

void protect_inputs(const Request& request) {
    for (const auto* inputs : {&request.sources, &request.suppressions}) {
        for (const fs::path& input : *inputs) {
            refuse_overwriting(input, request.output);
            refuse_overwriting(input, request.recording.output);
        }
    }
}

core::Trace open(std::span<const fs::path> sources) {
    ProgressLine progress("reading");
    return open_sources(sources, progress.callback());
}

core::Rules rules_of(const Request& request) {
    core::Rules rules{.fail_on = request.fail_on == "error" ? core::Severity::error : core::Severity::warning,
                      .max_segments = request.max_segments,
                      .max_recaptures = request.max_recaptures};
    if (request.min_graph_coverage)
        rules.min_graph_coverage = parse_percent("--min-graph-coverage", *request.min_graph_coverage, 100);
    for (const fs::path& path : request.suppressions) {
        const std::vector<core::Suppression> more = core::read_suppressions(path);
        rules.suppressions.insert(rules.suppressions.end(), more.begin(), more.end());
    }
    return rules;
}

core::Focus focus_of(const Request& request, const core::Trace& trace) {
    core::Focus focus;
    if (!request.from && !request.to && !request.process) return focus;
    if (trace.origin != core::Trace::Origin::recording)
        throw InputError("--from, --to and --process need a trace: this source has no times");
    if (request.from) focus.from = std::max<core::Time>(parse_time("--from", *request.from, trace), 0);
    if (request.to) focus.to = parse_time("--to", *request.to, trace);
    if (focus.from > trace.duration || focus.to < 0) {
        throw InputError("that stretch of time is outside the trace, which begins at {} and lasts {}",
                         exporters::wall_clock(trace, 0), duration_text(trace.duration));
    }
    if (focus.from >= focus.to) throw InputError("--from must be earlier than --to");
    if (request.process && (*request.process == 0 || *request.process > trace.processes.size()))
        throw InputError("there is no process {}: the trace has {}, numbered from 1", *request.process,
                         count_of(trace.processes.size(), "process"));
    if (request.process) focus.process = {*request.process - 1};
    return focus;
}

core::GraphId graph_numbered(const core::Trace& trace, uint32_t number) {
    const std::vector<core::GraphId> graphs = core::outermost_graphs(trace);
    const auto graph =
        std::ranges::find(graphs, number, [&](core::GraphId id) { return trace.graphs[id].number; });
    if (graph == graphs.end())
        throw InputError("there is no graph {}: the source has {}, numbered from 1", number,
                         count_of(graphs.size(), "graph"));
    return *graph;
}

exporters::Subject subject_of(const Request& request, const core::Trace& trace, const core::Rules& rules) {
    exporters::Subject subject{.trace = trace, .focus = focus_of(request, trace), .table = request.table};
    if (!request.graphs.empty()) subject.graph = graph_numbered(trace, request.graphs[0]);
    if (!request.sources.empty()) subject.title = request.sources[0].filename().string();
    if (request.sources.size() > 1) subject.title += fmt::format(" and {} more", request.sources.size() - 1);
    subject.judgement = core::judge(trace, rules);
    return subject;
}

exporters::TextStyle terminal_style(const Request& request) {
    exporters::TextStyle style = exporters::text_style_for(STDOUT_FILENO);
    style.all_rows = request.all_rows;
    return style;
}

core::Trace record_and_open(const Request& request) {
    const TemporaryFolder scratch;
    profiler::RecordOptions recording = request.recording;
    recording.output =
        recording.output.empty() ? scratch / "trace.glens" : profiler::expand_output_name(recording.output);
    profiler::record(recording);
    core::Trace recorded = open({&recording.output, 1});
    if (recorded.streams.empty()) {
        if (const auto reason = why_no_gpu())
            throw MachineError("nothing could be checked, because there is no GPU: {}", *reason);
    }
    return recorded;
}

}  // namespace

int run_check(const Request& request) {
    const bool records = !request.recording.command.empty();
    if (request.sources.empty() != records)
        throw InputError("check takes either a SOURCE, or -- and a command");
    if (!records && !request.recording.output.empty())
        throw InputError("-o keeps the trace of a command: to write the report, use --report");
    if (!request.output.empty() && fs::weakly_canonical(fs::absolute(request.output)) ==
                                       fs::weakly_canonical(fs::current_path() / request.recording.output))
        throw InputError("--report and -o both name {}", request.output);
    protect_inputs(request);
    // What can be refused is refused before the program runs.
    const core::Rules rules = rules_of(request);
    std::optional<OutputFile> file;
    if (!request.output.empty()) file.emplace(request.output);
    const core::Trace trace = records ? record_and_open(request) : open(request.sources);
    const exporters::Subject subject = subject_of(request, trace, rules);
    std::ostream& out = file ? file->stream() : std::cout;
    if (request.format == "text") {
        exporters::write_text_findings(subject, out, file ? exporters::TextStyle{} : terminal_style(request));
    } else if (request.format == "json") {
        exporters::write_json_report(subject, out);
    } else {
        exporters::export_format(request.format).write(subject, out);
    }
    if (file) file->commit();
    return subject.judgement.passes(trace) ? kFine : kFindings;
}

int run_report(const Request& request) {
    const core::Rules rules = rules_of(request);
    const core::Trace trace = open(request.sources);
    const exporters::Subject subject = subject_of(request, trace, rules);
    request.format == "json" ? exporters::write_json_report(subject, std::cout)
                             : exporters::write_text_report(subject, std::cout, terminal_style(request));
    return kFine;
}

int run_export(const Request& request) {
    if (!request.table.empty() && request.format != "csv")
        throw InputError("--table is only for --format csv");
    if (!request.graphs.empty() && request.format != "dot" && request.format != "svg" &&
        request.format != "html")
        throw InputError("--graph is only for pictures: --format dot, svg or html");
    if (request.output.empty()) throw InputError("-o needs the name of a file, or - for standard output");
    protect_inputs(request);
    const core::Rules rules = rules_of(request);
    const core::Trace trace = open(request.sources);
    exporters::Subject subject = subject_of(request, trace, rules);
    const exporters::ExportFormat& format = exporters::export_format(request.format);
    if (request.output == "-") {
        format.write(subject, std::cout);
    } else {
        const StopRequest stop;
        ProgressLine progress("writing");
        subject.progress = [show = progress.callback()](double done) {
            return !StopRequest::made() && (!show || show(done));
        };
        exporters::export_file(subject, format, request.output);
    }
    return kFine;
}

int run_diff(const Request& request) {
    if (request.sources.size() == 1 && request.graphs.empty())
        throw InputError("diff takes two sources, or one and --graphs A,B");
    constexpr double kMostSlowdown = 1e6;
    core::DiffRules rules{.fail_on_change = request.fail_on_change};
    if (request.max_slowdown)
        rules.max_slowdown = parse_percent("--max-slowdown", *request.max_slowdown, kMostSlowdown);
    const core::Trace before = open(std::span(request.sources).first(1));
    std::optional<core::Trace> other;
    if (request.sources.size() > 1) other = open(std::span(request.sources).last(1));
    exporters::DiffSubject subject{before, other ? *other : before};
    if (request.graphs.empty()) {
        subject.diff = core::diff_traces(before, subject.after);
    } else {
        const core::Timing timing = core::analyze_timing(before);
        subject.diff.graphs = {core::diff_graphs(
            before, timing, subject.after, other ? core::analyze_timing(*other) : timing,
            {graph_numbered(before, request.graphs[0]), graph_numbered(subject.after, request.graphs[1])})};
    }
    subject.failure = core::diff_failure(before, subject.after, subject.diff, rules);
    request.format == "json" ? exporters::write_json_diff(subject, std::cout)
                             : exporters::write_text_diff(subject, std::cout, terminal_style(request));
    return subject.failure ? kFindings : kFine;
}

}  // namespace graphlens::cli
