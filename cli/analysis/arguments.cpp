#include "cli/analysis/arguments.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <optional>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace graphlens::cli {
namespace {

struct Quantity {
    double number = 0;
    std::string_view unit;
};

std::optional<Quantity> quantity(std::string_view text) {
    Quantity parsed;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), parsed.number);
    if (error != std::errc() || !std::isfinite(parsed.number) || parsed.number < 0) return std::nullopt;
    parsed.unit = text.substr(static_cast<size_t>(end - text.begin()));
    if (parsed.unit.starts_with(' ')) parsed.unit.remove_prefix(1);
    return parsed;
}

core::Time nanoseconds(double value) { return std::llround(std::clamp(value, -1e18, 1e18)); }

std::optional<core::Time> wall_clock_time(const std::string& text, const core::Trace& trace) {
    tm date{};
    const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:", &date);
    const std::optional<Quantity> seconds = rest != nullptr ? quantity(rest) : std::nullopt;
    if (!seconds || seconds->unit != "Z") return std::nullopt;
    constexpr int64_t kSecond = 1'000'000'000;
    const int64_t whole_seconds = timegm(&date) - trace.unix_start / kSecond;
    return nanoseconds((static_cast<double>(whole_seconds) + seconds->number) * 1e9) -
           trace.unix_start % kSecond;
}

}  // namespace

core::Time parse_time(std::string_view option, const std::string& text, const core::Trace& trace) {
    constexpr std::array<std::pair<std::string_view, double>, 8> kUnits = {{{"", 1e9},
                                                                            {"ns", 1},
                                                                            {"us", 1e3},
                                                                            {"µs", 1e3},
                                                                            {"ms", 1e6},
                                                                            {"s", 1e9},
                                                                            {"min", 60e9},
                                                                            {"h", 3600e9}}};
    if (const auto moment = wall_clock_time(text, trace)) return *moment;
    const std::optional<Quantity> parsed = quantity(text);
    for (const auto& [unit, size] : kUnits) {
        if (parsed && parsed->unit == unit) return nanoseconds(parsed->number * size);
    }
    throw InputError("{}: '{}' is not a time such as 1.5s, 200ms or 2027-01-02T18:04:11.123Z", option,
                     printable(text));
}

double parse_percent(std::string_view option, const std::string& text, double most) {
    const std::optional<Quantity> parsed = quantity(text);
    if (!parsed || (!parsed->unit.empty() && parsed->unit != "%") || parsed->number > most)
        throw InputError("{}: '{}' is not a percentage from 0 to {:g}", option, printable(text), most);
    // Read as 0.9%, a budget that was meant as 90% would pass nearly anything.
    if (parsed->unit.empty() && parsed->number > 0 && parsed->number < 1)
        throw InputError("{} takes a percentage: write {:g}% or {:g}%", option, parsed->number * 100,
                         parsed->number);
    return parsed->number / 100;
}

}  // namespace graphlens::cli
