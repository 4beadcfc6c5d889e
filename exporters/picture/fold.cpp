#include "exporters/picture/fold.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <span>

#include "core/support/text.hpp"
#include "core/support/topological_order.hpp"

namespace graphlens::exporters {
namespace {

constexpr size_t kFewestBoxes = 10;
constexpr size_t kMostFoldedBoxes = 120;  // More would no longer be an overview.
constexpr size_t kMostNotes = 5;
constexpr size_t kRowsCrossedPerBox = 6;

std::vector<uint32_t> indices(size_t count) {
    std::vector<uint32_t> all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
}

size_t size_of(const Cluster& cluster) {
    size_t size = cluster.boxes.size();
    for (const Cluster& inner : cluster.inner) size += 1 + size_of(inner);
    return size;
}

bool has_finding(const Cluster& cluster) {
    return !cluster.notes.empty() || std::ranges::any_of(cluster.inner, has_finding);
}

/// Boxes in an order that every arrow follows, and as near to their own as that allows. `row` is the
/// length of the longest path to each.
struct Ranking {
    std::vector<uint32_t> order;
    std::vector<uint32_t> row;
};

Ranking rank(const Cluster& cluster) {
    Successors successors(cluster.boxes.size());
    for (const Arrow& arrow : cluster.arrows) successors[arrow.from].push_back(arrow.to);
    Ranking ranking{topological_order(successors), std::vector<uint32_t>(successors.size())};
    for (const uint32_t box : ranking.order) {
        for (const uint32_t next : successors[box])
            ranking.row[next] = std::max(ranking.row[next], ranking.row[box] + 1);
    }
    return ranking;
}

void absorb(Box& into, const Box& part) {
    into.folded += std::max<size_t>(part.folded, 1);
    into.median += part.median;
    into.share += part.share;
    into.mark = std::max(into.mark, part.mark);
}

/// Puts each body into the box that runs it.
void fold_bodies(Cluster& cluster) {
    for (Cluster& body : cluster.inner) {
        fold_bodies(body);
        Box& owner = cluster.boxes[body.owner];
        owner.folded = std::max<size_t>(owner.folded, 1);
        for (const Box& box : body.boxes) absorb(owner, box);
    }
    cluster.inner.clear();
}

Box merge(const std::vector<Box>& boxes, std::span<const uint32_t> run) {
    if (run.size() == 1) return boxes[run[0]];
    Box merged{.title = boxes[run.front()].title, .details = {"to " + boxes[run.back()].title}};
    for (const uint32_t part : run) absorb(merged, boxes[part]);
    const Box& costliest = boxes[std::ranges::max(run, {}, [&](uint32_t part) { return boxes[part].share; })];
    if (costliest.share > 0) merged.tooltip = "costliest: " + costliest.title;
    return merged;
}

/// Runs are stretches of an order that the arrows follow, so the result has no cycle either.
void fold_runs(Cluster& cluster, size_t most_boxes) {
    const std::vector<uint32_t> order = rank(cluster).order;
    size_t apart = most_boxes / 4;  // Each box that is kept apart can also split a run.
    const size_t run_length = order.size() / (most_boxes - 2 * apart) + 1;
    std::vector<Box> boxes;
    std::vector<uint32_t> moved_to(cluster.boxes.size());
    for (size_t start = 0; start < order.size();) {
        const auto stands_apart = [&](size_t at) { return apart > 0 && cluster.boxes[order[at]].mark; };
        size_t end = start + 1;
        if (stands_apart(start)) {
            --apart;
        } else {
            while (end < std::min(order.size(), start + run_length) && !stands_apart(end)) ++end;
        }
        const auto run = std::span(order).subspan(start, end - start);
        for (const uint32_t box : run) moved_to[box] = static_cast<uint32_t>(boxes.size());
        boxes.push_back(merge(cluster.boxes, run));
        start = end;
    }
    std::set<std::pair<uint32_t, uint32_t>> joined;
    for (const Arrow& arrow : cluster.arrows) joined.emplace(moved_to[arrow.from], moved_to[arrow.to]);
    cluster.boxes = std::move(boxes);
    cluster.arrows.clear();
    for (const auto& [from, to] : joined) {
        if (from != to) cluster.arrows.push_back({from, to});
    }
}

/// Layout works on a point for each row that an arrow crosses, so the longest arrows go first.
void thin_arrows(Cluster& cluster) {
    const std::vector<uint32_t> row = rank(cluster).row;
    const auto rows_crossed = [&](const Arrow& arrow) -> size_t { return row[arrow.to] - row[arrow.from]; };
    std::vector<Arrow>& arrows = cluster.arrows;
    std::ranges::stable_sort(arrows, {}, rows_crossed);
    const size_t most = kRowsCrossedPerBox * std::max(cluster.boxes.size(), kFewestBoxes);
    size_t kept = 0;
    for (size_t crossed = 0; kept < arrows.size(); ++kept) {
        crossed += rows_crossed(arrows[kept]);
        if (crossed > most) break;
    }
    if (kept == arrows.size()) return;
    cluster.heading.push_back(fmt::format("not drawn: {}", count_of(arrows.size() - kept, "edge")));
    arrows.resize(kept);
}

/// Keeps, in their order, the clusters with findings and then the costliest.
void keep_foremost(Cluster& cluster, size_t most) {
    if (cluster.inner.size() <= most) return;
    std::vector<uint32_t> chosen = indices(cluster.inner.size());
    std::ranges::stable_sort(chosen, std::greater{}, [&](uint32_t i) {
        return std::pair(has_finding(cluster.inner[i]), cluster.inner[i].total);
    });
    cluster.heading.push_back(fmt::format("not drawn: {} cheaper segments or graphs", chosen.size() - most));
    chosen.resize(most);
    std::ranges::sort(chosen);
    std::vector<Cluster> kept(most);
    std::ranges::transform(chosen, kept.begin(), [&](uint32_t i) { return std::move(cluster.inner[i]); });
    cluster.inner = std::move(kept);
}

/// The small ones stay whole, and the others share what they leave.
void fold_inner(Cluster& cluster, size_t most_boxes) {
    std::vector<uint32_t> smallest_first = indices(cluster.inner.size());
    std::ranges::sort(smallest_first, {}, [&](uint32_t i) { return size_of(cluster.inner[i]); });
    size_t left = smallest_first.size();
    for (const uint32_t i : smallest_first) {
        fold(cluster.inner[i], most_boxes / left--);
        most_boxes -= std::min(most_boxes, size_of(cluster.inner[i]));
    }
}

}  // namespace

void fold(Cluster& diagram, size_t most_boxes) {
    most_boxes = std::max(most_boxes, kFewestBoxes);
    if (diagram.notes.size() > kMostNotes) {
        diagram.heading.push_back("not drawn: " +
                                  count_of(diagram.notes.size() - kMostNotes, "more finding"));
        diagram.notes.resize(kMostNotes);
    }
    if (diagram.boxes.empty()) {
        keep_foremost(diagram, most_boxes / kFewestBoxes);
    } else if (size_of(diagram) > most_boxes) {
        fold_bodies(diagram);
        if (diagram.boxes.size() > most_boxes) fold_runs(diagram, std::min(most_boxes, kMostFoldedBoxes));
    }
    fold_inner(diagram, most_boxes);
    thin_arrows(diagram);
}

}  // namespace graphlens::exporters
