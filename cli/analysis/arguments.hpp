#pragma once

#include <string>

#include "core/model/trace.hpp"

/// Option values that are more than a plain number. Each throws InputError, naming `option`.
namespace graphlens::cli {

/// "1.5s", "200ms", "30us", "10ns", "2min" or bare seconds since the recording began, or a time in UTC as
/// reports print it.
core::Time parse_time(std::string_view option, const std::string& text, const core::Trace& trace);

/// "5" or "5%" as 0.05.
double parse_percent(std::string_view option, const std::string& text, double most);

}  // namespace graphlens::cli
