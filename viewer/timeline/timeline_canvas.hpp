#pragma once

#include <QAbstractScrollArea>

#include "viewer/timeline/lane_painter.hpp"

namespace graphlens::viewer {

/// The ruler and the lanes, which pan, zoom and select.
class TimelineCanvas : public QAbstractScrollArea {
public:
    explicit TimelineCanvas(Session& session);

    TimeScale scale() const;
    void show_span(Span span);

    /// Shows the range or, with none, all captures and launches.
    void fit();

    void zoom(double factor, double x);

    /// The middle of a lane's first track.
    int y_of(size_t lane) const;

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    enum class Drag : uint8_t { none, pressed, pan, range };

    void start();
    void set_window(double start, double length);
    void show_selection();
    void draw_ruler(QPainter& painter) const;
    void draw_boundaries(QPainter& painter) const;
    void draw_lanes(QPainter& painter);
    void draw_overlays(QPainter& painter) const;
    void draw_evidence(QPainter& painter, const FindingAt& selected) const;
    std::optional<size_t> finding_at(QPoint point) const;
    std::optional<Block> block_at(QPoint point);
    Subject subject_at(QPoint point);

    Session& session_;
    LanePainter lanes_;
    std::vector<int> tops_;  ///< By lane, below the ruler, and then the bottom of the last.
    double start_ = 0;
    double length_ = 1;
    Drag drag_ = Drag::none;
    QPoint grabbed_;
    std::optional<Span> dragged_range_;
};

}  // namespace graphlens::viewer
