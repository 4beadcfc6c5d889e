#pragma once

#include <string>
#include <vector>

#include "runtime/ir/step.hpp"
#include "runtime/options.hpp"

namespace graphlens::runtime {

/// Consecutive steps that are one graph, or that run eagerly.
struct Segment {
    std::string name;
    bool is_graph = true;
    std::string reason;  ///< Why it is eager.
    size_t begin = 0;
    size_t end = 0;
};

/// Reorders steps, within their dependencies, to alternate as little as possible between those that can be
/// captured and those that cannot.
void group_by_capturability(Block& steps);

std::vector<Segment> cut_into_segments(const Block& steps, const Options& options);

/// What replaces a graph segment when one of its steps turns out to break the capture.
std::vector<Segment> isolate(const Segment& segment, size_t step, const std::string& reason);
std::vector<Segment> halve(const Segment& segment);

}  // namespace graphlens::runtime
