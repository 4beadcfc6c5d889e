#include "core/analysis/times.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace graphlens::core {
namespace {

struct Wanted {
    size_t rank;  ///< From 0.
    Time* value;
};

/// Finds values by their ranks, which must ascend. Counting into buckets takes no branch that depends on the
/// data, which makes it several times faster than std::nth_element.
void select(std::span<Time> values, std::span<Wanted> wanted) {
    constexpr size_t kMostBucketBits = 10;
    constexpr size_t kFewValues = 16;
    if (values.size() <= kFewValues) {
        std::ranges::sort(values);
        for (const Wanted& next : wanted) *next.value = values[next.rank];
        return;
    }
    Time least = values[0];
    Time most = least;
    for (const Time value : values) {
        least = std::min(least, value);
        most = std::max(most, value);
    }
    const size_t bits = std::bit_width(static_cast<uint64_t>(most - least));
    const size_t bucket_bits = std::min({bits, size_t{std::bit_width(values.size())}, kMostBucketBits});
    const size_t shift = bits - bucket_bits;
    const auto bucket_of = [&](Time value) { return static_cast<uint64_t>(value - least) >> shift; };
    std::vector<uint32_t> counts(size_t{1} << bucket_bits);
    for (const Time value : values) ++counts[bucket_of(value)];

    std::vector<Time> members;
    for (size_t bucket = 0, below = 0; !wanted.empty(); below += counts[bucket++]) {
        size_t inside = 0;
        for (; inside < wanted.size() && wanted[inside].rank < below + counts[bucket]; ++inside) {
            wanted[inside].rank -= below;
            *wanted[inside].value = least + static_cast<Time>(bucket);
        }
        if (inside > 0 && shift > 0) {
            members.resize(counts[bucket] + size_t{1});
            size_t size = 0;
            for (const Time value : values) {
                members[size] = value;
                size += bucket_of(value) == bucket ? 1 : 0;
            }
            select(std::span(members).first(size), wanted.first(inside));
        }
        wanted = wanted.subspan(inside);
    }
}

}  // namespace

void Times::scale(double factor) {
    constexpr double kMost = 1e18;
    total = std::llround(std::min(static_cast<double>(total) * factor, kMost));
    runs = static_cast<uint64_t>(std::llround(static_cast<double>(runs) * factor));
}

Times summarize(std::span<Time> durations) {
    const size_t size = durations.size();
    if (size == 0) return {};
    // Unsigned, so that the absurd durations of a damaged trace wrap around.
    uint64_t total = 0;
    for (const Time duration : durations) total += static_cast<uint64_t>(duration);
    Times times{.count = size, .total = static_cast<Time>(total), .runs = size};
    // The number of runs below the true median is binomial, with a standard deviation of sqrt(size) / 2.
    constexpr double kDeviations = 1.96;
    const auto reach = static_cast<size_t>(std::ceil(kDeviations * std::sqrt(static_cast<double>(size)) / 2));
    const size_t low = size / 2 - std::min(size / 2, reach);
    std::array<Wanted, 4> wanted = {{{low, &times.low},
                                     {(size - 1) / 2, &times.median},
                                     {size - 1 - low, &times.high},
                                     {(size * 99 + 99) / 100 - 1, &times.p99}}};
    select(durations, wanted);
    return times;
}

double ratio(Time part, Time whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

Times Samples::best() { return untraced_.empty() ? traced_only() : scaled(untraced_); }

Times Samples::traced_only() {
    Times times = scaled(traced_);
    times.traced = static_cast<bool>(times);
    return times;
}

Times Samples::scaled(std::vector<Time>& durations) {
    const uint64_t runs = untraced_.size() + traced_.size() + untimed_;
    Times times = summarize(durations);
    if (times && times.count != runs)
        times.scale(static_cast<double>(runs) / static_cast<double>(times.count));
    times.runs = runs;
    return times;
}

}  // namespace graphlens::core
