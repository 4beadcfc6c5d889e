#include "exporters/layout/layers.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace graphlens::exporters::layout {
namespace {

constexpr double kRowGap = 22;
constexpr double kPortGap = 10;
constexpr double kBoxGap = 16;
constexpr double kLaneGap = 10;
constexpr size_t kBendsPerBox = 8;
constexpr size_t kFreeBends = 2000;
constexpr double kSpareWidth = 1.25;  // Over that of the widest row.
constexpr double kBoxWeight = 1000;   // Boxes keep their line, and links bend around them.

struct Neighbour {
    uint32_t vertex = 0;
    double offset = 0;  ///< Where this vertex stands, relative to that one, when their link is upright.
};

/// A box, or a point at which a link crosses a row.
struct Vertex {
    uint32_t row = 0;
    double width = 0;
    double x = 0;
    std::vector<Neighbour> above;
    std::vector<Neighbour> below;
};

/// The first and last rows hold only the points at which links come in and leave.
class Layers {
public:
    Layers(std::span<const Size> boxes, std::span<const Link> links)
        : boxes_(boxes), links_(links), vertices_(boxes.size()), bends_(links.size()) {
        assign_rows();
        add_bends();
        for (uint32_t vertex = 0; vertex < vertices_.size(); ++vertex)
            rows_[vertices_[vertex].row].push_back(vertex);
        for (const auto& row : rows_) {
            if (!row.empty())
                half_width_ = std::max(half_width_, kSpareWidth * packed(row).back() / 2 + kBoxGap);
        }
        for (const auto& row : rows_) {
            std::vector<double> centred(row.size());
            std::ranges::transform(row, centred.begin(),
                                   [&](uint32_t id) { return -vertices_[id].width / 2; });
            settle(row, centred);
        }
        for (const bool down : {true, false, true}) sweep(down, true);
        for (const bool down : {false, true}) sweep(down, false);
        align(rows_.front(), false, true);
    }

    Placement placement() const {
        std::vector<double> heights(rows_.size());
        for (size_t box = 0; box < boxes_.size(); ++box)
            heights[vertices_[box].row] = std::max(heights[vertices_[box].row], boxes_[box].height);
        std::vector<double> tops(rows_.size());
        for (size_t row = 1; row < rows_.size(); ++row)
            tops[row] = tops[row - 1] + heights[row - 1] + gap_above(row);
        const double left = std::ranges::min(vertices_, {}, &Vertex::x).x;
        Placement result{.size = {0, tops.back()}};
        for (const Vertex& vertex : vertices_)
            result.size.width = std::max(result.size.width, vertex.x + vertex.width - left);
        for (size_t box = 0; box < boxes_.size(); ++box)
            result.corners.push_back({vertices_[box].x - left, tops[vertices_[box].row]});

        const double lane = result.size.width + kLaneGap;
        for (size_t i = 0; i < links_.size(); ++i) {
            const Link& link = links_[i];
            std::vector<Point>& route = result.routes.emplace_back();
            const auto cross = [&](double x, double top, uint32_t last_row) {
                route.push_back({x, top});
                const double bottom = tops[last_row] + heights[last_row];
                if (bottom > top) route.push_back({x, bottom});
            };
            if (link.from != kOutside) {
                const Point corner = result.corners[link.from];
                cross(corner.x + link.from_x, corner.y + boxes_[link.from].height, vertices_[link.from].row);
            }
            for (const uint32_t bend : bends_[i])
                cross(vertices_[bend].x - left, tops[vertices_[bend].row], vertices_[bend].row);
            if (const auto [first, end] = rows_crossed(link); first < end && bends_[i].empty()) {
                cross(lane, tops[first], end - 1);
                result.size.width = lane;
            }
            if (link.to != kOutside)
                route.push_back({result.corners[link.to].x + link.to_x, result.corners[link.to].y});
        }
        return result;
    }

private:
    bool is_box(uint32_t vertex) const { return vertex < boxes_.size(); }

    double gap_above(size_t row) const {
        if (row != 1 && row + 1 != rows_.size()) return kRowGap;
        return rows_[row == 1 ? 0 : row].size() > 1 ? kRowGap : kPortGap;
    }

    std::pair<uint32_t, uint32_t> rows_crossed(const Link& link) const {
        return {link.from == kOutside ? 0 : vertices_[link.from].row + 1,
                link.to == kOutside ? static_cast<uint32_t>(rows_.size()) : vertices_[link.to].row};
    }

    void assign_rows() {
        std::vector<std::vector<uint32_t>> successors(boxes_.size());
        std::vector<bool> entered(boxes_.size());
        for (const Link& link : links_) {
            if (link.to == kOutside) continue;
            entered[link.to] = true;
            if (link.from != kOutside) successors[link.from].push_back(link.to);
        }
        uint32_t last = 1;
        for (size_t box = 0; box < boxes_.size(); ++box) {
            Vertex& vertex = vertices_[box];
            vertex.width = boxes_[box].width;
            vertex.row = std::max(vertex.row, 1U);
            last = std::max(last, vertex.row);
            for (const uint32_t next : successors[box])
                vertices_[next].row = std::max(vertices_[next].row, vertex.row + 1);
        }
        // What waits for nothing stands just above its first use.
        for (size_t box = 0; box < boxes_.size(); ++box) {
            if (entered[box] || successors[box].empty()) continue;
            vertices_[box].row = last;
            for (const uint32_t next : successors[box])
                vertices_[box].row = std::min(vertices_[box].row, vertices_[next].row - 1);
        }
        rows_.resize(last + 2);
    }

