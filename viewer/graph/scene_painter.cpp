#include "viewer/graph/scene_painter.hpp"

#include <QPainterPath>
#include <algorithm>

#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {
namespace {

using layout::Item;
using layout::ItemId;
using Kind = Item::Kind;

constexpr double kSmallestCurves = 0.68;
constexpr double kSmallestText = 0.5;
constexpr double kSmallestEdges = 0.15;
constexpr double kSmallestBoxes = 0.07;
constexpr double kEdgePixelsPerFrame = 120'000;
constexpr size_t kMostCachedLabels = 5000;
constexpr int kFontSize = 12;
constexpr double kIndent = 8;
constexpr double kToggleWidth = 13;

uint64_t pair_of(ItemId from, ItemId to) { return uint64_t{from.index} << 32U | to.index; }

QFont font_of(int size, bool bold) {
    QFont font = sized_font(size, bold);
    font.setHintingPreference(QFont::PreferVerticalHinting);  // Widths stay in proportion at any zoom.
    return font;
}

/// Broken at spaces into lines of small text that fit a width, with what is left over cut from the last.
QString wrapped(const QString& text, double width, int most_lines) {
    const QFontMetricsF metrics(font_of(kFontSize - 1, false));
    QStringList lines{QString()};
    for (const QString& word : text.left(400).split(' ', Qt::SkipEmptyParts)) {
        const QString longer = lines.last().isEmpty() ? word : lines.last() + ' ' + word;
        if (lines.last().isEmpty() || lines.size() == most_lines ||
            metrics.horizontalAdvance(longer) <= width) {
            lines.last() = longer;
        } else {
            lines << word;
        }
    }
    for (QString& line : lines) line = metrics.elidedText(line, Qt::ElideRight, width);
    return lines.join(QChar::LineSeparator);
}

QRectF boundary_rect(const layout::Place& region) {
    const auto [width, height] = layout::kBoundaryLabel;
    return {region.corner.x - (layout::kRegionGap + width) / 2, region.corner.y - height - 10, width, height};
}

void draw_arrowhead(QPainter& painter, QPointF tip, QPointF back, const QBrush& fill) {
    const QPointF side(back.y() * 0.55, -back.x() * 0.55);
    painter.setBrush(fill);
    painter.drawConvexPolygon(QPolygonF({tip, tip + back + side, tip + back - side}));
}

}  // namespace

void ScenePainter::set_scene(std::shared_ptr<const layout::Scene> scene) {
    scene_ = std::move(scene);
    words_.clear();
    critical_routes_.clear();
    boundary_into_.clear();
    boundary_labels_.clear();
    const layout::Hierarchy& hierarchy = session_.document().hierarchy;
    const Measures& measures = session_.measures();
    longest_ = 0;
    for (const ItemId id : hierarchy.items.ids()) {
        if ((*scene_)[id].shown_as == id && !is_open(id) && !hierarchy.items[id].is_region())
            longest_ = std::max(longest_, measures.item_times[id.index]);
    }
    const auto shown_as = [&](core::NodeId node) {
        return (*scene_)[hierarchy.of_node[node.index]].shown_as;
    };
    for (const core::Edge& edge : measures.critical_edges)
        critical_routes_.insert(pair_of(shown_as(edge.from), shown_as(edge.to)));
    for (const core::Boundary& boundary : measures.boundaries) {
        boundary_into_.try_emplace(boundary.eager, &boundary);
        if (!boundary.next_round) boundary_into_.try_emplace(boundary.to, &boundary);
    }
}

void ScenePainter::set_highlights(const std::vector<ItemId>& items) {
    highlights_.clear();
    for (const ItemId item : items) highlights_.insert((*scene_)[item].shown_as);
}

bool ScenePainter::is_open(ItemId id) const {
    return scene_->unfolded[id.index] && !session_.document().hierarchy.items[id].children.empty();
}

ItemId ScenePainter::item_at(QPointF point) const {
    const layout::Hierarchy& hierarchy = session_.document().hierarchy;
    ItemId found = hierarchy.root();
    while (is_open(found)) {
        const auto& children = hierarchy.items[found].children;
        const auto child = std::ranges::find_if(
            children, [&](ItemId id) { return Camera().to_screen((*scene_)[id]).contains(point); });
        if (child == children.end()) break;
        found = *child;
    }
    if (found != hierarchy.root()) return found;
    const auto labelled = std::ranges::find_if(hierarchy.of_segment, [&](ItemId id) {
        return hierarchy.items[id].position > 0 && boundary_rect((*scene_)[id]).contains(point);
    });
    return labelled != hierarchy.of_segment.end() ? *labelled : ItemId();
}

