#pragma once

#include <QImage>
#include <vector>

#include "core/analysis/times.hpp"

namespace graphlens::viewer {

/// How the durations are spread, with their median marked. The last bar takes in the far outliers.
QImage histogram(std::vector<core::Time> durations, int width);

}  // namespace graphlens::viewer
