#include "runtime/planning/segments.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/support/text.hpp"

namespace graphlens::runtime {
namespace {

// Microseconds, rounded from chains of small kernels on an H100.
constexpr double kSavedPerStep = 3;
constexpr double kCostPerLaunch = 1;
constexpr double kBuildPerStep = 10;
constexpr double kBuildPerGraph = 30;

bool repays_a_graph(const Block& steps, const Segment& segment, int64_t runs) {
    // Without a graph, each condition would make the host wait.
    for (size_t step = segment.begin; step < segment.end; ++step)
        if (std::holds_alternative<Conditional>(steps[step].action)) return true;
    const auto count = static_cast<double>(segment.end - segment.begin);
    return static_cast<double>(runs) * (count * kSavedPerStep - kCostPerLaunch) >
           kBuildPerGraph + count * kBuildPerStep;
}

/// Gives each step the earliest phase that its dependencies allow. Even phases are graphs.
std::vector<size_t> assign_phases(const Block& steps) {
    std::map<Value, size_t> written;
    std::map<Value, size_t> touched;
    std::vector<size_t> phases;
    size_t latest = 0;
    for (const Step& step : steps) {
        // Outputs go last, since the caller may bind an output to memory that is also an input.
        size_t phase = std::holds_alternative<Transfer>(step.action) ? latest : 0;
        for (const Value& value : step.reads()) phase = std::max(phase, written[owner_of(value)]);
        for (const Value& value : step.writes()) phase = std::max(phase, touched[value]);
        if ((phase % 2 == 0) != step.why_not_capturable().empty()) ++phase;
        for (const Value& value : step.reads())
            touched[owner_of(value)] = std::max(touched[owner_of(value)], phase);
        for (const Value& value : step.writes()) touched[value] = written[value] = phase;
        phases.push_back(phase);
        latest = std::max(latest, phase);
    }
    return phases;
}

}  // namespace

void group_by_capturability(Block& steps) {
    const std::vector<size_t> phases = assign_phases(steps);
    std::vector<size_t> order(steps.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t step) { return phases[step]; });
    Block sorted;
    for (const size_t step : order) sorted.push_back(std::move(steps[step]));
    steps = std::move(sorted);
}

std::vector<Segment> cut_into_segments(const Block& steps, const Options& options) {
    std::vector<Segment> segments;
    for (size_t step = 0; step < steps.size(); ++step) {
        const std::string why = steps[step].why_not_capturable();
        const bool is_full =
            !segments.empty() && why.empty() && step - segments.back().begin == options.max_graph_steps;
        if (segments.empty() || segments.back().is_graph != why.empty() || is_full)
            segments.push_back({.is_graph = why.empty(), .begin = step});
        segments.back().reason += (segments.back().reason.empty() ? "" : "; ") + why;
        segments.back().end = step + 1;
    }
    for (Segment& segment : segments) {
        if (!segment.is_graph || repays_a_graph(steps, segment, options.expected_runs)) continue;
        segment.is_graph = false;
        segment.reason = "a graph of " + count_of(segment.end - segment.begin, "step") +
                         " costs more to build than it saves in " + count_of(options.expected_runs, "run");
    }
    return segments;
}

std::vector<Segment> isolate(const Segment& segment, size_t step, const std::string& reason) {
    std::vector<Segment> pieces{{segment.name + "a", true, {}, segment.begin, step},
                                {segment.name + "b", false, reason, step, step + 1},
                                {segment.name + "c", true, {}, step + 1, segment.end}};
    std::erase_if(pieces, [](const Segment& piece) { return piece.begin == piece.end; });
    return pieces;
}

std::vector<Segment> halve(const Segment& segment) {
    const size_t middle = std::midpoint(segment.begin, segment.end);
    return {{segment.name + "a", true, {}, segment.begin, middle},
            {segment.name + "b", true, {}, middle, segment.end}};
}

}  // namespace graphlens::runtime