QColor ScenePainter::colour_of(const Item& item) const {
    const core::Trace& trace = session_.trace();
    if (item.graph && trace.graphs[item.graph].unfinished) return theme().error;
    if (!item.is_region()) return theme().faint;
    return item.segment && trace.segments[item.segment].kind == core::Segment::Kind::eager ? theme().eager
                                                                                           : theme().graph;
}

QColor ScenePainter::fill_of(ItemId id) const {
    const auto time = static_cast<double>(session_.measures().item_times[id.index]);
    return theme().heat(longest_ > 0 ? time / static_cast<double>(longest_) : 0);
}

void ScenePainter::paint(QPainter& painter, const QRectF& screen, const Camera& camera) {
    painter_ = &painter;
    screen_ = screen;
    camera_ = camera;
    ink_left_ = kEdgePixelsPerFrame;
    const ItemId item = session_.selection().item;
    selected_ = item ? (*scene_)[item].shown_as : ItemId();
    font_size_ = std::max(2, static_cast<int>(kFontSize * camera.scale + 0.15));
    const int small = std::max(1, static_cast<int>((kFontSize - 1) * camera.scale + 0.15));
    fonts_ = {font_of(font_size_, false), font_of(small, false), font_of(font_size_, true)};
    if (words_.size() > kMostCachedLabels) words_.clear();

    const layout::Hierarchy& hierarchy = session_.document().hierarchy;
    fill_ground(hierarchy.root(), screen, theme().canvas);
    for (const ItemId region : hierarchy.items[hierarchy.root()].children) {
        draw(region);
        if (hierarchy.items[region].segment) draw_boundary(region);
    }
    draw_legend();
}

void ScenePainter::draw(ItemId id) {
    const QRectF rect = camera_.to_screen((*scene_)[id]);
    if (!rect.intersects(screen_.adjusted(-12, -12, 12, 12))) return;
    const Item& item = session_.document().hierarchy.items[id];
    const bool speck = camera_.scale < kSmallestBoxes && std::max(rect.width(), rect.height()) < 48;
    if (item.is_region() || (is_open(id) && !speck)) {
        draw_container(id, rect);
        if (is_open(id) && !speck) {
            if (camera_.scale >= kSmallestEdges) {
                for (const layout::Route& route : (*scene_)[id].routes) draw_route(route);
            }
            for (const ItemId child : item.children) draw(child);
        }
    } else {
        draw_box(id, rect);
    }
    if (camera_.scale >= kSmallestText && rect.top() > -100 * camera_.scale) draw_words(id, rect);
    draw_marks(id, rect);
}

void ScenePainter::draw_frame(const QRectF& rect, const QColor& colour, double width, bool dashed) {
    const QRectF near = rect.intersected(screen_.adjusted(-8, -8, 8, 8));
    painter_->setRenderHint(QPainter::Antialiasing, false);
    painter_->setPen(QPen(colour, width == 1 && camera_.scale < kSmallestText ? 0 : width,
                          dashed ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap, Qt::MiterJoin));
    painter_->setBrush(Qt::NoBrush);
    painter_->drawRect(near.toRect());
}

/// It leaves out what large children will cover, since filling the screen once for each level of nesting is
/// most of a frame.
void ScenePainter::fill_ground(ItemId id, const QRectF& rect, const QColor& colour) {
    constexpr double kLargeChild = 8000;
    const layout::Hierarchy& hierarchy = session_.document().hierarchy;
    QRegion ground(rect.intersected(screen_).toRect());
    if (is_open(id)) {
        for (const ItemId child : hierarchy.items[id].children) {
            const QRectF covered = camera_.to_screen((*scene_)[child]).intersected(screen_);
            if ((is_open(child) || hierarchy.items[child].is_region()) &&
                covered.width() * covered.height() >= kLargeChild)
                ground -= covered.toRect();
        }
    }
    for (const QRect& part : ground) painter_->fillRect(part, colour);
}

void ScenePainter::draw_container(ItemId id, const QRectF& rect) {
    const Item& item = session_.document().hierarchy.items[id];
    const QColor colour = colour_of(item);
    const bool region = item.is_region();
    QRectF heading = rect;
    heading.setHeight(layout::heading_height(item) * camera_.scale);
    painter_->setRenderHint(QPainter::Antialiasing, false);
    fill_ground(id, rect, theme().tint(colour, region ? 0.07 : 0.05 + item.depth % 2 * 0.05));
    painter_->fillRect(heading.intersected(screen_), theme().tint(colour, 0.18));
    draw_frame(rect, region ? colour : theme().line, 1, region && colour != theme().graph);
}

