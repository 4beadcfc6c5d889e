#pragma once

#include <cstdint>
#include <span>
#include <vector>

/// Layered drawing of a directed graph, in time and memory that are nearly linear in its size.
namespace graphlens::exporters::layout {

struct Point {
    double x = 0;
    double y = 0;
};

struct Size {
    double width = 0;
    double height = 0;
};

/// As a link's end: it comes in at the top of the drawing, or leaves at the bottom.
inline constexpr uint32_t kOutside = ~uint32_t{0};

/// From the bottom of one box to the top of a later one.
struct Link {
    uint32_t from = kOutside;
    uint32_t to = kOutside;
    double from_x = 0;  ///< From the box's left side.
    double to_x = 0;
};

struct Placement {
    std::vector<Point> corners;              ///< Top left, by box.
    std::vector<std::vector<Point>> routes;  ///< By link, from top to bottom.
    Size size;
};

/// No boxes overlap, and links pass between them. Where links cross very many rows, the longest share one
/// lane at the right side.
Placement place_in_layers(std::span<const Size> boxes, std::span<const Link> links);

/// From left to right, in lines of at most `width`.
Placement place_in_lines(std::span<const Size> boxes, Size gap, double width);

}  // namespace graphlens::exporters::layout
