#include <algorithm>

#include "core/checks/support/phrases.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/symbols.hpp"
#include "exporters/wording.hpp"
#include "viewer/graph/labels.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/subject_page.hpp"
#include "viewer/widgets/histogram.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {
namespace {

constexpr size_t kMostRows = 40;

/// Everything about the selection.
class Details : public SubjectPage {
public:
    explicit Details(Session& shared) : SubjectPage(shared) {
        for (const auto signal : {&Session::selected, &Session::measured, &Session::restyled})
            connect(&shared, signal, this, &Details::refresh);
        refresh();
    }

private:
    void refresh() {
        rewrite([this] {
            std::visit([this](const auto& subject) { write(subject); }, session().selection().subject);
            write_stack();
        });
    }

    void title(const QString& text) { add({{text, Style::strong}}); }

    void write_call(const core::Call& call) {
        add_facts({{"Call", {shown(core::api_of(trace(), call))}},
                   {"When", {call ? duration_text(call.start) + " into the run" : ""}},
                   {"On the host", {call.end > call.start ? duration_text(call.end - call.start) : ""}},
                   {"Thread", {call.thread ? shown(core::checks::thread_name(trace(), call.thread)) : ""}},
                   scope_fact(call.scope)});
    }

    void write_times(const core::Times& times, std::vector<core::Time> durations = {}) {
        if (!times) return;
        add({{times_text(times) + ", " + shown(exporters::percent(times.share))},
             {"  " + shown(count_of(times.count, "timed run")), Style::faint}});
        if (durations.size() > 1)
            add({{.image = histogram(std::move(durations), std::clamp(width() - 44, 160, 420))}});
    }

    template <class Test>
    void write_findings(const Test& concerns) {
        const auto& findings = session().document().findings;
        for (size_t i = 0, listed = 0; i < findings.size() && listed < kMostRows; ++i) {
            if (!concerns(findings[i])) continue;
            add(finding_line(i));
            ++listed;
        }
    }

    void write_evidence(const core::Evidence& evidence, const Subject& subject) {
        add({place_link(evidence.call, subject), {"  " + shown(evidence.label)}});
        if (!evidence.call.stack) return;
        const QString source =
            shown(trace().frames[core::shown_frame(trace(), evidence.call)].source_text).trimmed();
        if (!source.isEmpty()) add({{source, Style::code, theme().faint}}, 12);
    }

    void write_operation(const core::Operation& operation) {
        const bool copies = operation.kind == core::NodeKind::copy;
        add_facts({{"Launch sizes", {shown(exporters::launch_sizes(operation))}},
                   {"Shared memory",
                    {operation.shared_bytes != 0 ? shown(format_bytes(operation.shared_bytes)) : ""}},
                   {"Source", {copies && operation.source != 0 ? address_text(operation.source) : ""}},
                   {"Destination",
                    {operation.bytes != 0 && operation.destination != 0 ? address_text(operation.destination)
                                                                        : ""}}});
        write_arguments(operation);
        if (!operation.kernel) return;
        add_heading("Kernel");
        add({{shown(abbreviate(printable(trace().kernels[operation.kernel].name), 1000)), Style::code}});
    }

    void write_arguments(const core::Operation& operation) {
        std::vector<Row> rows;
        const auto add_buffers = [&](uint32_t offset, uint32_t size) {
            for (const core::Use& use : operation.uses) {
                const QString where =
                    operation.arguments.empty() ? "" : QString("  at byte %1").arg(use.position - offset);
                if (use.buffer && use.position - offset < size && rows.size() < kMostRows)
                    rows.push_back({{{where, Style::faint}}, {link(use.buffer)}});
            }
        };
        if (operation.arguments.empty()) {
            add_buffers(0, ~uint32_t{0});
        } else {
            for (const core::Parameter& slot : core::slots_of(trace(), operation)) {
                if (rows.size() >= kMostRows) break;
                rows.push_back(
                    {{{shown(exporters::argument_label(trace(), operation, slot)), Style::faint}},
                     {{shown(core::value_text(core::argument_at(operation, slot.offset, slot.size), slot)),
                       Style::code}}});
                const size_t before = rows.size();
                add_buffers(slot.offset, slot.size);
                if (slot.size == sizeof(uint64_t) && rows.size() == before + 1) {
                    rows[before - 1][1][0].link = rows.back()[1][0].link;
                    rows.pop_back();
                }
            }
        }
        if (!rows.empty()) add_heading(operation.arguments.empty() ? "Buffers" : "Arguments");
        add_table({{}, {}}, rows);
    }

