#pragma once

#include <ostream>
#include <vector>

#include "core/checks/finding.hpp"

namespace graphlens::exporters {

/// A trace with more nodes than this is folded, which bounds the time that its layout takes.
inline constexpr size_t kMostSvgBoxes = 400;

/// The picture that write_dot describes, laid out.
void write_svg(const core::Trace& trace, const std::vector<core::Finding>& findings, std::ostream& out);

}  // namespace graphlens::exporters
