#pragma once

#include <vector>

#include "exporters/layout/hierarchy.hpp"
#include "exporters/layout/layers.hpp"

namespace graphlens::exporters::layout {

/// Sizes that whoever draws a scene fits text into. Boxes are wider where few regions stand side by side.
inline constexpr Size kBox{216, 46};
inline constexpr Size kBoundaryLabel{256, 70};  ///< There is room for one above each gap between regions.
inline constexpr double kRegionGap = 36;

double heading_height(const Item& item);

/// The part of a dependency that lies directly inside one item.
struct Route {
    std::vector<Point> points;
    ItemId from;  ///< The dependency's ends, as shown.
    ItemId to;
    bool arrives = false;  ///< This part ends at `to`.
    bool programmatic = false;
};

struct Place {
    Point corner;
    Size size;
    ItemId shown_as;  ///< The item itself, or the folded one that hides it.
    std::vector<Route> routes;
};

/// Regions stand side by side, and their contents run downwards.
struct Scene {
    Unfolded unfolded;
    std::vector<Place> places;

    const Place& operator[](ItemId item) const { return places[item.index]; }
    Place& operator[](ItemId item) { return places[item.index]; }
};

Scene arrange(const Hierarchy& hierarchy, Unfolded unfolded);

}  // namespace graphlens::exporters::layout