    void write_stack() {
        const core::Call& call = session().selection().call;
        core::StackId stack = call.stack;
        if (!stack) return;
        add_heading("Stack");
        // CUDA's and the framework's frames would bury the program's own.
        const bool has_own = trace().frames[core::shown_frame(trace(), call)].owner != core::Owner::platform;
        size_t hidden = 0;
        for (size_t listed = 0; stack && listed < 5 * kMostRows; stack = trace().stacks[stack].caller) {
            const core::Frame& frame = trace().frames[trace().stacks[stack].frame];
            if (has_own && !all_frames_ && frame.owner == core::Owner::platform) {
                ++hidden;
                continue;
            }
            ++listed;
            const bool named_only = frame.line == 0 && !frame.function.empty();
            const std::string function = short_function_name(frame.function);
            add({{.text = shown(abbreviate(printable(named_only ? function : core::place_of(frame)), 56)),
                  .link = [this, stack] { session().select_frame(stack); }},
                 {frame.line != 0 ? "  " + shown(function) : "", Style::faint}},
                1);
        }
        if (hidden == 0 && !all_frames_) return;
        add({{.text = all_frames_ ? "Hide the libraries' frames"
                                  : "Show " + shown(count_of(hidden, "frame")) + " of libraries",
              .colour = theme().faint,
              .link = [this] {
                  all_frames_ = !all_frames_;
                  refresh();
                  moveCursor(QTextCursor::End);
              }}});
    }

    void write_boundaries(core::SegmentId into) {
        size_t listed = 0;
        for (const core::Boundary& boundary : session().measures().boundaries) {
            if ((boundary.to != into && boundary.eager != into) || !boundary.cost || ++listed > 3) continue;
            add({{"Boundary  ", Style::strong},
                 link(boundary.from),
                 {" → "},
                 link(boundary.to),
                 {", " + duration_text(boundary.cost.median)}});
            add_facts(
                {{"GPU idle", time_cell(boundary.waiting)[0]},
                 {"Copies", time_cell(boundary.copies)[0]},
                 {"Eager work", time_cell(boundary.eager_work)[0]},
                 {"Relaunch", time_cell(boundary.relaunch)[0]},
                 {"Cause", place_link(boundary.cause, CallAt{boundary.cause, "The cause of a boundary"})}});
        }
    }

    std::pair<QString, Piece> scope_fact(core::ScopeId id) const {
        if (core::names_engine(trace(), id)) return {"Engine", {shown(trace().scopes[id].name)}};
        return {"NVTX", {shown(exporters::scope_path(trace(), id))}};
    }

    void write(std::monostate) { add({{"Select a node, a launch, a buffer or a finding.", Style::faint}}); }