    void add_bends() {
        std::vector<uint32_t> shortest_first(links_.size());
        std::iota(shortest_first.begin(), shortest_first.end(), 0);
        std::ranges::stable_sort(shortest_first, {}, [&](uint32_t link) {
            const auto [first, end] = rows_crossed(links_[link]);
            return end - first;
        });
        const size_t most = boxes_.size() * (kBendsPerBox + 1) + links_.size() + kFreeBends;
        for (const uint32_t i : shortest_first) {
            const Link& link = links_[i];
            const auto [first, end] = rows_crossed(link);
            if (vertices_.size() + end - first > most) break;
            uint32_t previous = link.from;
            double previous_x = link.from_x;
            const auto extend = [&](uint32_t next, double next_x) {
                if (previous != kOutside) {
                    vertices_[next].above.push_back({previous, previous_x - next_x});
                    vertices_[previous].below.push_back({next, next_x - previous_x});
                }
                previous = next;
                previous_x = 0;
            };
            for (uint32_t row = first; row < end; ++row) {
                bends_[i].push_back(static_cast<uint32_t>(vertices_.size()));
                vertices_.push_back({.row = row});
                extend(bends_[i].back(), 0);
            }
            if (link.to != kOutside) extend(link.to, link.to_x);
        }
    }

    void sweep(bool down, bool reorder) {
        for (size_t i = 1; i < rows_.size(); ++i)
            align(rows_[down ? i : rows_.size() - 1 - i], down, reorder);
    }

    /// Moves each vertex of a row towards its neighbours in the row before.
    void align(std::vector<uint32_t>& row, bool down, bool reorder) {
        std::vector<std::pair<double, uint32_t>> wishes;
        for (const uint32_t id : row) {
            const Vertex& vertex = vertices_[id];
            double sum = 0;
            double weights = 0;
            for (const Neighbour& neighbour : down ? vertex.above : vertex.below) {
                const double weight = is_box(neighbour.vertex) ? kBoxWeight : 1;
                sum += weight * (vertices_[neighbour.vertex].x + neighbour.offset);
                weights += weight;
            }
            wishes.emplace_back(weights > 0 ? sum / weights : vertex.x, id);
        }
        if (reorder) {
            std::ranges::stable_sort(wishes, {}, [&](const auto& wish) {
                return static_cast<int64_t>(wish.first + vertices_[wish.second].width / 2 + 0.25);
            });
        }
        std::vector<double> wanted(row.size());
        for (size_t i = 0; i < row.size(); ++i) std::tie(wanted[i], row[i]) = wishes[i];
        settle(row, wanted);
    }

    /// Where a row's vertices start when they stand as close as they may, and then where the last ends.
    std::vector<double> packed(const std::vector<uint32_t>& row) const {
        std::vector<double> starts(row.size() + 1);
        for (size_t i = 1; i <= row.size(); ++i) {
            starts[i] = starts[i - 1] + vertices_[row[i - 1]].width;
            if (i < row.size()) starts[i] += is_box(row[i - 1]) && is_box(row[i]) ? kBoxGap : kLaneGap;
        }
        return starts;
    }

    /// The positions nearest to the wanted ones that keep the row's order and gaps: an isotonic regression.
    /// Without bounds, a long graph would drift sideways.
    void settle(const std::vector<uint32_t>& row, const std::vector<double>& wanted) {
        struct Pool {
            double mean = 0;
            double weight = 0;
            size_t end = 0;
        };
        std::vector<Pool> pools;
        const std::vector<double> starts = packed(row);
        for (size_t i = 0; i < row.size(); ++i) {
            Pool pool{wanted[i] - starts[i], is_box(row[i]) ? kBoxWeight : 1, i + 1};
            for (; !pools.empty() && pools.back().mean > pool.mean; pools.pop_back()) {
                const Pool& before = pools.back();
                pool.mean += (before.mean - pool.mean) * before.weight / (before.weight + pool.weight);
                pool.weight += before.weight;
            }
            pools.push_back(pool);
        }
        size_t i = 0;
        for (const Pool& pool : pools) {
            const double shift = std::clamp(pool.mean, -half_width_, half_width_ - starts.back());
            for (; i < pool.end; ++i) vertices_[row[i]].x = shift + starts[i];
        }
    }

    std::span<const Size> boxes_;
    std::span<const Link> links_;
    std::vector<Vertex> vertices_;
    std::vector<std::vector<uint32_t>> bends_;  ///< By link.
    std::vector<std::vector<uint32_t>> rows_;
    double half_width_ = 0;
};

}  // namespace

Placement place_in_layers(std::span<const Size> boxes, std::span<const Link> links) {
    return boxes.empty() ? Placement{} : Layers(boxes, links).placement();
}

Placement place_in_lines(std::span<const Size> boxes, Size gap, double width) {
    Placement result;
    Point next;
    for (const Size& box : boxes) {
        if (next.x > 0 && next.x + box.width > width) next = {0, result.size.height + gap.height};
        result.corners.push_back(next);
        result.size = {std::max(result.size.width, next.x + box.width),
                       std::max(result.size.height, next.y + box.height)};
        next.x += box.width + gap.width;
    }
    return result;
}

}  // namespace graphlens::exporters::layout
