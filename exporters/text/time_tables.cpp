#include "exporters/text/time_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/analysis/timing.hpp"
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

constexpr auto kText = TextTable::Cells::text;

/// A table whose last columns are the times.
TextTable timed_table(std::vector<TextTable::Column> columns) {
    columns.insert(columns.end(), {{"count"}, {"median"}, {"p99"}, {"share"}});
    return TextTable(std::move(columns));
}

Cells with_times(Cells cells, const Times& times) {
    if (times) {
        cells.insert(cells.end(),
                     {std::to_string(times.count), format_duration(static_cast<double>(times.median)),
                      format_duration(static_cast<double>(times.p99)), percent(times.share)});
    } else {
        cells.resize(cells.size() + 4);
    }
    return cells;
}

class TimeTables {
public:
    TimeTables(const core::Trace& trace, std::ostream& out, const TextStyle& style)
        : trace_(trace), out_(out), style_(style), timing_(core::analyze_timing(trace)) {}

    void write() const {
        write_segments();
        const std::vector<GraphId> graphs = outermost_graphs(trace_);
        if (trace_.origin == core::Trace::Origin::recording) write_graphs(graphs);
        write_operators();
        const auto listed = choose(graphs.size(), kTopRows, [&](size_t i) { return timing_.of(graphs[i]); });
        for (const size_t i : listed) write_nodes(graphs[i]);
        if (listed.size() < graphs.size()) out_ << '\n';
        write_hint(graphs.size() - listed.size(), "more graph");
    }

private:
    /// The rows to show: all of them in their order or, if there are over `most`, the costliest first.
    template <class TimesOf>
    std::vector<size_t> choose(size_t count, size_t most, TimesOf times_of) const {
        std::vector<size_t> rows(count);
        std::iota(rows.begin(), rows.end(), 0);
        if (style_.all_rows || count <= most) return rows;
        std::partial_sort(rows.begin(), rows.begin() + kTopRows, rows.end(), [&](size_t a, size_t b) {
            return std::pair(-times_of(a).total, a) < std::pair(-times_of(b).total, b);
        });
        rows.resize(kTopRows);
        return rows;
    }

    /// `add_row(i, times)` adds row i to `table`.
    template <class TimesOf, class AddRow>
    void write_table(std::string_view title, const TextTable& table, size_t count, TimesOf times_of,
                     AddRow add_row) const {
        if (count == 0) return;
        const std::vector<size_t> rows = choose(count, kLongestTable, times_of);
        for (const size_t i : rows) add_row(i, times_of(i));
        out_ << '\n';
        write_paragraph(out_, style_, {}, title, 4, Ink::bold);
        table.write(out_, style_);
        write_hint(count - rows.size(), "more row");
    }

    void write_hint(size_t left_out, std::string_view noun) const {
        if (left_out == 0) return;
        out_ << paint(fmt::format("  … and {}: --all lists them", count_of(left_out, noun)), Ink::faint,
                      style_)
             << '\n';
    }

    std::string contents(const Segment& segment) const {
        if (segment.kind == Segment::Kind::graph) {
            if (segment.graphs.size() != 1) return count_of(segment.graphs.size(), "graph");
            return fmt::format("graph {}, {}", trace_.graphs[segment.graphs[0]].number,
                               count_of(core::all_nodes(trace_, segment.graphs[0]).size(), "node"));
        }
        constexpr size_t kMostNamed = 3;
        std::string text;
        for (size_t i = 0; i < std::min(segment.steps.size(), kMostNamed); ++i) {
            text += (i == 0 ? "" : ", ") + segment.steps[i].name;
        }
        if (segment.steps.size() > kMostNamed)
            text += fmt::format(" and {} more", segment.steps.size() - kMostNamed);
        return text;
    }

    void write_segments() const {
        TextTable table = timed_table({{"segment", kText}, {"kind", kText}, {"holds", kText}});
        write_table(
            "Segments", table, trace_.segments.size(), [&](size_t i) { return timing_.segments[i]; },
            [&](size_t i, const Times& times) {
                const Segment& segment = trace_.segments[SegmentId{static_cast<uint32_t>(i)}];
                table.add(with_times(
                              {segment.name, std::string(segment_kind_name(segment.kind)), contents(segment)},
                              times),
                          segment.reason);
            });
    }

    void write_graphs(const std::vector<GraphId>& graphs) const {
        TextTable table = timed_table({{"graph"}, {"made at", kText}, {"nodes"}, {"launches"}});
        write_table(
            "Graphs", table, graphs.size(), [&](size_t i) { return timing_.of(graphs[i]); },
            [&](size_t i, const Times& times) {
                const core::Graph& graph = trace_.graphs[graphs[i]];
                table.add(with_times({std::to_string(graph.number), users_place(graph.origin),
                                      std::to_string(core::all_nodes(trace_, graphs[i]).size()),
                                      std::to_string(graph.launches)},
                                     times));
            });
    }

    void write_operators() const {
        const auto& operators = timing_.operators;
        if (std::ranges::all_of(operators, [](const auto& op) { return op.name.empty(); })) return;
        TextTable table = timed_table({{"operator", kText}, {"segment", kText}});
        write_table(
            "Operators, the costliest first", table, operators.size(),
            [&](size_t i) { return operators[i].times; },
            [&](size_t i, const Times& times) {
                const core::OperatorTimes& op = operators[i];
                table.add(with_times({op.name.empty() ? "(unnamed work)" : op.name,
                                      op.segment ? trace_.segments[op.segment].name : ""},
                                     times));
            });
    }

    void write_nodes(GraphId graph) const {
        const std::vector<NodeId> nodes = core::all_nodes(trace_, graph);
        const bool dump = trace_.origin == core::Trace::Origin::dot_dump;
        TextTable table =
            timed_table({{"node"}, {"operator", kText}, {"work", kText}, {"grid, block", kText}});
        write_table(
            "Nodes of " + graph_summary(trace_, graph), table, nodes.size(),
            [&](size_t i) { return timing_.of(nodes[i]); },
            [&](size_t i, const Times& times) {
                const core::Node& node = trace_.nodes[nodes[i]];
                const core::Operation& operation = trace_.operations[node.operation];
                const std::string name = core::operator_name(trace_, node.origin);
                table.add(
                    with_times({node_path(trace_, nodes[i]), name.empty() ? users_place(node.origin) : name,
                                core::describe(trace_, operation), dump ? launch_sizes(operation) : ""},
                               times));
            });
    }

    /// The call's line, if it is in the user's own code.
    std::string users_place(const core::Call& call) const {
        const core::FrameId frame = core::shown_frame(trace_, call);
        return frame && trace_.frames[frame].owner == core::Owner::user ? core::place_of(trace_, call) : "";
    }

    const core::Trace& trace_;
    std::ostream& out_;
    TextStyle style_;
    core::Timing timing_;
};

}  // namespace

void write_time_tables(const core::Trace& trace, std::ostream& out, const TextStyle& style) {
    TimeTables(trace, out, style).write();
}

}  // namespace graphlens::exporters
