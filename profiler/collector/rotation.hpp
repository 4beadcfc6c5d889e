#pragma once

#include <deque>
#include <filesystem>
#include <future>

#include "profiler/collector/collector.hpp"
#include "profiler/collector/part_summary.hpp"

namespace graphlens::profiler {

/// Keeps a recording under a size. The newest part has the trace's own name, and the findings of all the
/// others. Those lie beside it, as trace.part1.glens and so on, until their room is needed.
class Rotation {
public:
    static constexpr uint64_t kLeastBytes = 1'000'000;

    Rotation(Collector& collector, std::filesystem::path trace, uint64_t most_bytes);

    /// Starts the next part if this one is full. It never waits.
    void advance();

    /// Call it before the last part ends.
    void finish();

private:
    struct Part {
        std::filesystem::path path;
        uint64_t bytes;
    };

    void take_summary();
    void carry(const PartSummary& summary);
    void append_count();

    Collector& collector_;
    std::filesystem::path trace_;
    uint64_t most_bytes_;
    uint64_t part_bytes_;
    uint64_t finished_parts_ = 0;
    std::deque<Part> kept_parts_;
    std::future<PartSummary> pending_;
    PartSummary earlier_;
};

}  // namespace graphlens::profiler