void ScenePainter::draw_box(ItemId id, const QRectF& rect) {
    const Item& item = session_.document().hierarchy.items[id];
    const bool fault = item.kind == Kind::fault;
    const QColor fill = fault ? theme().tint(theme().error, 0.16) : fill_of(id);
    const QColor border = fault ? theme().error : theme().tint(theme().faint, 0.6);
    painter_->setRenderHint(QPainter::Antialiasing, camera_.scale >= kSmallestCurves);
    if (camera_.scale < kSmallestCurves) {
        const QRect pixels(rect.topLeft().toPoint(), rect.size().toSize().expandedTo({1, 1}));
        const bool outlined = camera_.scale >= kSmallestEdges;
        if (outlined || fill == theme().box) painter_->fillRect(pixels, border);
        if (outlined || fill != theme().box)
            painter_->fillRect(outlined ? pixels.adjusted(1, 1, -1, -1) : pixels, fill);
        return;
    }
    const QRectF sharp = QRectF(rect.toRect()).adjusted(0.5, 0.5, -0.5, -0.5);
    const double radius = 4 * camera_.scale;
    painter_->setPen(QPen(border, 1));
    painter_->setBrush(fill);
    if (!item.children.empty())
        painter_->drawRoundedRect(sharp.translated(qRound(3 * camera_.scale), qRound(3 * camera_.scale)),
                                  radius, radius);
    painter_->drawRoundedRect(sharp, radius, radius);
}

const ScenePainter::Words& ScenePainter::words_of(ItemId id) {
    const auto [known, added] = words_.try_emplace(id);
    Words& words = known->second;
    const Item& item = session_.document().hierarchy.items[id];
    if (added) {
        Label& label = words.label = label_of(session_.document(), session_.measures(), id);
        const auto fit = [](QString& text, int size, bool bold, double width) {
            text = fitted(text, QFontMetricsF(font_of(size, bold)), width, Qt::ElideMiddle);
        };
        const double width = (*scene_)[id].size.width - 2 * kIndent;
        const double time_width =
            item.is_region()
                ? 0
                : QFontMetricsF(font_of(kFontSize - 1, false)).horizontalAdvance(label.time + "  ");
        const bool one_line = is_open(id) && !item.is_region();
        fit(label.title, kFontSize, item.is_region() || item.kind == Kind::fault,
            width - (item.children.empty() ? 0 : kToggleWidth) - (one_line ? time_width : 0));
        if (item.kind == Kind::fault) {
            label.detail = wrapped(label.detail, width, 3);
        } else {
            fit(label.detail, kFontSize - 1, false, width - time_width);
        }
        if (one_line) label.detail.clear();
        if (item.is_region()) fit(label.time, kFontSize - 1, false, width);
    }
    if (words.size != font_size_) {
        words.size = font_size_;
        words.texts = {QStaticText(words.label.title), QStaticText(words.label.detail),
                       QStaticText(words.label.time)};
        for (QStaticText& text : words.texts) text.setTextFormat(Qt::PlainText);

        words.texts[2].prepare({}, fonts_[static_cast<size_t>(Ink::faint)]);
    }
    return words;
}

void ScenePainter::use_ink(Ink ink) {
    painter_->setFont(fonts_[static_cast<size_t>(ink)]);
    painter_->setPen(ink == Ink::faint ? theme().tint(theme().text, 0.82) : theme().text);
}

void ScenePainter::draw_words(ItemId id, const QRectF& rect) {
    const Item& item = session_.document().hierarchy.items[id];
    const auto& [title, detail, time] = words_of(id).texts;
    const auto at = [&](double x, double y) {
        return (rect.topLeft() + QPointF(x, y) * camera_.scale).toPoint();
    };
    const bool one_line = is_open(id) && !item.is_region();
    const double top = one_line ? 5 : detail.text().isEmpty() && time.text().isEmpty() ? 16 : 7;
    use_ink(item.is_region() || item.kind == Kind::fault ? Ink::strong : Ink::plain);
    painter_->drawStaticText(at(kIndent + (item.children.empty() ? 0 : kToggleWidth), top), title);
    use_ink(Ink::faint);
    painter_->drawStaticText(at(kIndent, 25), detail);
    const double right = (rect.width() - time.size().width()) / camera_.scale - kIndent;
    painter_->drawStaticText(item.is_region() ? at(kIndent, 42) : at(right, one_line ? top + 1 : 25), time);
    if (item.children.empty()) return;
    painter_->setRenderHint(QPainter::Antialiasing);
    painter_->setPen(Qt::NoPen);
    const double size = 7 * camera_.scale;
    if (is_open(id)) {
        draw_arrowhead(*painter_, at(kIndent + 4, top + 11), {0, -size}, theme().faint);
    } else {
        draw_arrowhead(*painter_, at(kIndent + 8, top + 7), {-size, 0}, theme().faint);
    }
}

