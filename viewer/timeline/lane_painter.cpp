#include "viewer/timeline/lane_painter.hpp"

#include <algorithm>

#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {
namespace {

using Kind = Block::Kind;

constexpr double kNarrowest = 3;
constexpr int kNarrowestLabel = 36;
constexpr double kMostNodesPerPixel = 20;
constexpr size_t kMostCachedNodes = 1'000'000;
constexpr qsizetype kMostCachedLabels = 4000;

Track::const_iterator first_reaching(const Track& track, core::Time time) {
    return std::ranges::lower_bound(track, time, {}, &Block::reach);
}

/// Calls `single` for each block that is wide enough, and `merged` for the columns that the others fill.
template <class Single, class Merged>
void visit(const Track& track, const TimeScale& scale, const Single& single, const Merged& merged) {
    const double right = scale.left + scale.width;
    const Block* pending = nullptr;
    double from = 0;
    double to = 0;
    const auto flush = [&] {
        if (pending != nullptr) merged(*std::exchange(pending, nullptr), from, to);
    };
    for (auto block = first_reaching(track, scale.time_at(scale.left)); block != track.end();) {
        const double start = scale.x_of(block->start);
        const double end = scale.x_of(block->end);
        if (start > right) break;
        if (end - start >= kNarrowest) {
            flush();
            single(*block++, start, end);
            continue;
        }
        if (start > to + 1 || (pending != nullptr && pending->kind != block->kind)) flush();
        if (pending == nullptr) {
            pending = &*block;
            from = start;
        }
        to = std::max(end, start + 1);
        // Of the blocks that start in this column, only the last can be wide.
        const auto later =
            std::ranges::upper_bound(block, track.end(), scale.time_at(start + 1), {}, &Block::start);
        block = std::max(block + 1, later - 1);
    }
    flush();
}

QRect columns(const QRect& row, double from, double to) {
    const auto within = [&](double x) {
        return qRound(std::clamp<double>(x, row.left() - 2, row.right() + 3));
    };
    return {within(from), row.top(), std::max(1, within(to) - within(from)), row.height()};
}

std::optional<Block> find(const Track& track, const TimeScale& scale, double x) {
    for (const double slack : {0.0, kNarrowest}) {
        const auto block = first_reaching(track, scale.time_at(x - slack));
        if (block != track.end() && block->start <= scale.time_at(x + slack)) return *block;
    }
    return std::nullopt;
}

}  // namespace

void LanePainter::forget() {
    node_tracks_.clear();
    cached_nodes_ = 0;
    labels_.clear();
}

const std::vector<Track>* LanePainter::nodes_of(const Block& launch, const Lane& lane,
                                                const TimeScale& scale) {
    if (launch.kind != Kind::launch) return nullptr;
    const core::LaunchId id{launch.row};
    const Lanes& lanes = session_.document().lanes;
    const size_t count = lanes.timed_nodes(id);
    const double width = scale.x_of(launch.end) - scale.x_of(launch.start);
    if (count == 0 || width * kMostNodesPerPixel < static_cast<double>(count)) return nullptr;
    if (cached_nodes_ > kMostCachedNodes + count) forget();
    const auto [tracks, added] = node_tracks_.try_emplace(id);
    if (added) {
        tracks->second = lanes.node_tracks(session_.trace(), id, lane.node_tracks);
        cached_nodes_ += count;
    }
    return &tracks->second;
}

