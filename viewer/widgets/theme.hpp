#pragma once

#include <QColor>

#include "core/checks/finding.hpp"

namespace graphlens::viewer {

/// Meanings differ in lightness or shape as well as in hue, and no pair of them is red against green.
struct Theme {
    bool dark = false;
    QColor window;
    QColor canvas;
    QColor box;
    QColor text;
    QColor faint;
    QColor line;
    QColor accent;  ///< The selection, and links.
    QColor graph;
    QColor eager;
    QColor capture;
    QColor critical;
    QColor hot;
    QColor error;
    QColor warning;

    QColor of(core::Severity severity) const;

    /// A fill under `text`, from that of a plain box at 0 to the hottest at 1.
    QColor heat(double level) const;

    /// The canvas with a little of a colour in it.
    QColor tint(const QColor& colour, double strength) const;
};

const Theme& theme();

/// Restyles the whole application.
void set_theme(bool dark);

}  // namespace graphlens::viewer
