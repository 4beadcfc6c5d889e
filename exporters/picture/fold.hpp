#pragma once

#include "exporters/picture/diagram.hpp"

namespace graphlens::exporters {

/// Shrinks a diagram to about `most_boxes`, with arrows in proportion, so that its layout takes bounded time.
/// Runs of nodes become one box. What has a finding is kept apart, and headings say what was left out.
void fold(Cluster& diagram, size_t most_boxes);

}  // namespace graphlens::exporters
