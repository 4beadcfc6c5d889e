#pragma once

#include <QFont>
#include <QImage>
#include <QPainter>
#include <functional>

#include "core/checks/finding.hpp"

/// Small drawings that several views share.
namespace graphlens::viewer {

/// A crossed disc for an error, a triangle for a warning, a disc with an i for a note.
void draw_badge(QPainter& painter, QPointF centre, double radius, core::Severity severity);

/// A transparent picture of that size in points, sharp on any screen.
QImage picture(QSize size, const std::function<void(QPainter&)>& draw);

QImage badge_picture(core::Severity severity);

/// The application's font, at a size in pixels.
QFont sized_font(int pixels, bool bold = false);

QFont fixed_font();

/// A name that is too wide loses its namespaces first, and then the part that `mode` says.
QString fitted(QString name, const QFontMetricsF& metrics, double width, Qt::TextElideMode mode);

}  // namespace graphlens::viewer
