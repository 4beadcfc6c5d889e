#include "viewer/graph/graph_canvas.hpp"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {
namespace {

using layout::ItemId;

constexpr double kLargestScale = 3;
constexpr double kReadableScale = 0.7;

}  // namespace

GraphCanvas::GraphCanvas(Session& session) : session_(session), painter_(session) {
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName("Graph");
    setMinimumSize(200, 120);
    const auto start = [this] {
        matches_.clear();
        steered_ = false;
        set_scene(session_.document().first_scene);
        place_camera();
    };
    start();
    connect(&session, &Session::opened, this, start);
    for (const auto signal : {&Session::measured, &Session::restyled})
        connect(&session, signal, this, [this] { set_scene(scene_); });
    connect(&session, &Session::selected, this, &GraphCanvas::show_selection);
}

void GraphCanvas::set_scene(std::shared_ptr<const layout::Scene> scene) {
    scene_ = std::move(scene);
    painter_.set_scene(scene_);
    overview_ = {};
    highlight();
}

void GraphCanvas::set_matches(std::vector<ItemId> matches) {
    matches_ = std::move(matches);
    highlight();
}

void GraphCanvas::highlight() {
    std::vector<ItemId> items = matches_;
    for (const core::NodeId node : session_.selection().related)
        items.push_back(session_.document().hierarchy.of_node[node.index]);
    painter_.set_highlights(items);
    update();
}

void GraphCanvas::rearrange(layout::Unfolded unfolded, const std::function<void()>& then) {
    session_.run(Session::Task::layout, "Laying out the graph",
                 [this, then, document = session_.shared_document(), unfolded = std::move(unfolded)](auto&) {
                     const auto scene =
                         std::make_shared<layout::Scene>(layout::arrange(document->hierarchy, unfolded));
                     return [this, then, scene] {
                         set_scene(scene);
                         then();
                     };
                 });
}

void GraphCanvas::toggle(ItemId item) {
    if (!item || session_.document().hierarchy.items[item].children.empty()) return;
    layout::Unfolded unfolded = scene_->unfolded;
    unfolded[item.index].flip();
    rearrange(std::move(unfolded), [this, item, corner = rect_of(item).topLeft()] {
        steered_ = true;
        const QPointF kept(corner.x(), std::max(corner.y(), 8.0));
        move_camera(camera_.corner + (rect_of(item).topLeft() - kept) / camera_.scale);
    });
}

void GraphCanvas::unfold_all(bool unfolded) {
    const layout::Hierarchy& hierarchy = session_.document().hierarchy;
    layout::Unfolded all(hierarchy.items.size(), unfolded);
    all.back() = true;
    for (const ItemId region : hierarchy.items[hierarchy.root()].children) all[region.index] = true;
    rearrange(std::move(all), [this] { place_camera(); });
}

void GraphCanvas::show_selection() {
    highlight();
    const Selection& selection = session_.selection();
    const ItemId item = selection.item;
    if (!item || selection.origin == this) return;
    if ((*scene_)[item].shown_as != item) {
        layout::Unfolded unfolded = scene_->unfolded;
        layout::reveal(session_.document().hierarchy, item, unfolded);
        rearrange(std::move(unfolded), [this] { place_camera(); });
    } else if (selection.followed || !rect().contains(rect_of(item).topLeft().toPoint() + QPoint(30, 30))) {
        place_camera();
    }
}

QSizeF GraphCanvas::scene_size() const {
    const layout::Size size = scene_->places.back().size;
    return {size.width, size.height};
}

double GraphCanvas::fitting_scale() const {
    return std::min({1.0, width() / scene_size().width(), height() / scene_size().height()});
}

