#include "exporters/text/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support/text.hpp"
#include "exporters/text/layout.hpp"
#include "exporters/text/time_tables.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

using core::Analysis;
using core::Times;
using core::Trace;

std::string round_words(const Trace& trace, const Analysis& analysis) {
    constexpr size_t kMostNamed = 4;
    const core::Round round = core::slowest_round(analysis.rounds);
    if (!round.times) return {};
    std::string path;
    for (const core::SegmentId id : round.segments)
        path += (path.empty() ? "" : " → ") + trace.segments[id].name;
    if (round.segments.size() > kMostNamed) {
        path =
            fmt::format("{} segments from {} to {}", round.segments.size(),
                        trace.segments[round.segments[0]].name, trace.segments[round.segments.back()].name);
    }
    return fmt::format("{} for {} (median of {}{}; p99 {})", duration_text(round.times.median), path,
                       round.times.count, round.times.traced ? ", traced" : "",
                       duration_text(round.times.p99));
}

std::string boundary_words(const Trace& trace, const Analysis& analysis) {
    const core::Boundary* costliest = nullptr;
    size_t count = 0;
    double inside = 0;
    double between_rounds = 0;
    for (const core::Boundary& row : analysis.boundaries) {
        (row.next_round ? between_rounds : inside) += row.cost.share;
        if (row.next_round || !row.cost) continue;
        ++count;
        if (costliest == nullptr ||
            row.cost.median * row.cost.runs > costliest->cost.median * costliest->cost.runs)
            costliest = &row;
    }
    if (costliest == nullptr || between_rounds >= 1) return {};
    const std::string cause = cause_of(trace, *costliest);
    return fmt::format("{} {} of a round; {}{} {}", count == 1 ? "1 takes" : fmt::format("{} take", count),
                       percent(inside / (1 - between_rounds)), count == 1 ? "it costs " : "the costliest is ",
                       duration_text(costliest->cost.median),
                       cause.empty() ? "after " + trace.segments[costliest->from].name : "at " + cause);
}

std::string coverage_words(const core::GpuUse& use) {
    const std::string share = percent(use.share_in_graphs().value_or(0));
    if (!use.by_time) return fmt::format("{} of GPU operations; {} outside", share, use.eager_operations);
    if (use.eager_operations == 0) return "all GPU work after set-up";
    return fmt::format("{} of GPU time; outside are {} in {}", share, duration_text(use.eager),
                       count_of(use.eager_operations, "operation"));
}

std::string idle_words(const core::GpuUse& use) {
    if (!use.by_time || use.elapsed == 0) return {};
    return fmt::format("{} of {}", percent(core::ratio(use.idle, use.elapsed)), duration_text(use.elapsed));
}

std::string saving_words(const Trace& trace, const Analysis& analysis) {
    if (analysis.twins.empty()) return {};
    const core::EagerTwin twin = std::ranges::max(
        analysis.twins, {}, [&](const core::EagerTwin& row) { return analysis.timing.of(row.graph).total; });
    // Eager work is always traced, so a traced launch is the fair match.
    const Times& traced = analysis.timing.traced_graphs[twin.graph.index];
    const Times& graph = traced ? traced : analysis.timing.of(twin.graph);
    return fmt::format("the kernels of graph {} took {} outside a graph, {:.1f} times the graph's {}{}",
                       trace.graphs[twin.graph].number, duration_text(twin.eager.median),
                       core::ratio(twin.eager.median, graph.median), duration_text(graph.median),
                       traced ? " (both traced)" : "");
}

std::string sampling_words(const core::Sampling& sampling) {
    if (sampling.launches == 0) return {};
    if (sampling.timed_launches == 0) return "no launch was timed on the GPU";
    std::string text;
    if (sampling.traced_launches == sampling.timed_launches) {
        text = sampling.traced_launches == sampling.launches
                   ? "every launch was traced"
                   : fmt::format("{} of {} were traced, and no other was timed", sampling.traced_launches,
                                 count_of(sampling.launches, "launch"));
        return text + ". Tracing times each node, and slows a launch down";
    }
    if (sampling.traced_launches == 0) return "no launch had its nodes timed";
    text = fmt::format("{} of {} had their nodes timed", sampling.traced_launches,
                       count_of(sampling.launches, "launch"));
    if (sampling.slowdown > 0) text += fmt::format(", and took {:.2f} times as long", sampling.slowdown);
    return text + ". Shares are scaled to all launches";
}

void write_summary(const Trace& trace, const Analysis& analysis, const core::Focus& focus, std::ostream& out,
                   const TextStyle& style) {
    constexpr size_t kLabelWidth = 14;
    std::string title = "Time";
    if (focus.process) title += " in " + process_name(trace, focus.process);
    if (focus.narrows_time())
        title += fmt::format(" from {} to {}", duration_text(focus.from),
                             duration_text(std::min(focus.to, trace.duration)));
    const bool worked = analysis.timing.sampling.launches + analysis.timing.sampling.eager_work > 0;
    if (!worked && focus.narrows_time()) write_heading(out, style, title + ": the GPU had no work");
    if (!worked) return;
    write_heading(out, style, title);
    const auto line = [&](const char* label, const std::string& text) {
        if (!text.empty())
            write_paragraph(out, style, {padded(std::string("  ") + label, kLabelWidth), Ink::cyan}, text,
                            kLabelWidth);
    };
    line("round", round_words(trace, analysis));
    line("boundaries", boundary_words(trace, analysis));
    if (analysis.gpu.share_in_graphs()) line("in graphs", coverage_words(analysis.gpu));
    line("GPU idle", idle_words(analysis.gpu));
    line("eager", saving_words(trace, analysis));
    line("sampling", sampling_words(analysis.timing.sampling));
}

void write_processes(const Trace& trace, const std::vector<core::ProcessTimes>& processes,
                     std::string_view narrowed, std::ostream& out, const TextStyle& style) {
    TextTable table({{"process"},
                     {"name", TextTable::Cells::text},

                     {"round"},
                     {"p99"},
                     {"behind"},
                     {"in graphs"},
                     {"GPU idle"}});
    core::Time fastest = 0;
    for (const core::ProcessTimes& row : processes) fastest = row.round ? row.round.median : fastest;
    const size_t shown = style.all_rows ? processes.size() : std::min(processes.size(), kTopRows);
    for (const auto& [process, round, gpu] : std::span(processes).first(shown)) {
        table.add({std::to_string(process.index + 1), process_name(trace, process),
                   round ? duration_text(round.median) : "", round ? duration_text(round.p99) : "",
                   round ? "+" + percent(core::ratio(round.median - fastest, fastest)) : "",
                   percent(gpu.share_in_graphs().value_or(0)),
                   gpu.by_time ? percent(core::ratio(gpu.idle, gpu.elapsed)) : ""});
    }
    write_heading(out, style, "Processes, the slowest first");
    table.write(out, style);
    write_left_out(out, style, processes.size() - shown, "more process");
    write_hint(out, style, fmt::format("{} is of the slowest. --process N shows another.", narrowed));
}

}  // namespace

Overview write_overview(const Trace& trace, Overview all, std::string_view narrowed, std::ostream& out,
                        const TextStyle& style) {
    if (const auto processes = core::rank_processes(trace, all.analysis, all.focus); processes.size() > 1) {
        write_processes(trace, processes, narrowed, out, style);
        all.focus.process = processes[0].process;
        all.analysis = core::analyze(trace, all.focus);
    }
    write_summary(trace, all.analysis, all.focus, out, style);
    return all;
}

}  // namespace graphlens::exporters