    void write(layout::ItemId id) {
        const layout::Item& item = session().document().hierarchy.items[id];
        const Label label = label_of(session().document(), session().measures(), id);
        title(label.title);
        add({{label.detail + (item.is_region() || label.time.isEmpty() ? "" : "  " + label.time)}});
        if (!item.is_region()) return;
        std::vector<core::Time> durations;
        const core::Times& times = item.segment ? timing().of(item.segment) : timing().of(item.graph);
        for (const core::Launch& launch : trace().launches) {
            if ((item.segment ? launch.segment == item.segment : launch.graph == item.graph) && launch.gpu &&
                launch.nodes_timed == times.traced && session().measures().focus.has_work(trace(), launch) &&
                !(item.segment && core::in_warm_up(trace(), launch.call))) {
                durations.push_back(launch.gpu.duration());
            }
        }
        write_times(times, std::move(durations));
        if (item.segment) add_facts({{"Reason", {shown(trace().segments[item.segment].reason)}}});
        if (item.segment) write_boundaries(item.segment);
        if (!item.graph) return;
        write_findings([&](const core::Finding& finding) { return finding.graph == item.graph; });
        const core::CriticalPath path = core::critical_path(trace(), timing(), item.graph);
        const core::HostCosts& costs = session().measures().costs.by_graph[item.graph.index];
        add_facts(
            {{"Critical path",
              {path.length > 0 ? duration_text(path.length) + " of " + duration_text(path.work) + " of work"
                               : ""}},
             {"Outside a graph", time_cell(session().measures().eager_time(item.graph).median)[0]},
             {"Capture", time_cell(costs.capture.median)[0]},
             {"Instantiation", time_cell(costs.instantiation.median)[0]},
             {"Update", time_cell(costs.update.median)[0]},
             {"First launch call", time_cell(costs.first_launch.median)[0]},
             {"Launch call", time_cell(costs.launch.median)[0]}});
    }

    void write(core::NodeId id, const std::vector<std::pair<QString, Piece>>& this_run = {}) {
        const core::Node& node = trace().nodes[id];
        const core::Operation& operation = trace().operations[node.operation];
        const QString work = shown(core::describe(trace(), operation));
        title("Node " + shown(exporters::node_path(trace(), id)) + ": " + node_name(trace(), id));
        write_findings(
            [&](const core::Finding& finding) { return std::ranges::count(finding.nodes, id) > 0; });
        std::vector<core::Time> durations;
        const core::NodeTimings& rows = trace().timings;
        for (size_t row = 0; row < rows.size(); ++row) {
            if (rows.node[row] == id &&
                session().measures().focus.overlaps(rows.start[row], rows.start[row] + rows.duration[row]))
                durations.push_back(rows.duration[row]);
        }
        write_times(timing().of(id), std::move(durations));
        std::vector<std::pair<QString, Piece>> facts = this_run;
        facts.insert(facts.end(),
                     {{"Graph", link(core::top_graph(trace(), node.graph))},
                      {"Work", {work != node_name(trace(), id) && !operation.kernel ? work : ""}},
                      scope_fact(node.origin.scope),
                      {"Critical path", {session().measures().critical[id.index] ? "yes" : ""}}});
        add_facts(facts);
        write_operation(operation);
    }

    void write(TimingAt which) {
        const core::LaunchId launch = trace().timings.launch[which.row];
        write(trace().timings.node[which.row],
              {{"This run", {duration_text(trace().timings.duration[which.row])}},
               {"Launch", link(QString("launch %1").arg(launch.index + 1), launch)}});
    }

    void write(core::LaunchId id) {
        const core::Launch& launch = trace().launches[id];
        title(QString("Launch %1").arg(id.index + 1));
        add_facts(
            {{"Graph", link(launch.graph)},
             {"Segment", link(launch.segment)},
             {"On the GPU", {launch.gpu ? duration_text(launch.gpu.duration()) : "not timed"}},
             {"All launches", {launch.graph ? times_text(timing().of(launch.graph)) : ""}},
             {"Nodes", {launch.nodes_timed ? "timed, which slows the launch" : "not timed in this launch"}}});
        write_call(launch.call);
    }

    void write(core::WorkId id) {
        const core::Work& work = trace().work[id];
        const core::Operation& operation = trace().operations[work.operation];
        title("Eager: " + shown(core::describe(trace(), operation)));
        add_facts({{"Segment", link(work.segment)},
                   {"On the GPU", {work.gpu ? duration_text(work.gpu.duration()) : "not timed"}}});
        write_call(work.call);
        write_operation(operation);
    }

