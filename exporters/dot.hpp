#pragma once

#include <ostream>

#include "exporters/picture/diagram.hpp"

namespace graphlens::exporters {

void write_dot(const Cluster& diagram, std::ostream& out);

}  // namespace graphlens::exporters
