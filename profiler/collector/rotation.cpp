#include "profiler/collector/rotation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/support/text.hpp"

namespace graphlens::profiler {

namespace fs = std::filesystem;

// Each part is checked in memory, which keeps them small.
constexpr uint64_t kMostPartBytes = 16U << 20U;

Rotation::Rotation(Collector& collector, fs::path trace, uint64_t most_bytes)
    : collector_(collector),
      trace_(std::move(trace)),
      most_bytes_(most_bytes),
      part_bytes_(std::min(most_bytes / 4, kMostPartBytes)) {}

void Rotation::advance() {
    if (pending_.valid() && pending_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
        take_summary();
    if (pending_.valid() || collector_.part_bytes() < part_bytes_) return;
    const fs::path finished = fs::path(trace_).replace_extension(
        fmt::format("part{}{}", finished_parts_ + 1, trace_.extension().string()));
    std::unique_ptr<format::TraceWriter> next;
    try {
        next = std::make_unique<format::TraceWriter>(trace_);
        fs::rename(trace_, finished);
    } catch (const std::exception& error) {
        collector_.append_gap(fmt::format("the trace outgrew its size limit: {}", error.what()), false);
        part_bytes_ = UINT64_MAX;
        return;
    }
    collector_.append_gap(fmt::format("this is part {} of a recording that goes on", ++finished_parts_),
                          false, format::OtherParts::later);
    collector_.end_part();
    collector_.begin_part(std::move(next));
    std::error_code error;
    kept_parts_.push_back({finished, fs::file_size(finished, error)});

    carry(earlier_);
    pending_ = std::async(std::launch::async, summarize_part, finished);
}

void Rotation::finish() {
    if (pending_.valid()) take_summary();
}

void Rotation::take_summary() {
    PartSummary summary;
    try {
        summary = pending_.get();
    } catch (const std::exception& error) {
        summary.failures = {fmt::format("part {} was not checked: {}", finished_parts_, error.what())};
    }
    std::erase_if(summary.failures,
                  [&](const std::string& failure) { return !earlier_.failures.insert(failure).second; });
    carry(summary);
    earlier_.launches += summary.launches;
    for (auto& [number, process] : summary.processes) {
        earlier_.processes[number].definitions = std::move(process.definitions);
        earlier_.processes[number].findings += process.findings;
    }
    // The open part needs room to grow as large as the last.
    uint64_t bytes = kept_parts_.back().bytes * 2;
    for (const Part& part : kept_parts_) bytes += part.bytes;
    for (std::error_code ignored; !kept_parts_.empty() && bytes > most_bytes_; kept_parts_.pop_front()) {
        fs::remove(kept_parts_.front().path, ignored);
        bytes -= kept_parts_.front().bytes;
    }
    append_count();
}

void Rotation::carry(const PartSummary& summary) {
    for (const auto& [number, process] : summary.processes) {
        collector_.define(number, process.definitions);
        collector_.append(number, process.findings);
    }
    for (const std::string& failure : summary.failures)
        collector_.append_gap(failure, true, format::OtherParts::earlier);
}

void Rotation::append_count() {
    collector_.append_gap(
        fmt::format("of the {} before this one, with {}, it holds only the findings; {} deleted to stay "
                    "under the size limit",
                    count_of(finished_parts_, "part"), count_of(earlier_.launches, "launch"),
                    finished_parts_ - kept_parts_.size()),
        false, format::OtherParts::earlier);
}

}  // namespace graphlens::profiler