/// At a size that can be read, on the selection or else on the start.
void GraphCanvas::place_camera() {
    const ItemId item = session_.selection().item;
    if (!steered_ || camera_.scale < kReadableScale) {
        const double across = std::min(1.0, width() / scene_size().width());
        camera_.scale = fitting_scale() >= kReadableScale ? fitting_scale()
                        : across >= kReadableScale        ? across
                                                          : 1;
    }
    steered_ = false;
    const QSizeF view = QSizeF(size()) / camera_.scale;
    const QSizeF spare = scene_size() - view;
    QPointF corner;
    if (item) {
        const QRectF target = Camera().to_screen((*scene_)[(*scene_)[item].shown_as]);
        corner = {target.center().x() - view.width() / 2,
                  std::min(target.center().y() - view.height() / 2, target.top() - 2 * layout::kBox.height)};
    } else if (spare.width() > 0) {
        // The first box of a wide graph can be anywhere along its top.
        ItemId first = session_.document().hierarchy.root();
        while (painter_.is_open(first)) first = session_.document().hierarchy.items[first].children[0];
        if ((*scene_)[first].corner.x + layout::kBox.width > view.width())
            corner.rx() = (*scene_)[first].corner.x - view.width() / 2;
    }
    move_camera({spare.width() > 0 ? std::clamp(corner.x(), 0.0, spare.width()) : spare.width() / 2,
                 std::clamp(corner.y(), 0.0, std::max(0.0, spare.height()))});
}

void GraphCanvas::move_camera(QPointF corner) {
    const QSizeF view = QSizeF(size()) / camera_.scale;
    const auto within = [](double at, double seen, double whole) {
        const double kept = std::min(seen, whole) / 4;
        return std::clamp(at, kept - seen, whole - kept);
    };
    camera_.corner = {within(corner.x(), view.width(), scene_size().width()),
                      within(corner.y(), view.height(), scene_size().height())};
    update();
}

void GraphCanvas::zoom(double factor, QPointF around) {
    const QPointF fixed = camera_.to_scene(around);
    camera_.scale = std::clamp(camera_.scale * factor, fitting_scale() * 0.8, kLargestScale);
    steered_ = true;
    move_camera(fixed - around / camera_.scale);
}

void GraphCanvas::fit() {
    camera_.scale = fitting_scale();
    steered_ = true;
    const QSizeF spare = scene_size() - QSizeF(size()) / camera_.scale;
    move_camera({spare.width() / 2, spare.height() / 2});
}

QRectF GraphCanvas::rect_of(ItemId item) const {
    return camera_.to_screen((*scene_)[(*scene_)[item].shown_as]);
}

QRect GraphCanvas::minimap() const {
    if (rect().adjusted(-16, -16, 16, 16).contains(camera_.to_screen(scene_->places.back()).toRect()))
        return {};
    const QSize most(std::min(170, width() / 4), std::min(150, height() / 2));
    const QSize map = scene_size().scaled(most, Qt::KeepAspectRatio).toSize().expandedTo(most / 3);
    return {QPoint(width() - map.width() - 8, height() - map.height() - 8), map};
}

void GraphCanvas::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter_.paint(painter, rect(), camera_);
    if (scene_->places.size() == 1) {
        painter.setPen(theme().faint);
        painter.setFont(font());
        painter.drawText(rect(), Qt::AlignCenter, "No graph was captured.");
    }
    const QRect map = minimap();
    if (map.isEmpty()) return;
    if (overview_.deviceIndependentSize().toSize() != map.size()) overview_ = painter_.overview(map.size());
    painter.drawImage(map.topLeft(), overview_);
    painter.setBrush(Qt::NoBrush);
    painter.setPen(theme().line);
    painter.drawRect(map);
    const QRectF seen =
        QTransform::fromScale(map.width() / scene_size().width(), map.height() / scene_size().height())
            .mapRect(QRectF(camera_.corner, QSizeF(size()) / camera_.scale))
            .translated(map.topLeft());
    painter.setPen(QPen(theme().accent, 2));
    painter.drawRect(seen.intersected(map));
}

void GraphCanvas::resizeEvent(QResizeEvent*) {
    if (!steered_) place_camera();
}

bool GraphCanvas::on_toggle(ItemId item, QPointF position) const {
    return item && QRectF(rect_of(item).topLeft(), QSizeF(22, 24) * camera_.scale).contains(position);
}

void GraphCanvas::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton) return;
    grabbed_ = event->position();
    drag_ = minimap().contains(event->pos()) ? Drag::minimap : Drag::pressed;
    if (drag_ == Drag::minimap) mouseMoveEvent(event);
}