    void write(core::BufferId id) {
        title(shown(core::checks::buffer_name(trace().buffers[id])));
        write_findings(
            [&](const core::Finding& finding) { return std::ranges::count(finding.buffers, id) > 0; });
        add_heading("History");
        std::vector<core::BufferEvent> events = session().document().buffers.of(id);
        // The end of a buffer's life says more than the many nodes that hold it.
        const size_t left_out = events.size() - std::min(events.size(), kMostRows);
        for (size_t i = 0; i < events.size(); ++i) {
            if (i == kMostRows / 2 && left_out > 0) {
                add({{shown(count_of(left_out, "more event")), Style::faint}});
                i += left_out;
            }
            const core::BufferEvent& event = events[i];
            write_evidence(event.evidence, event.launch      ? Subject(event.launch)
                                           : event.successor ? Subject(event.successor)
                                           : event.node ? Subject(event.node)
                                                        : CallAt{event.evidence.call, event.evidence.label});
        }
    }

    void write(core::CaptureId id) {
        const core::Capture& capture = trace().captures[id];
        constexpr std::array kModes = {"global", "thread-local", "relaxed"};
        title("Capture");
        write_findings(
            [&](const core::Finding& finding) { return finding.graph && finding.graph == capture.graph; });
        add_facts(
            {{"Graph", link(capture.graph)},
             {"Mode", {kModes.at(std::min(static_cast<size_t>(capture.mode), kModes.size() - 1))}},
             {"Took",
              {capture.end ? duration_text(capture.end.end - capture.begin.start) : "it never ended"}},
             {"Failed with", {capture.end_status != 0 ? QString("error %1").arg(capture.end_status) : ""}}});
        write_call(capture.begin);
    }

    void write(core::FailureId id) {
        const core::Failure& failure = trace().failures[id];
        title(shown(core::checks::call_name(trace(), failure.call)));
        add({{shown(core::checks::failure_words(failure))}});
        write_call(failure.call);
    }

    void write(FindingAt which) {
        const core::Finding& finding = session().document().findings[which.index];
        add(finding_line(which.index));
        for (size_t i = 0; i < finding.evidence.size(); ++i)
            write_evidence(finding.evidence[i], FindingAt{which.index, i});
        add({{"Fix  ", Style::strong}, {shown(finding.fix)}});
        const core::Call& call = finding.evidence[0].call;
        add_facts({{"Node", finding.nodes.empty() ? Piece() : link(finding.nodes[0])},
                   {"Buffer", finding.buffers.empty() ? Piece() : link(finding.buffers[0])},
                   {"When", {call ? shown(exporters::wall_clock(trace(), call.start)) : ""}},
                   {"NVTX", {shown(exporters::scope_path(trace(), call.scope))}}});
    }

    void write(RangeAt which) {
        const core::Range& range = trace().ranges[which.index];
        title(shown(trace().scopes[range.scope].name));
        add_facts({{"NVTX", {shown(exporters::scope_path(trace(), range.scope))}},
                   {"Took", {duration_text(range.end - range.start)}}});
        write_related();
    }

    void write(const CallAt& which) {
        title(shown(which.title));
        write_call(which.call);
    }

    void write(const OperatorNamed& which) {
        title(which.name.empty() ? "Work with no name" : shown(which.name));
        for (const core::OperatorTimes& op : timing().operators) {
            if (op.segment == which.segment && op.name == which.name) write_times(op.times);
        }
        add_facts({{"Segment", link(which.segment)}});
        write_related();
    }

    void write(const SourceLine& which) {
        title(shown(base_name(which.file)) + ':' + QString::number(which.line));
        write_related();
    }

    void write_related() {
        const std::vector<core::NodeId>& nodes = session().selection().related;
        if (nodes.empty()) return;
        add_heading(shown(count_of(nodes.size(), "node")));
        std::vector<Row> rows;
        for (const core::NodeId node : std::span(nodes).first(std::min(nodes.size(), kMostRows)))
            rows.push_back({time_cell(timing().of(node).median), {link(node)}});
        add_table({{{}, true}, {}}, rows);
    }

    bool all_frames_ = false;
};

}  // namespace

QWidget* make_details(Session& session) { return new Details(session); }

}  // namespace graphlens::viewer
