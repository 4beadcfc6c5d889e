#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/model/graph_queries.hpp"
#include "core/support/text.hpp"
#include "exporters/diff_report.hpp"
#include "exporters/text/layout.hpp"
#include "exporters/text/time_tables.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

using core::Change;
using core::GraphDiff;
using core::NodeDiff;
using core::TimeChange;
using Verdict = TimeChange::Verdict;

constexpr auto kText = TextTable::Cells::text;

std::string verdict_words(const TimeChange& time) {
    constexpr double kLargeChange = 0.1;
    if (time.verdict == Verdict::same && std::abs(time.change()) > kLargeChange) return "too noisy to tell";
    if (time.verdict != Verdict::unknown)
        return time.verdict == Verdict::same ? "within noise" : std::string(core::verdict_name(time.verdict));
    if (!time.before || !time.after) return {};
    return time.before.traced != time.after.traced ? "only one is traced" : "too few runs";
}

TextTable time_table(std::string heading) {
    return TextTable({{std::move(heading), kText}, {"before"}, {"after"}, {"change"}, {"verdict", kText}});
}

void add_time(TextTable& table, std::string name, const TimeChange& time) {
    if (!time.before && !time.after) return;
    const auto median = [](const core::Times& times) { return times ? duration_text(times.median) : ""; };
    table.add({std::move(name), median(time.before), median(time.after),
               time.before && time.after ? fmt::format("{:+.1f}%", time.change() * 100) : "",
               verdict_words(time)});
}

class TextDiff {
public:
    TextDiff(const DiffSubject& subject, std::ostream& out, const TextStyle& style)
        : subject_(subject), diff_(subject.diff), out_(out), style_(style) {}

    void write() const {
        write_verdict();
        write_totals();
        std::vector<const GraphDiff*> listed;
        for (const GraphDiff& graph : diff_.graphs) {
            if (graph.changed() || graph.time.is_real()) listed.push_back(&graph);
        }
        const size_t shown = how_many(listed.size());
        for (const GraphDiff* graph : std::span(listed).first(shown)) write_graph(*graph);
        if (shown < listed.size()) out_ << '\n';
        write_left_out(out_, style_, listed.size() - shown, "more graph");
        if (!subject_.failure) return;
        out_ << '\n';
        write_paragraph(out_, style_, {"failed: ", Ink::red}, *subject_.failure, 4, Ink::bold);
    }

private:
    size_t how_many(size_t count) const {
        return style_.all_rows || count <= kLongestTimedTable ? count : kTopRows;
    }

    std::string name_of(const GraphDiff& graph) const {
        const uint32_t before = graph.graphs.before ? subject_.before.graphs[graph.graphs.before].number : 0;
        const uint32_t after = graph.graphs.after ? subject_.after.graphs[graph.graphs.after].number : 0;
        return before == after || !graph.graphs.both() ? fmt::format("graph {}", std::max(before, after))
                                                       : fmt::format("graph {} → {}", before, after);
    }

    std::string name_of(const NodeDiff& node) const {
        constexpr size_t kLongestName = 60;
        const core::Trace& trace = node.nodes.after ? subject_.after : subject_.before;
        const core::NodeId id = node.nodes.after ? node.nodes.after : node.nodes.before;
        const std::string op = core::operator_name(trace, trace.nodes[id].origin);
        return fmt::format(
            "node {} ({}{}{})", node_path(trace, id),
            abbreviate(printable(core::describe(trace, trace.operations[trace.nodes[id].operation])),
                       kLongestName),
            op.empty() ? "" : " in ", abbreviate(printable(op), kLongestName));
    }

    void write_verdict() const {
        const auto changed = static_cast<size_t>(std::ranges::count_if(diff_.graphs, &GraphDiff::changed));
        std::string text =
            changed == 0 ? "No graph changed."
                         : fmt::format("{} of {} changed.", changed, count_of(diff_.graphs.size(), "graph"));
        const auto has = [&](Verdict verdict) {
            return std::ranges::any_of(diff_.graphs,
                                       [&](const GraphDiff& graph) { return graph.time.verdict == verdict; });
        };
        if (diff_.round.is_real()) {
            text += fmt::format(" A round is {} {}.", percent(std::abs(diff_.round.change())),
                                core::verdict_name(diff_.round.verdict));
        } else if (has(Verdict::slower) || has(Verdict::faster)) {
            text += fmt::format(" A graph is {}.", has(Verdict::slower) ? "slower" : "faster");
        } else if (diff_.times_compared()) {
            text += " Times are within noise.";
        }
        write_paragraph(out_, style_, {}, text, 0, Ink::bold);
        for (const core::Trace* trace : {&subject_.before, &subject_.after}) {
            for (const core::Gap& gap : trace->gaps) {
                if (gap.hides_faults)
                    write_paragraph(
                        out_, style_,
                        {trace == &subject_.after ? "not covered after: " : "not covered before: ",
                         Ink::yellow},
                        gap.message, 4);
            }
        }
        const auto gpu = [](const core::Trace& trace) {
            const auto user = std::ranges::find_if(
                trace.processes, [](const core::Process& process) { return !process.gpu.empty(); });
            return user != trace.processes.end() ? user->gpu : "";
        };
        if (const std::string before = gpu(subject_.before), after = gpu(subject_.after);
            before != after && !before.empty() && !after.empty())
            write_paragraph(out_, style_, {"other GPU: ", Ink::yellow},
                            fmt::format("{}, then {}", before, after), 4);
    }