void GraphCanvas::mouseMoveEvent(QMouseEvent* event) {
    const QPointF moved = event->position() - grabbed_;
    if (drag_ == Drag::pressed && moved.manhattanLength() >= 4) {
        drag_ = Drag::scene;
        setCursor(Qt::ClosedHandCursor);
    }
    if (drag_ == Drag::scene) {
        grabbed_ = event->position();
        move_camera(camera_.corner - moved / camera_.scale);
    } else if (const QRect map = minimap(); drag_ == Drag::minimap && !map.isEmpty()) {
        const QPointF inside = event->position() - map.topLeft();
        move_camera(QPointF(inside.x() / map.width() * scene_size().width(),
                            inside.y() / map.height() * scene_size().height()) -
                    QPointF(rect().center()) / camera_.scale);
    }
    steered_ = true;
}

void GraphCanvas::mouseReleaseEvent(QMouseEvent* event) {
    unsetCursor();
    if (std::exchange(drag_, Drag::none) != Drag::pressed || event->button() != Qt::LeftButton) return;
    const ItemId item = painter_.item_at(camera_.to_scene(event->position()));
    steered_ = true;
    session_.select(item ? Subject(item) : Subject(), this);
    if (on_toggle(item, event->position())) toggle(item);
}

void GraphCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
    const ItemId item = painter_.item_at(camera_.to_scene(event->position()));
    if (!item || minimap().contains(event->pos()) || on_toggle(item, event->position())) return;
    if (session_.document().hierarchy.items[item].children.empty()) {
        session_.follow(item);
    } else {
        toggle(item);
    }
}

void GraphCanvas::wheelEvent(QWheelEvent* event) {
    const QPointF turn = event->angleDelta();
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoom(std::pow(1.25, turn.y() / 120), event->position());
    } else {
        steered_ = true;
        const bool sideways = event->modifiers().testFlag(Qt::ShiftModifier);
        move_camera(camera_.corner - (sideways ? turn.transposed() : turn) / camera_.scale);
    }
}

/// Up and down follow a dependency, and left and right go to a neighbour in the same group.
void GraphCanvas::step(int key) {
    const layout::Hierarchy& hierarchy = session_.document().hierarchy;
    const ItemId item = session_.selection().item;
    const ItemId current = item ? (*scene_)[item].shown_as : hierarchy.root();
    const bool forward = key == Qt::Key_Down || key == Qt::Key_Right;
    ItemId next;
    if ((!item || key == Qt::Key_Down) && painter_.is_open(current))
        next = hierarchy.items[current].children[0];
    if (item && (key == Qt::Key_Left || key == Qt::Key_Right)) {
        const auto& siblings = hierarchy.items[hierarchy.items[current].parent].children;
        const size_t position = hierarchy.items[current].position + (forward ? 1 : -1);
        if (position < siblings.size()) next = siblings[position];
    } else {
        for (const layout::Dependency& dependency : hierarchy.dependencies) {
            const ItemId near = (*scene_)[forward ? dependency.from : dependency.to].shown_as;
            const ItemId far = (*scene_)[forward ? dependency.to : dependency.from].shown_as;
            if (!next && near == current && far != current) next = far;
        }
        if (!next && !forward) next = hierarchy.items[current].parent;
    }
    if (next && next != hierarchy.root()) session_.select(next);
}

void GraphCanvas::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
        case Qt::Key_Plus:
        case Qt::Key_Equal: zoom(1.25, rect().center()); break;
        case Qt::Key_Minus: zoom(0.8, rect().center()); break;
        case Qt::Key_Home: fit(); break;
        case Qt::Key_Space:
        case Qt::Key_Return: toggle(session_.selection().item); break;
        case Qt::Key_Up:
        case Qt::Key_Down:
        case Qt::Key_Left:
        case Qt::Key_Right: step(event->key()); break;
        default: QWidget::keyPressEvent(event);
    }
}

bool GraphCanvas::event(QEvent* event) {
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture) zoom(1 + gesture->value(), gesture->position());
    }
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QStringList lines;
    if (const ItemId item = painter_.item_at(camera_.to_scene(help->pos()))) {
        const Label label = label_of(session_.document(), session_.measures(), item);
        lines = {label.title, label.detail, label.time};
        const layout::Item& shown_item = session_.document().hierarchy.items[item];
        if (shown_item.kind == layout::Item::Kind::segment)
            lines << shown(session_.trace().segments[shown_item.segment].reason);
        lines.removeAll("");
    }
    QToolTip::showText(help->globalPos(), tooltip(lines.join('\n')), this);
    return true;
}

}  // namespace graphlens::viewer
