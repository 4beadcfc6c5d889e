#include "core/checks/support/drift.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "core/model/graph_queries.hpp"

namespace graphlens::core::checks {
namespace {

using Kind = Drift::Kind;
using Runs = std::span<const Operation* const>;

double as_floating(uint64_t bits, uint32_t bytes) {
    return bytes == sizeof(double) ? std::bit_cast<double>(bits)
                                   : std::bit_cast<float>(static_cast<uint32_t>(bits));
}

std::vector<uint64_t> values_of(const Drift& drift, Runs runs) {
    std::vector<uint64_t> values(runs.size());
    std::ranges::transform(runs, values.begin(), [&](const Operation* run) { return drift.bits(*run); });
    return values;
}

/// The step of an arithmetic progression, or 0.
int64_t step_of(std::span<const uint64_t> values, uint32_t bytes) {
    const auto step = [&](size_t i) { return sign_extended(values[i] - values[i - 1], bytes); };
    for (size_t i = 2; i < values.size(); ++i) {
        if (step(i) != step(1)) return 0;
    }
    return values.size() >= 3 ? step(1) : 0;
}

/// Capturing with a value that a warm-up had suggests a sweep over sizes, unless the values count by one.
bool always_changes(const Drift& drift, Runs runs) {
    const std::vector<uint64_t> values = values_of(drift, runs);
    const std::span warm_ups(values.data(), values.size() - 1);
    if (std::ranges::adjacent_find(warm_ups) != warm_ups.end()) return false;
    if (std::ranges::count(warm_ups, values.back()) == 0) return true;
    const bool same_grid =
        std::ranges::all_of(runs, [&](const Operation* run) { return run->grid == runs[0]->grid; });
    const bool distinct = std::set(warm_ups.begin(), warm_ups.end()).size() == warm_ups.size();
    return same_grid && warm_ups.size() >= 3 &&
           (drift.floating ? distinct : step_of(warm_ups, drift.bytes) == 1);
}

bool ever_an_address(uint32_t position, Runs runs) {
    return std::ranges::any_of(runs, [&](const Operation* run) {
        const uint32_t start = position / 8 * 8;
        const uint64_t word = argument_at(*run, start, 8);
        return (word >> 40U != 0 && word >> 47U == 0) ||
               std::ranges::count(run->uses, start, &Use::position) > 0;
    });
}

/// Padding often keeps the low half of a host address: a large, aligned number that is not round.
bool like_host_addresses(const std::vector<uint64_t>& values) {
    const auto aligned_and_large = [](uint64_t bits) { return bits % 4 == 0 && bits >> 22U != 0; };
    return std::ranges::all_of(values, aligned_and_large) &&
           std::ranges::count_if(values, [](uint64_t bits) { return bits % 4096 != 0; }) >= 2;
}

bool all_plausible_floats(const Drift& drift, Runs runs) {
    return std::ranges::all_of(values_of(drift, runs), [&](uint64_t bits) {
        const double size = std::abs(as_floating(bits, drift.bytes));
        return size > 1e-9 && size < 1e6;
    });
}

/// With no types to go by, a word has to count in equal steps, or be a likely number that moves one way in a
/// small struct.
void add_untyped(const Parameter& slot, Runs runs, std::vector<Drift>& drifts) {
    constexpr uint32_t kSmallStruct = 64;
    const size_t end = std::min<size_t>(size_t{slot.offset} + slot.size, runs[0]->arguments.size());
    for (uint32_t position = (slot.offset + 3) / 4 * 4; position + size_t{4} <= end; position += 4) {
        const Drift whole{Kind::argument, position, 4, false};
        if (whole.bits(*runs[0]) == whole.bits(*runs[1]) ||
            (slot.size >= 8 && ever_an_address(position, runs)))
            continue;
        if (like_host_addresses(values_of(whole, runs))) continue;
        Drift floating{Kind::argument, position / 8 * 8, 8, true};
        if (slot.size < 8 || !all_plausible_floats(floating, runs))
            floating = {Kind::argument, position, 4, true};
        if (slot.size <= kSmallStruct && all_plausible_floats(floating, runs)) {
            const std::vector<uint64_t> values = values_of(floating, runs);
            const bool steady =
                std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater{});
            if (steady && always_changes(floating, runs)) drifts.push_back(floating);
        } else if ((slot.type == ParameterType::unknown && slot.size <= 8) ||
                   step_of(values_of(whole, runs), 4) != 0) {
            if (always_changes(whole, runs)) drifts.push_back(whole);
        }
    }
}

/// The use of the same buffer in the same place of another operation, or null.
const Use* counterpart(const Use& use, const Operation& operation) {
    const auto found = std::ranges::find_if(operation.uses, [&](const Use& other) {
        return other.buffer == use.buffer && other.role == use.role && other.position == use.position;
    });
    return found != operation.uses.end() ? &*found : nullptr;
}

void add_slices(const Trace& trace, Runs runs, std::vector<Drift>& drifts) {
    for (const Use& use : runs.back()->uses) {
        const Drift slice{.kind = Kind::slice,
                          .bytes = 8,
                          .slice = &use,
                          .buffer_start = trace.buffers[use.buffer].address};
        const auto shares_it = [&](const Operation* run) { return counterpart(use, *run) != nullptr; };
        if (std::ranges::all_of(runs, shares_it) && step_of(values_of(slice, runs), slice.bytes) != 0)
            drifts.push_back(slice);
    }
}

}  // namespace

uint64_t Drift::bits(const Operation& operation) const {
    if (kind == Kind::argument) return argument_at(operation, position, bytes);
    if (kind == Kind::grid) return operation.grid.at(position);
    const Use* use = counterpart(*slice, operation);
    return (use != nullptr ? use : slice)->address - buffer_start;
}

std::string Drift::value(const Operation& operation) const {
    return floating ? fmt::format("{:.6g}", as_floating(bits(operation), bytes))
                    : value_text(bits(operation),
                                 {.size = bytes, .type = ParameterType::integer, .is_unsigned = is_unsigned});
}

std::vector<Drift> find_drifts(const Trace& trace, Runs runs) {
    std::vector<Drift> drifts;
    for (const Parameter& slot : slots_of(trace, *runs.back())) {
        const Drift typed{Kind::argument, slot.offset, slot.size, slot.type == ParameterType::floating,
                          slot.is_unsigned};
        if (slot.type == ParameterType::aggregate || slot.type == ParameterType::unknown) {
            add_untyped(slot, runs, drifts);
        } else if (typed.floating || (slot.type == ParameterType::integer &&
                                      (slot.size < 8 || !ever_an_address(slot.offset, runs)))) {
            if (always_changes(typed, runs)) drifts.push_back(typed);
        }
    }
    for (uint32_t axis = 0; axis < 3; ++axis) {
        if (const Drift grid{Kind::grid, axis, 4, false}; always_changes(grid, runs)) drifts.push_back(grid);
    }
    add_slices(trace, runs, drifts);
    return drifts;
}

}  // namespace graphlens::core::checks
