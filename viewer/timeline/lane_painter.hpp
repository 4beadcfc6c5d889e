#pragma once

#include <QHash>
#include <QPainter>
#include <QStaticText>
#include <unordered_map>

#include "viewer/state/session.hpp"

namespace graphlens::viewer {

/// Which stretch of time fills which columns of the screen.
struct TimeScale {
    double left = 0;
    double width = 1;
    double start = 0;
    double length = 1;

    double x_of(core::Time time) const { return left + (static_cast<double>(time) - start) / length * width; }
    core::Time time_at(double x) const { return std::llround(start + (x - left) / width * length); }
};

/// Draws lanes. Blocks that are too narrow to tell apart are merged.
class LanePainter {
public:
    explicit LanePainter(const Session& session) : session_(session) {}

    void forget();

    /// `top` is that of the lane's first track.
    void paint(QPainter& painter, const TimeScale& scale, size_t lane, int top, int track_height);

    /// The block in a track at, or within a few pixels of, a column.
    std::optional<Block> block_at(const TimeScale& scale, size_t lane, size_t track, double x);

private:
    const std::vector<Track>* nodes_of(const Block& launch, const Lane& lane, const TimeScale& scale);
    void draw_track(const Track& track, const QRect& row);
    void draw_block(const Block& block, const QRect& rect);
    QColor colour_of(const Block& block) const;
    bool is_selected(const Block& block) const;

    const Session& session_;
    std::unordered_map<core::LaunchId, std::vector<Track>> node_tracks_;
    size_t cached_nodes_ = 0;
    QHash<QString, QStaticText> labels_;
    QPainter* painter_ = nullptr;
    TimeScale scale_;
};

}  // namespace graphlens::viewer
