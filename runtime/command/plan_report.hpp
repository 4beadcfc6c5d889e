#pragma once

#include <ostream>

#include "runtime/command/request.hpp"

namespace graphlens::runtime {

enum class PlanFormat : uint8_t { text, json };

/// What `graphlens plan` prints. Throws InputError.
void write_plan(const Request& request, PlanFormat format, std::ostream& out);

}  // namespace graphlens::runtime
