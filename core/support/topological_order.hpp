#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <vector>

namespace graphlens {

/// By vertex, those that depend on it.
using Successors = std::vector<std::vector<uint32_t>>;

/// Each vertex after those that it depends on, and otherwise the lowest first. Vertices in or after a cycle
/// are left out.
inline std::vector<uint32_t> topological_order(const Successors& successors) {
    std::vector<uint32_t> waits(successors.size());
    for (const std::vector<uint32_t>& own : successors) {
        for (const uint32_t next : own) ++waits[next];
    }
    std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
    for (uint32_t vertex = 0; vertex < waits.size(); ++vertex) {
        if (waits[vertex] == 0) ready.push(vertex);
    }
    std::vector<uint32_t> order;
    while (!ready.empty()) {
        order.push_back(ready.top());
        ready.pop();
        for (const uint32_t next : successors[order.back()]) {
            if (--waits[next] == 0) ready.push(next);
        }
    }
    return order;
}

}  // namespace graphlens
