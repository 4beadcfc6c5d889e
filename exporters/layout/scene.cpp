#include "exporters/layout/scene.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

namespace graphlens::exporters::layout {
namespace {

constexpr double kPadding = 10;
constexpr double kMargin = 16;
constexpr double kWideBox = 280;
constexpr size_t kMostWideRegions = 3;
constexpr double kFaultHeight = 78;
constexpr double kShortestLineOfRegions = 4000;

/// A width at which boxes fill an area of about a screen's proportions.
double balanced_width(const std::vector<Size>& boxes) {
    double area = 0;
    for (const Size& box : boxes) area += (box.width + kMargin) * (box.height + kMargin);
    return std::sqrt(area * 1.6);
}

/// Each unfolded item is laid out by itself, from the inside out. A dependency that crosses an item's border
/// has a part on either side, and the outer part meets the border where the inner one does.
class Arranger {
public:
    Arranger(const Hierarchy& hierarchy, Unfolded unfolded)
        : items_(hierarchy.items), scene_{std::move(unfolded), std::vector<Place>(items_.size())} {
        const ItemId root = hierarchy.root();
        if (items_[root].children.size() <= kMostWideRegions) box_width_ = kWideBox;
        scene_[root].shown_as = root;
        for (uint32_t i = root.index; i-- > 0;) {
            const ItemId parent = items_[{i}].parent;
            scene_.places[i].shown_as = is_open(parent) ? ItemId{i} : scene_[parent].shown_as;
        }
        std::unordered_set<uint64_t> joined;
        for (const Dependency& dependency : hierarchy.dependencies) {
            const ItemId from = scene_[dependency.from].shown_as;
            const ItemId to = scene_[dependency.to].shown_as;
            if (from != to && joined.insert(uint64_t{from.index} << 32U | to.index).second)
                split({from, to, dependency.programmatic});
        }
        for (const ItemId id : items_.ids()) {
            if (scene_[id].shown_as == id) measure(id);
        }
        for (uint32_t i = root.index; i-- > 0;) {
            if (scene_.places[i].shown_as.index == i) make_absolute({i});
        }
    }

    Scene scene() && { return std::move(scene_); }

private:
    struct Part {
        size_t dependency = 0;
        ItemId from;  ///< Children of the item that it lies in. None for that item's border.
        ItemId to;
    };

    struct Crossing {
        Dependency dependency;
        double exit = 0;  ///< Where it leaves the outermost item laid out so far.
        double entry = 0;
    };

    bool is_open(ItemId id) const {
        return scene_[id].shown_as == id && scene_.unfolded[id.index] && !items_[id].children.empty();
    }

    void split(const Dependency& dependency) {
        ItemId from = dependency.from;
        ItemId to = dependency.to;
        std::vector<std::pair<ItemId, Part>> parts;
        while (items_[from].parent != items_[to].parent) {
            const bool leaves = items_[from].depth >= items_[to].depth;
            ItemId& end = leaves ? from : to;
            parts.emplace_back(items_[end].parent,
                               leaves ? Part{crossings_.size(), end, {}} : Part{crossings_.size(), {}, end});
            end = items_[end].parent;
        }
        if (items_[from].position >= items_[to].position) return;  // It closes a cycle.
        parts.emplace_back(items_[from].parent, Part{crossings_.size(), from, to});
        for (const auto& [within, part] : parts) parts_[within].push_back(part);
        crossings_.push_back({dependency});
    }

    Link link_of(const Part& part) const {
        const Crossing& crossing = crossings_[part.dependency];
        Link link;
        if (part.from) {
            link.from = items_[part.from].position;
            link.from_x =
                part.from == crossing.dependency.from ? scene_[part.from].size.width / 2 : crossing.exit;
        }
        if (part.to) {
            link.to = items_[part.to].position;
            link.to_x = part.to == crossing.dependency.to ? scene_[part.to].size.width / 2 : crossing.entry;
        }
        return link;
    }

    void measure(ItemId id) {
        const Item& item = items_[id];
        Place& place = scene_[id];
        place.size = {box_width_, item.kind == Item::Kind::fault ? kFaultHeight : kBox.height};
        if (item.is_region()) place.size = {box_width_ + 2 * kPadding, heading_height(item)};
        if (!is_open(id)) return;

        std::vector<Size> boxes(item.children.size());
        std::ranges::transform(item.children, boxes.begin(),
                               [&](ItemId child) { return scene_[child].size; });
        const std::vector<Part>& parts = parts_[id];
        std::vector<Link> links(parts.size());
        std::ranges::transform(parts, links.begin(), [&](const Part& part) { return link_of(part); });

        Point inset{kPadding, heading_height(item)};
        Placement inner;
        if (item.kind == Item::Kind::whole) {
            const double line = std::max(kShortestLineOfRegions, 1.5 * balanced_width(boxes));
            inner = place_in_lines(boxes, {kRegionGap, kBoundaryLabel.height + 3 * kMargin}, line);
            inset = {inner.corners.back().y > 0 ? kBoundaryLabel.width / 2 + kRegionGap : kMargin,
                     kMargin + (boxes.size() > 1 ? kBoundaryLabel.height + kPadding : 0)};
            inner.size = {inner.size.width, inner.size.height + kMargin};
        } else if (links.empty()) {
            inner =
                place_in_lines(boxes, {kMargin, kMargin}, std::max(3 * box_width_, balanced_width(boxes)));
            inset.y += kPadding;
            inner.size.height += kPadding;
        } else {
            inner = place_in_layers(boxes, links);
        }
        place.size = {inner.size.width + 2 * inset.x, inner.size.height + inset.y};
        const auto moved = [&](Point point) { return Point{point.x + inset.x, point.y + inset.y}; };
        for (size_t i = 0; i < boxes.size(); ++i) scene_[item.children[i]].corner = moved(inner.corners[i]);
        for (size_t i = 0; i < parts.size(); ++i) {
            std::vector<Point>& points = inner.routes[i];
            std::ranges::transform(points, points.begin(), moved);
            Crossing& crossing = crossings_[parts[i].dependency];
            if (!parts[i].to) crossing.exit = points.back().x;
            if (!parts[i].from) crossing.entry = points.front().x;
            const auto [from, to, programmatic] = crossing.dependency;
            place.routes.push_back({std::move(points), from, to, parts[i].to == to, programmatic});
        }
    }

    void make_absolute(ItemId id) {
        Place& place = scene_[id];
        const Point around = scene_[items_[id].parent].corner;
        place.corner = {place.corner.x + around.x, place.corner.y + around.y};
        for (Route& route : place.routes) {
            for (Point& point : route.points) point = {point.x + place.corner.x, point.y + place.corner.y};
        }
    }

    const Table<Item>& items_;
    Scene scene_;
    double box_width_ = kBox.width;
    std::vector<Crossing> crossings_;
    std::unordered_map<ItemId, std::vector<Part>> parts_;
};

}  // namespace

double heading_height(const Item& item) { return item.is_region() ? 62 : 24; }

Scene arrange(const Hierarchy& hierarchy, Unfolded unfolded) {
    return Arranger(hierarchy, std::move(unfolded)).scene();
}

}  // namespace graphlens::exporters::layout