void ScenePainter::draw_marks(ItemId id, const QRectF& rect) {
    if (id == selected_) {
        draw_frame(rect.adjusted(-2, -2, 1, 1), theme().accent, 3, false);
    } else if (highlights_.contains(id)) {
        draw_frame(rect.adjusted(-2, -2, 1, 1), theme().accent, 2, true);
    }
    const Document::Mark& mark = session_.document().marks[id.index];
    if (const auto severity = is_open(id) ? mark.own : mark.within)
        draw_badge(*painter_, rect.topRight() + QPointF(-2, 1), std::clamp(9 * camera_.scale, 6.0, 14.0),
                   *severity);
}

void ScenePainter::draw_route(const layout::Route& route) {
    const bool chosen = route.from == selected_ || route.to == selected_;
    if (camera_.to_screen(route.points.front()).y() > screen_.bottom() ||
        camera_.to_screen(route.points.back()).y() < screen_.top() ||
        ink_left_ <= (chosen ? -kEdgePixelsPerFrame / 4 : 0)) {
        return;
    }
    const bool near = camera_.scale >= kSmallestText;
    const bool critical = critical_routes_.contains(pair_of(route.from, route.to));
    const QColor colour = chosen     ? theme().accent
                          : critical ? theme().critical
                                     : theme().tint(theme().faint, 0.75);
    const QPen pen(colour, critical && near ? 3 : 1, route.programmatic ? Qt::DashLine : Qt::SolidLine,
                   Qt::FlatCap);
    const double head = route.arrives && near ? 6 * camera_.scale : 0;
    for (size_t i = 1; i < route.points.size(); ++i) {
        draw_stretch(camera_.to_screen(route.points[i - 1]),
                     camera_.to_screen(route.points[i]) - QPointF(0, i + 1 == route.points.size() ? head : 0),
                     pen);
    }
    const QPointF tip = camera_.to_screen(route.points.back());
    if (head == 0 || !screen_.contains(tip)) return;
    painter_->setRenderHint(QPainter::Antialiasing);
    painter_->setPen(Qt::NoPen);
    draw_arrowhead(*painter_, {std::floor(tip.x()) + 0.5, tip.y()}, {0, -head * (critical ? 1.4 : 1.1)},
                   colour);
}

void ScenePainter::draw_stretch(QPointF from, QPointF to, QPen pen) {
    const QRectF seen = QRectF(from, to).normalized().adjusted(-1, 0, 1, 1).intersected(screen_);
    if (seen.isEmpty()) return;
    ink_left_ -= seen.width() + seen.height() + 20;
    if (std::abs(from.x() - to.x()) < 0.5) {
        const double x = std::floor(to.x()) + 0.5;
        painter_->setRenderHint(QPainter::Antialiasing, false);
        if (pen.style() == Qt::SolidLine) {
            painter_->fillRect(QRectF(x - pen.widthF() / 2, seen.top(), pen.widthF(), seen.height()),
                               pen.color());
            return;
        }
        from = {x, seen.top()};
        to = {x, seen.bottom()};
    }
    // Qt draws only hairlines quickly, so long, distant and crowded curves get no more.
    if (std::abs(from.x() - to.x()) > screen_.width() || ink_left_ < 0.95 * kEdgePixelsPerFrame ||
        camera_.scale < kSmallestText)
        pen.setWidth(0);
    const double middle = (from.y() + to.y()) / 2;
    QPainterPath path(from);
    path.cubicTo({from.x(), middle}, {to.x(), middle}, to);
    painter_->setRenderHint(QPainter::Antialiasing);
    painter_->strokePath(path, pen);
}