    void write_totals() const {
        TextTable table = time_table("");
        const auto note = [](const TimeChange& time) {
            return time.before.traced && time.after.traced ? " (traced)" : "";
        };
        add_time(table, std::string("round") + note(diff_.round), diff_.round);
        std::vector<const GraphDiff*> timed;
        for (const GraphDiff& graph : diff_.graphs) {
            if (graph.time.before || graph.time.after) timed.push_back(&graph);
        }
        const size_t shown = how_many(timed.size());
        if (shown < timed.size())
            std::ranges::stable_partition(timed,
                                          [](const GraphDiff* graph) { return graph->time.is_real(); });
        for (const GraphDiff* graph : std::span(timed).first(shown))
            add_time(table, name_of(*graph) + note(graph->time), graph->time);
        const auto& [before, after] = diff_.share_in_graphs;
        if (before && after) table.add({"work in graphs", percent(*before), percent(*after), "", ""});
        if (diff_.segments && diff_.segments->first != diff_.segments->second)
            table.add({"segments", std::to_string(diff_.segments->first),
                       std::to_string(diff_.segments->second), "", ""});
        if (!table.empty()) out_ << '\n';
        table.write(out_, style_);
        write_left_out(out_, style_, timed.size() - shown, "more graph");
    }

    /// Nodes in a row that were added, or removed, in the same way.
    struct Line {
        const Change* change = nullptr;
        const NodeDiff* first = nullptr;
        const NodeDiff* last = first;
    };

    std::vector<Line> lines_of(const GraphDiff& graph) const {
        constexpr ptrdiff_t kShortestRun = 4;
        std::vector<Line> lines;
        for (auto node = graph.nodes.begin(); node != graph.nodes.end();) {
            const auto end = std::find_if(node, graph.nodes.end(), [&](const NodeDiff& next) {
                return style_.all_rows || node->nodes.both() || next.nodes.both() ||
                       next.changes[0].words != node->changes[0].words;
            });
            const auto last = end - node >= kShortestRun ? end - 1 : node;
            for (const Change& change : node->changes) {
                if (change.kind != Change::Kind::opaque || style_.all_rows)
                    lines.push_back({&change, &*node, &*last});
            }
            node = last + 1;
        }
        return lines;
    }

    void write_line(const Line& line) const {
        const Change::Kind kind = line.change->kind;
        const Lead lead = kind == Change::Kind::added     ? Lead{"  + ", Ink::green}
                          : kind == Change::Kind::removed ? Lead{"  - ", Ink::red}
                                                          : Lead{"  ~ ", Ink::yellow};
        std::string words = line.change->words;
        if (line.first == line.last) {
            write_paragraph(out_, style_, lead, name_of(*line.first) + " " + words, 6);
            return;
        }
        if (words.starts_with("is ")) words.replace(0, 2, "are");
        write_paragraph(out_, style_, lead,
                        fmt::format("{} nodes {}: {} up to {}", line.last - line.first + 1, words,
                                    name_of(*line.first), name_of(*line.last)),
                        6);
    }

    void write_graph(const GraphDiff& graph) const {
        if (!graph.graphs.both()) {
            write_heading(out_, style_,
                          graph.graphs.after
                              ? "New " + graph_summary(subject_.after, graph.graphs.after)
                              : "Gone: " + graph_summary(subject_.before, graph.graphs.before));
            return;
        }
        std::vector<Line> lines = lines_of(graph);
        std::map<Change::Kind, ptrdiff_t> counts;
        for (const Line& line : lines) counts[line.change->kind] += line.last - line.first + 1;
        std::string tally;
        for (const auto& [kind, count] : counts)
            tally += fmt::format("{}{} {}", tally.empty() ? "" : ", ", count, core::change_name(kind));
        write_heading(out_, style_,
                      fmt::format("Changes in {}: {}", name_of(graph), tally.empty() ? "only time" : tally));
        const size_t shown = how_many(lines.size());
        // Of many changes, those of shape explain the rest.
        if (shown < lines.size())
            std::ranges::stable_sort(lines, {}, [](const Line& line) { return line.change->kind; });
        for (const Line& line : std::span(lines).first(shown)) write_line(line);
        write_left_out(out_, style_, lines.size() - shown, "more change");
        write_node_times(graph);
    }

    void write_node_times(const GraphDiff& graph) const {
        constexpr size_t kMostNodes = 10;
        std::vector<size_t> rows;
        for (size_t i = 0; i < graph.nodes.size(); ++i) {
            if (graph.node_times[i].is_real() ||
                (!graph.nodes[i].nodes.both() && !graph.nodes[i].changes[0].words.starts_with("moved") &&
                 (graph.node_times[i].before || graph.node_times[i].after)))
                rows.push_back(i);
        }
        std::ranges::stable_sort(rows, std::greater{}, [&](size_t i) {
            return std::abs(graph.node_times[i].after.median - graph.node_times[i].before.median);
        });
        const size_t shown = style_.all_rows ? rows.size() : std::min(rows.size(), kMostNodes);
        TextTable table = time_table("traced time");
        for (const size_t i : std::span(rows).first(shown))
            add_time(table, name_of(graph.nodes[i]), graph.node_times[i]);
        table.write(out_, style_);
        write_left_out(out_, style_, rows.size() - shown, "more node");
    }

    const DiffSubject& subject_;
    const core::Diff& diff_;
    std::ostream& out_;
    TextStyle style_;
};

}  // namespace

void write_text_diff(const DiffSubject& subject, std::ostream& out, const TextStyle& style) {
    TextDiff(subject, out, style).write();
}

}  // namespace graphlens::exporters
