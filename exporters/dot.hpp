#pragma once

#include <ostream>
#include <vector>

#include "core/checks/finding.hpp"
#include "exporters/picture/diagram.hpp"

namespace graphlens::exporters {

/// Every node and edge, with segments as clusters, times as colours and findings marked.
void write_dot(const core::Trace& trace, const std::vector<core::Finding>& findings, std::ostream& out);

void write_dot(const Cluster& diagram, std::ostream& out);

}  // namespace graphlens::exporters
