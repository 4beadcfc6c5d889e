#include "exporters/text/time_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/text.hpp"
#include "exporters/text/layout.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

using core::GraphId;
using core::NodeId;
using core::Segment;
using core::SegmentId;
using core::Times;
using Cells = std::vector<std::string>;
using Columns = std::vector<TextTable::Column>;

constexpr auto kText = TextTable::Cells::text;

/// A table whose last columns are times.
struct TimedTable {
    struct Row {
        Cells cells;
        std::string remark;
    };

    std::string title;
    Columns columns;
    std::vector<Times> times;
    std::function<Row(size_t)> row;
};

/// The rows to show: all of them in their order or, if there are over `most`, the `top` costliest.
std::vector<size_t> choose(const std::vector<Times>& times, size_t most, size_t top, const TextStyle& style) {
    std::vector<size_t> rows(times.size());
    std::iota(rows.begin(), rows.end(), 0);
    if (style.all_rows || rows.size() <= most) return rows;
    std::ranges::stable_sort(rows, std::greater{},
                             [&](size_t i) { return std::pair(times[i].total, times[i].runs); });
    rows.resize(top);
    return rows;
}

template <class Rows, class TimesOf>
std::vector<Times> times_of(const Rows& rows, TimesOf of) {
    std::vector<Times> times(rows.size());
    std::ranges::transform(rows, times.begin(), of);
    return times;
}

std::string median_text(const Times& times) { return times ? duration_text(times.median) : ""; }

class TimeTables {
public:
    TimeTables(const core::Trace& trace, const core::Analysis& analysis, const core::Focus& focus,
               std::ostream& out, const TextStyle& style)
        : trace_(trace), analysis_(analysis), focus_(focus), out_(out), style_(style) {}

    void write() const {
        constexpr size_t kMostGraphs = 5;
        write_segments();
        write_boundaries();
        write_idle_gaps();
        const std::vector<GraphId> graphs = core::graphs_in_focus(trace_, focus_);
        if (trace_.origin == core::Trace::Origin::recording) write_graphs(graphs);
        write_host_costs();
        write_bodies();
        write_operators();
        write_scopes();
        write_engines();
        const size_t most = timing_.sampling.launches > 0 ? kMostGraphs : kTopRows;
        const auto listed = choose(of_each(graphs), most, most, style_);
        for (const size_t i : listed) write_nodes(graphs[i]);
        if (listed.size() < graphs.size()) out_ << '\n';
        write_left_out(out_, style_, graphs.size() - listed.size(), "more graph");
    }

private:
    template <class RowId>
    std::vector<Times> of_each(const std::vector<RowId>& ids) const {
        return times_of(ids, [&](RowId id) { return timing_.of(id); });
    }

    void write_table(TimedTable source) const {
        if (source.times.empty()) return;
        const bool timed =
            std::ranges::any_of(source.times, [](const Times& times) { return times.count > 0; });
        const std::vector<size_t> rows =
            choose(source.times, timed ? kLongestTimedTable : kLongestTable, kTopRows, style_);
        const auto any = [&](auto holds) {
            return std::ranges::any_of(rows, [&](size_t i) { return holds(source.times[i]); });
        };
        const bool sampled = any([](const Times& times) { return times && times.count != times.runs; });
        const bool untraced = any([](const Times& times) { return times && !times.traced; });
        const bool mixed = untraced && any([](const Times& times) { return times.traced; });
        source.columns.insert(source.columns.end(), {{"runs"}, {"timed"}, {"median"}, {"p99"}, {"share"}});
        TextTable table(std::move(source.columns));
        for (const size_t i : rows) {
            const Times& times = source.times[i];
            auto [cells, remark] = source.row(i);
            cells.insert(cells.end(),
                         {times.runs != 0 ? std::to_string(times.runs) : "",
                          sampled ? std::to_string(times.count) : "",
                          (mixed && times.traced ? "*" : "") + median_text(times),
                          times ? duration_text(times.p99) : "", times ? percent(times.share) : ""});
            table.add(std::move(cells), std::move(remark));
        }
        write_heading(out_, style_, source.title + (timed && !untraced ? " (traced)" : ""));
        table.write(out_, style_);
        if (mixed) write_hint(out_, style_, "* traced, and so slower than usual");
        write_left_out(out_, style_, source.times.size() - rows.size(), "more row");
    }

