#pragma once

#include <QString>

#include "viewer/state/document.hpp"

namespace graphlens::viewer {

/// The words on an item of the graph.
struct Label {
    QString title;
    QString detail;
    QString time;
};

Label label_of(const Document& document, const Measures& measures, layout::ItemId id);

/// What stands between a segment and the one before. `boundary` is null if it was never crossed.
Label boundary_label(const core::Trace& trace, core::SegmentId into, const core::Boundary* boundary);

/// "median 12.4 µs, p99 15.0 µs", or nothing if it was not timed.
QString times_text(const core::Times& times);

/// What the program calls a node or, failing that, what it does.
QString node_name(const core::Trace& trace, core::NodeId node);

}  // namespace graphlens::viewer
