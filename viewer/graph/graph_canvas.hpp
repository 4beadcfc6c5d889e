#pragma once

#include <QWidget>

#include "viewer/graph/scene_painter.hpp"

namespace graphlens::viewer {

/// The scene, which pans, zooms, folds and selects, with its minimap.
class GraphCanvas : public QWidget {
public:
    explicit GraphCanvas(Session& session);

    void zoom(double factor, QPointF around);
    void fit();
    void unfold_all(bool unfolded);
    void set_matches(std::vector<layout::ItemId> matches);

    /// Where an item, or the folded one that hides it, is drawn.
    QRectF rect_of(layout::ItemId item) const;

    const layout::Scene& scene() const { return *scene_; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    enum class Drag : uint8_t { none, pressed, scene, minimap };

    void set_scene(std::shared_ptr<const layout::Scene> scene);
    void rearrange(layout::Unfolded unfolded, const std::function<void()>& then);
    void toggle(layout::ItemId item);
    void show_selection();
    void place_camera();
    void highlight();
    void move_camera(QPointF corner);
    void step(int key);
    QSizeF scene_size() const;
    double fitting_scale() const;
    QRect minimap() const;
    bool on_toggle(layout::ItemId item, QPointF position) const;

    Session& session_;
    ScenePainter painter_;
    std::shared_ptr<const layout::Scene> scene_;
    Camera camera_;
    bool steered_ = false;  ///< The user has moved the camera since it was last placed.
    QImage overview_;
    std::vector<layout::ItemId> matches_;
    Drag drag_ = Drag::none;
    QPointF grabbed_;
};

}  // namespace graphlens::viewer