void ScenePainter::draw_boundary(ItemId region) {
    const core::SegmentId id = session_.document().hierarchy.items[region].segment;
    const layout::Place& place = (*scene_)[region];
    const QRectF area = boundary_rect(place);
    const QRectF rect = camera_.to_screen({{area.x(), area.y()}, {area.width(), area.height()}});
    if (id.index == 0 || camera_.scale < kSmallestEdges ||
        !rect.adjusted(0, 0, 0, rect.height()).intersects(screen_))
        return;
    const auto [known, added] = boundary_labels_.try_emplace(id);
    Label& label = known->second;
    if (added) {
        label = boundary_label(session_.trace(), id, boundary_into_[id]);
        label.detail = wrapped(label.detail, area.width() - 2 * kIndent, 3);
    }
    painter_->setRenderHint(QPainter::Antialiasing);
    painter_->setPen(QPen(theme().faint, 1));
    const QPointF tip = camera_.to_screen(layout::Point{place.corner.x, place.corner.y + 30});
    const core::Boundary* boundary = boundary_into_[id];
    const bool follows =
        boundary != nullptr
            ? (boundary->eager && boundary->eager != id ? boundary->eager : boundary->from).index + 1 ==
                  id.index
            : session_.trace().origin == core::Trace::Origin::plan;
    if (follows) {
        painter_->drawLine(tip - QPointF(layout::kRegionGap * camera_.scale, 0), tip);
        draw_arrowhead(*painter_, tip, {-7 * camera_.scale, 0}, theme().faint);
    }
    if (label.detail.isEmpty()) return;
    const QPointF corner(rect.center().x(), tip.y());
    painter_->drawLines({QLineF({corner.x(), rect.bottom()}, corner), QLineF(corner, tip)});
    painter_->setPen(QPen(theme().line, 1));
    painter_->setBrush(theme().window);
    painter_->drawRoundedRect(rect, 8 * camera_.scale, 8 * camera_.scale);
    if (camera_.scale < kSmallestText) return;
    use_ink(Ink::strong);
    painter_->drawText(rect.adjusted(0, 6 * camera_.scale, 0, 0), Qt::AlignHCenter, label.title);
    use_ink(Ink::faint);
    painter_->drawText(rect.adjusted(0, 19 * camera_.scale, 0, -2 * camera_.scale),
                       Qt::AlignCenter | Qt::TextDontClip, label.detail);
}

void ScenePainter::draw_legend() {
    painter_->setRenderHint(QPainter::Antialiasing, false);
    painter_->setFont(sized_font(11));
    QPointF at(screen_.left(), screen_.bottom() - 22);
    const auto add = [&](const QString& text, const QBrush& sample, double thickness) {
        const double start = thickness > 0 ? 42 : 8;
        const QRectF area(at, QSizeF(start + painter_->fontMetrics().horizontalAdvance(text) + 10, 22));
        painter_->fillRect(area, theme().window);
        painter_->fillRect(QRectF(at.x() + 8, at.y() + 11 - thickness / 2, 28, thickness), sample);
        painter_->setPen(theme().faint);
        painter_->drawText(area.adjusted(start, 0, 0, 0), Qt::AlignVCenter, text);
        at.rx() = area.right();
    };
    if (longest_ > 0) {
        QLinearGradient heat(at + QPointF(8, 0), at + QPointF(36, 0));
        heat.setStops({{0, theme().heat(0)}, {1, theme().heat(1)}});
        add("median time, up to " + duration_text(longest_), heat, 10);
    }
    if (!critical_routes_.empty()) add("critical path", theme().critical, 3);
    if (ink_left_ <= 0) add("zoom in to see all edges", {}, 0);
}

QImage ScenePainter::overview(QSize size) const {
    const layout::Hierarchy& hierarchy = session_.document().hierarchy;
    const layout::Size whole = (*scene_)[hierarchy.root()].size;
    const QTransform shrink = QTransform::fromScale(size.width() / whole.width, size.height() / whole.height);
    return picture(size, [&](QPainter& painter) {
        painter.fillRect(QRect({}, size), theme().window);
        std::vector<std::pair<QPointF, core::Severity>> badges;
        for (uint32_t i = hierarchy.root().index; i-- > 0;) {
            const ItemId id{i};
            const Item& item = hierarchy.items[id];
            if ((*scene_)[id].shown_as != id || (is_open(id) && !item.is_region())) continue;
            const QRectF rect = shrink.mapRect(Camera().to_screen((*scene_)[id]));
            painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo({1, 1})),
                             item.is_region() ? theme().tint(colour_of(item), 0.4) : fill_of(id));
            const auto severity = session_.document().marks[i].within;
            if (severity && !is_open(id)) badges.emplace_back(rect.center(), *severity);
        }
        for (const auto& [centre, severity] : badges) draw_badge(painter, centre, 4, severity);
    });
}

}  // namespace graphlens::viewer