void LanePainter::paint(QPainter& painter, const TimeScale& scale, size_t lane, int top, int track_height) {
    painter_ = &painter;
    scale_ = scale;
    const auto row = [&](size_t track) {
        return QRect(qRound(scale.left), top + static_cast<int>(track) * track_height + 1,
                     qRound(scale.width), track_height - 2);
    };
    const auto draw_tracks = [&](const std::vector<Track>& tracks) {
        for (size_t i = 0; i < tracks.size(); ++i) draw_track(tracks[i], row(i));
    };
    const std::vector<Lane>& lanes = session_.document().lanes.lanes;
    draw_tracks(lanes[lane].tracks);
    if (lanes[lane].node_tracks == 0) return;
    const auto draw_whole = [&](const Block& block, double from, double to) {
        if (block.kind == Kind::launch && session_.trace().launches[{block.row}].nodes_timed)
            painter.fillRect(columns(row(0), from, to), theme().tint(theme().critical, 0.5));
    };
    const auto draw_nodes = [&](const Block& block, double from, double to) {
        if (const auto* tracks = nodes_of(block, lanes[lane], scale)) {
            draw_tracks(*tracks);
        } else {
            draw_whole(block, from, to);
        }
    };
    visit(lanes[lane - 1].tracks[0], scale, draw_nodes, draw_whole);
}

void LanePainter::draw_track(const Track& track, const QRect& row) {
    visit(
        track, scale_,
        [&](const Block& block, double from, double to) { draw_block(block, columns(row, from, to)); },
        [&](const Block& first, double from, double to) {
            painter_->fillRect(columns(row, from, to), theme().tint(colour_of(first), 0.7));
        });
}

QColor LanePainter::colour_of(const Block& block) const {
    const core::Trace& trace = session_.trace();
    switch (block.kind) {
        case Kind::capture: {
            const core::Capture& capture = trace.captures[{block.row}];
            return capture.end && capture.end_status == 0 ? theme().capture : theme().error;
        }
        case Kind::launch:
        case Kind::launch_call:
        case Kind::graph_segment: return theme().graph;
        case Kind::work:
        case Kind::work_call:
        case Kind::eager_segment: return theme().eager;
        case Kind::instantiation:
        case Kind::update: return theme().capture;
        case Kind::failed_call: return theme().error;
        case Kind::node:
            return session_.measures().critical[trace.timings.node[block.row].index] ? theme().critical
                                                                                     : theme().graph;
        default: return theme().faint;
    }
}

/// Each run of the selected node counts.
bool LanePainter::is_selected(const Block& block) const {
    const Selection& selection = session_.selection();
    if (block.kind == Kind::node && session_.trace().timings.node[block.row] == selection.node) return true;
    return selection.moment == Span{block.start, block.end};
}

void LanePainter::draw_block(const Block& block, const QRect& rect) {
    const QColor colour = colour_of(block);
    const bool selected = is_selected(block);
    const int border = selected ? 2 : 1;
    painter_->fillRect(rect, selected ? theme().accent : theme().tint(colour, 0.75));
    if (rect.width() > 2 * border)
        painter_->fillRect(rect.adjusted(border, border, -border, -border), theme().tint(colour, 0.25));
    if (rect.width() < kNarrowestLabel) return;
    // Labels are cut to whole steps of width, so that few have to be shaped anew while zooming.
    const int room = std::min((rect.width() - 8) / 14 * 14, 560);
    const QString name = shown(name_of(session_.trace(), block));
    if (labels_.size() > kMostCachedLabels) labels_.clear();
    QStaticText& label = labels_[name + '\n' + QString::number(room)];
    if (label.text().isEmpty()) {
        label.setTextFormat(Qt::PlainText);
        label.setText(fitted(name, painter_->fontMetrics(), room, Qt::ElideRight));
    }
    painter_->setPen(theme().text);
    painter_->drawStaticText(rect.left() + 5,
                             rect.top() + (rect.height() - painter_->fontMetrics().height()) / 2, label);
}

std::optional<Block> LanePainter::block_at(const TimeScale& scale, size_t lane, size_t track, double x) {
    const std::vector<Lane>& lanes = session_.document().lanes.lanes;
    if (lanes[lane].node_tracks == 0) return find(lanes[lane].tracks[track], scale, x);
    const auto launch = find(lanes[lane - 1].tracks[0], scale, x);
    const auto* tracks = launch ? nodes_of(*launch, lanes[lane], scale) : nullptr;
    return tracks != nullptr && track < tracks->size() ? find((*tracks)[track], scale, x) : std::nullopt;
}

}  // namespace graphlens::viewer
