#pragma once

#include <QWidget>

#include "viewer/state/session.hpp"

namespace graphlens::viewer {

/// The timeline, under its buttons and a strip with a bar for each launch.
class TimelineView : public QWidget {
public:
    explicit TimelineView(Session& session);
};

}  // namespace graphlens::viewer