    std::string contents(const Segment& segment) const {
        if (segment.kind == Segment::Kind::graph) {
            if (segment.graphs.size() != 1) return count_of(segment.graphs.size(), "graph");
            return fmt::format("graph {}, {}", trace_.graphs[segment.graphs[0]].number,
                               count_of(core::all_nodes(trace_, segment.graphs[0]).size(), "node"));
        }
        constexpr size_t kMostNamed = 2;
        std::string text;
        for (size_t i = 0; i < std::min(segment.steps.size(), kMostNamed); ++i) {
            text += (i == 0 ? "" : ", ") + segment.steps[i].name;
        }
        if (segment.steps.size() > kMostNamed)
            text += fmt::format(" and {} more", segment.steps.size() - kMostNamed);
        return text;
    }

    void write_segments() const {
        const std::vector<SegmentId> ids = core::segments_in_focus(trace_, focus_);
        write_table({"Segments",
                     {{"segment", kText}, {"kind", kText}, {"holds", kText}},
                     of_each(ids),
                     [&](size_t i) {
                         const Segment& segment = trace_.segments[ids[i]];
                         return TimedTable::Row{
                             {segment.name, std::string(segment_kind_name(segment.kind)), contents(segment)},
                             segment.reason};
                     }});
    }

    void write_boundaries() const {
        const std::vector<core::Boundary>& rows = analysis_.boundaries;
        write_table({"Boundaries, from the end of one graph to the start of the next",
                     {{"boundary", kText}, {"at", kText}},
                     times_of(rows, &core::Boundary::cost),
                     [&](size_t i) {
                         const core::Boundary& row = rows[i];
                         std::string parts;
                         for (const auto& [name, time] : {std::pair{"waiting for the host", row.waiting},
                                                          {"copies", row.copies},
                                                          {"eager work", row.eager_work},
                                                          {"relaunch", row.relaunch}}) {
                             if (time != 0)
                                 parts += fmt::format("{}{} {}", parts.empty() ? "" : ", ", name,
                                                      duration_text(time));
                         }
                         return TimedTable::Row{
                             {fmt::format("{} → {}{}", trace_.segments[row.from].name,
                                          row.next_round ? "next " : "", trace_.segments[row.to].name),
                              cause_of(trace_, row)},
                             parts};
                     }});
    }

    void write_idle_gaps() const {
        constexpr size_t kMostGaps = 3;
        TextTable table({{"idle"}, {"from"}, {"until the GPU got", kText}, {"at", kText}});
        const std::vector<core::IdleGap>& gaps = analysis_.gpu.longest_gaps;
        for (const core::IdleGap& gap :
             std::span(gaps).first(std::min(gaps.size(), style_.all_rows ? gaps.size() : kMostGaps))) {
            table.add({duration_text(gap.span.duration()),
                       fmt::format("{:.6f} s", static_cast<double>(gap.span.start) / 1e9),
                       core::api_of(trace_, gap.next), segment_or_place(trace_, gap.next)});
        }
        if (!table.empty()) write_heading(out_, style_, "Longest idle gaps");
        table.write(out_, style_);
    }

    void write_graphs(const std::vector<GraphId>& graphs) const {
        write_table({"Graphs",
                     {{"graph"}, {"made at", kText}, {"nodes"}, {"eagerly"}},
                     of_each(graphs),
                     [&](size_t i) {
                         const core::Graph& graph = trace_.graphs[graphs[i]];
                         return TimedTable::Row{{std::to_string(graph.number),
                                                 core::users_place(trace_, graph.origin),
                                                 std::to_string(core::all_nodes(trace_, graphs[i]).size()),
                                                 median_text(analysis_.eager_time(graphs[i]))}};
                     }});
    }

    void write_host_costs() const {
        const core::HostCosts& costs = analysis_.costs.all;
        TextTable table({{"call", kText}, {"runs"}, {"median"}, {"p99"}, {"total"}});
        for (const auto& [name, times] : {std::pair{"capture", costs.capture},
                                          {"instantiation", costs.instantiation},
                                          {"update", costs.update},
                                          {"first launch", costs.first_launch},
                                          {"later launch", costs.launch}}) {
            if (times)
                table.add({fmt::format("{}{}", name, times.traced ? " (traced)" : ""),
                           std::to_string(times.runs), median_text(times), duration_text(times.p99),
                           duration_text(times.total)});
        }
        if (!table.empty()) write_heading(out_, style_, "Time on the host, while being recorded");
        table.write(out_, style_);
    }

    void write_bodies() const {
        const std::vector<core::BodyTimes>& rows = timing_.bodies;
        write_table({"Conditional bodies, by pass",
                     {{"graph"}, {"body", kText}, {"per launch"}, {"pause"}},
                     times_of(rows, &core::BodyTimes::pass),
                     [&](size_t i) {
                         const core::BodyTimes& row = rows[i];
                         return TimedTable::Row{
                             {std::to_string(trace_.graphs[core::top_graph(trace_, row.body)].number),
                              body_name(trace_, row.body), fmt::format("{:.1f}", row.passes_per_launch),
                              row.between != 0 ? duration_text(row.between) : ""}};
                     }});
    }

