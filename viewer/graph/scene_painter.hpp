#pragma once

#include <QPainter>
#include <QStaticText>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "viewer/graph/labels.hpp"
#include "viewer/state/session.hpp"

namespace graphlens::viewer {

struct Camera {
    QPointF corner;  ///< The scene's point at the widget's top left.
    double scale = 1;

    QPointF to_screen(layout::Point point) const { return (QPointF(point.x, point.y) - corner) * scale; }
    QPointF to_scene(QPointF point) const { return corner + point / scale; }
    QRectF to_screen(const layout::Place& place) const {
        return {to_screen(place.corner), QSizeF(place.size.width, place.size.height) * scale};
    }
};

/// Draws what is on the screen, with less detail the smaller it is.
class ScenePainter {
public:
    explicit ScenePainter(const Session& session) : session_(session) {}

    /// Call it again when the measures or the theme change.
    void set_scene(std::shared_ptr<const layout::Scene> scene);

    /// What a search found, or what belongs to the selection.
    void set_highlights(const std::vector<layout::ItemId>& items);

    void paint(QPainter& painter, const QRectF& screen, const Camera& camera);

    /// The whole scene, stretched to a size.
    QImage overview(QSize size) const;

    /// The innermost item at a point of the scene.
    layout::ItemId item_at(QPointF point) const;

    bool is_open(layout::ItemId id) const;

private:
    enum class Ink : uint8_t { plain, faint, strong };
    struct Words {
        Label label;
        int size = 0;  ///< The size of the font that the texts were prepared in.
        std::array<QStaticText, 3> texts;
    };

    QColor fill_of(layout::ItemId id) const;
    QColor colour_of(const layout::Item& item) const;
    void draw(layout::ItemId id);
    void fill_ground(layout::ItemId id, const QRectF& rect, const QColor& colour);
    void draw_container(layout::ItemId id, const QRectF& rect);
    void draw_box(layout::ItemId id, const QRectF& rect);
    void draw_words(layout::ItemId id, const QRectF& rect);
    void draw_route(const layout::Route& route);
    void draw_stretch(QPointF from, QPointF to, QPen pen);
    void draw_marks(layout::ItemId id, const QRectF& rect);
    void draw_frame(const QRectF& rect, const QColor& colour, double width, bool dashed);
    void draw_boundary(layout::ItemId region);
    void draw_legend();
    const Words& words_of(layout::ItemId id);
    void use_ink(Ink ink);

    const Session& session_;
    std::shared_ptr<const layout::Scene> scene_;
    core::Time longest_ = 0;
    std::unordered_set<uint64_t> critical_routes_;
    std::unordered_set<layout::ItemId> highlights_;
    std::unordered_map<layout::ItemId, Words> words_;
    std::unordered_map<core::SegmentId, const core::Boundary*> boundary_into_;
    std::unordered_map<core::SegmentId, Label> boundary_labels_;

    QPainter* painter_ = nullptr;
    QRectF screen_;
    Camera camera_;
    layout::ItemId selected_;
    int font_size_ = 0;
    std::array<QFont, 3> fonts_;  ///< By Ink.
    double ink_left_ = 0;         ///< How many more pixels of edges this frame may draw.
};

}  // namespace graphlens::viewer
