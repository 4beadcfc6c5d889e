#pragma once

#include <QWidget>

#include "viewer/state/session.hpp"

/// The views that are made of pages and tables. Each follows the session by itself.
namespace graphlens::viewer {

QWidget* make_summary(Session& session);
QWidget* make_details(Session& session);
QWidget* make_findings(Session& session);
QWidget* make_nodes(Session& session);
QWidget* make_addresses(Session& session);
QWidget* make_source(Session& session);

}  // namespace graphlens::viewer