    void write_operators() const {
        const std::vector<core::OperatorTimes>& rows = timing_.operators;
        if (std::ranges::none_of(rows, &core::OperatorTimes::named)) return;
        const bool one_segment =
            std::ranges::all_of(rows, [&](const auto& op) { return op.segment == rows[0].segment; });
        write_table({"Operators, the costliest first",
                     {{"operator", kText}, {"segment", kText}},
                     times_of(rows, &core::OperatorTimes::times),
                     [&](size_t i) {
                         const core::OperatorTimes& op = rows[i];
                         return TimedTable::Row{
                             {op.name.empty() ? "(unnamed work)" : op.name,
                              op.segment && !one_segment ? trace_.segments[op.segment].name : ""}};
                     }});
    }

    void write_scopes() const {
        const std::vector<core::ScopeTimes>& rows = timing_.scopes;
        write_table({"GPU work in NVTX ranges",
                     {{"range", kText}, {"around", kText}},
                     times_of(rows, &core::ScopeTimes::times),
                     [&](size_t i) {
                         return TimedTable::Row{
                             {scope_path(trace_, rows[i].scope), rows[i].captured ? "capture" : "calls"}};
                     }});
    }

    void write_engines() const {
        std::set<std::pair<std::string_view, std::string_view>> listed;
        for (const core::ScopeTimes& row : timing_.scopes) {
            if (!core::names_engine(trace_, row.scope)) continue;
            const core::Scope& engine = trace_.scopes[row.scope];
            const std::string& op = trace_.scopes[engine.parent].name;
            if (!listed.emplace(op, engine.name).second) continue;
            if (listed.size() == 1) write_heading(out_, style_, "Engines");
            write_paragraph(out_, style_, {"  "}, op, 2);
            write_paragraph(out_, style_, {"    "}, engine.name, 4);
        }
    }

    void write_nodes(GraphId graph) const {
        const std::vector<NodeId> nodes = core::all_nodes(trace_, graph);
        const bool dump = trace_.origin == core::Trace::Origin::dot_dump;
        const core::CriticalPath path = core::critical_path(trace_, timing_, graph);
        const bool branches = path.length > 0 && path.nodes.size() < nodes.size();
        const std::set<NodeId> critical(path.nodes.begin(), path.nodes.end());
        write_table({"Nodes of " + graph_summary(trace_, graph),
                     {{"node"}, {""}, {"operator", kText}, {"work", kText}, {"grid, block", kText}},
                     of_each(nodes),
                     [&](size_t i) {
                         const core::Node& node = trace_.nodes[nodes[i]];
                         const core::Operation& operation = trace_.operations[node.operation];
                         return TimedTable::Row{
                             {node_path(trace_, nodes[i]), branches && critical.contains(nodes[i]) ? "▸" : "",
                              core::work_name(trace_, node.origin), core::describe(trace_, operation),
                              dump ? launch_sizes(operation) : ""}};
                     }});
        if (path.length == 0 || nodes.size() < 2) return;
        const core::Time launch = timing_.traced_graphs[graph.index].median;
        write_hint(
            out_, style_,
            fmt::format(
                "The critical path ({}) takes {} of a traced launch's {}{}.",
                branches ? "▸, " + count_of(path.nodes.size(), "node") : "every node",
                duration_text(path.length), duration_text(launch),
                path.work > path.length ? ", and all nodes together " + duration_text(path.work) : ""));
    }

    const core::Trace& trace_;
    const core::Analysis& analysis_;
    const core::Timing& timing_ = analysis_.timing;
    core::Focus focus_;
    std::ostream& out_;
    TextStyle style_;
};

}  // namespace

void write_time_tables(const core::Trace& trace, const core::Analysis& analysis, const core::Focus& focus,
                       std::ostream& out, const TextStyle& style) {
    TimeTables(trace, analysis, focus, out, style).write();
}

std::string cause_of(const core::Trace& trace, const core::Boundary& boundary) {
    const core::FrameId frame = core::shown_frame(trace, boundary.cause);
    const bool named = std::ranges::any_of(trace.segments[boundary.to].graphs, [&](GraphId graph) {
        return static_cast<bool>(
            core::enclosing(trace, trace.graphs[graph].origin.scope, annotations::Category::graph_segment));
    });
    if (named && boundary.eager) return trace.segments[boundary.eager].name;
    return named && (!frame || trace.frames[frame].line == 0) ? ""
                                                              : core::place_or_thread(trace, boundary.cause);
}

}  // namespace graphlens::exporters
