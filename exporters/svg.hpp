#pragma once

#include <ostream>

#include "exporters/picture/diagram.hpp"

namespace graphlens::exporters {

/// A diagram with more nodes than this is folded, which bounds the time that its layout takes.
inline constexpr size_t kMostSvgBoxes = 400;

void write_svg(Cluster diagram, std::ostream& out);

}  // namespace graphlens::exporters
