#include "viewer/timeline/timeline_canvas.hpp"

#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "exporters/wording.hpp"
#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {
namespace {

constexpr int kNames = 190;
constexpr int kRuler = 20;
constexpr int kTop = kRuler + 18;  // Findings stand under the ruler.
constexpr int kTrack = 20;
constexpr int kGroupGap = 4;
constexpr double kShortestWindow = 100;

/// "+250 µs".
QString offset_text(double nanoseconds, double step) {
    const int unit = std::clamp(static_cast<int>(std::log10(step * 10) / 3), 0, 3);
    constexpr std::array kUnits = {" ns", " µs", " ms", " s"};
    return "+" + QString::number(nanoseconds / std::pow(1000, unit), 'g', 8) + kUnits.at(unit);
}

}  // namespace

TimelineCanvas::TimelineCanvas(Session& session) : session_(session), lanes_(session) {
    setFrameShape(QFrame::NoFrame);
    setAccessibleName("Timeline");
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    verticalScrollBar()->setSingleStep(kTrack);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    start();
    connect(&session, &Session::opened, this, &TimelineCanvas::start);
    connect(&session, &Session::measured, viewport(), qOverload<>(&QWidget::update));
    connect(&session, &Session::selected, this, &TimelineCanvas::show_selection);
}

void TimelineCanvas::start() {
    lanes_.forget();
    tops_.clear();
    int y = 0;
    for (const Lane& lane : session_.document().lanes.lanes) {
        if (!lane.group.empty()) y += kGroupGap;
        tops_.push_back(y);
        y += static_cast<int>(lane.rows()) * kTrack;
    }
    tops_.push_back(y);
    resizeEvent(nullptr);
    verticalScrollBar()->setValue(0);
    fit();
}

void TimelineCanvas::resizeEvent(QResizeEvent*) {
    verticalScrollBar()->setPageStep(viewport()->height() - kTop);
    verticalScrollBar()->setRange(0, tops_.back() + kTop - viewport()->height());
}

TimeScale TimelineCanvas::scale() const {
    return {kNames, std::max(1.0, viewport()->width() - 1.0 * kNames), start_, length_};
}

int TimelineCanvas::y_of(size_t lane) const {
    return kTop + tops_[lane] - verticalScrollBar()->value() + kTrack / 2;
}

void TimelineCanvas::set_window(double start, double length) {
    const auto whole = static_cast<double>(session_.document().lanes.whole.end);
    length_ = std::max(std::min(length, whole * 1.2), kShortestWindow);
    start_ = std::clamp(start, -length_ / 2, whole - length_ / 2);
    viewport()->update();
}

void TimelineCanvas::show_span(Span span) {
    const double length = std::max(static_cast<double>(span.length()) * 1.1, kShortestWindow);
    set_window(static_cast<double>(span.start + span.end) / 2 - length / 2, length);
}

void TimelineCanvas::fit() {
    show_span(session_.measures().range.value_or(session_.document().lanes.active));
}

void TimelineCanvas::zoom(double factor, double x) {
    const double part = std::clamp((x - kNames) / scale().width, 0.0, 1.0);
    const double fixed = start_ + part * length_;
    set_window(start_, length_ / factor);
    set_window(fixed - part * length_, length_);
}

void TimelineCanvas::show_selection() {
    viewport()->update();
    const Selection& selection = session_.selection();
    if (!selection.moment || selection.origin == this) return;
    Span span = *selection.moment;
    if (const auto* finding = std::get_if<FindingAt>(&selection.subject);
        finding != nullptr && selection.followed) {
        // The line at fault, with the nearest of the other places.
        core::Time nearest = 0;
        for (const core::Evidence& evidence : session_.document().findings[finding->index].evidence) {
            const core::Time distance = std::abs(evidence.call.start - span.start);
            if (evidence.call && distance > 0 && (nearest == 0 || distance < nearest)) nearest = distance;
        }
        const core::Time around = 2 * std::max(nearest, span.length());
        span = {span.start - around, span.start + around};
    } else if (selection.node) {
        span = {span.start - 3 * span.length(), span.end + 3 * span.length()};
    }
    const double x = scale().x_of(span.start);
    if (selection.followed) {
        show_span(span);
    } else if (!std::holds_alternative<core::NodeId>(selection.subject) &&
               !std::holds_alternative<layout::ItemId>(selection.subject) &&
               (scale().x_of(span.end) < kNames || x > viewport()->width())) {
        set_window(static_cast<double>(span.start) - length_ / 4, length_);
    }
}

void TimelineCanvas::paintEvent(QPaintEvent*) {
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme().canvas);
    if (tops_.size() == 1) {
        painter.setPen(theme().faint);
        painter.drawText(viewport()->rect(), Qt::AlignCenter,
                         "Only a recording of CUDA calls has a timeline.");
        return;
    }
    painter.setFont(sized_font(11));
    painter.fillRect(0, 0, kNames, viewport()->height(), theme().window);
    draw_ruler(painter);
    draw_boundaries(painter);
    draw_lanes(painter);
    draw_overlays(painter);
}

void TimelineCanvas::draw_ruler(QPainter& painter) const {
    const TimeScale time = scale();
    const double least = length_ * 90 / time.width;
    const double decade = std::pow(10, std::floor(std::log10(std::max(least, 1.0))));
    const double step = decade * (least <= decade       ? 1
                                  : least <= 2 * decade ? 2
                                  : least <= 5 * decade ? 5
                                                        : 10);
    const double base = std::max(0.0, std::floor(start_ / step / 10) * step * 10);
    painter.fillRect(0, 0, viewport()->width(), kRuler, theme().window);
    painter.setPen(theme().faint);
    painter.drawText(
        QRect(6, 0, kNames - 12, kRuler), Qt::AlignVCenter | Qt::AlignRight,
        QString::number(base / 1e9, 'f', std::clamp(8 - static_cast<int>(std::log10(step) + 0.01), 0, 9)) +
            " s");
    for (int tick = 0; base + tick * step < start_ + length_; ++tick) {
        const int x = qRound(time.x_of(std::llround(base + tick * step)));
        if (x < kNames) continue;
        painter.fillRect(x, 4, 1, viewport()->height(), theme().tint(theme().line, 0.5));
        const QString label = offset_text(tick * step, step);
        if (x + 4 + painter.fontMetrics().horizontalAdvance(label) < viewport()->width())
            painter.drawText(QRect(x + 4, 0, 200, kRuler), Qt::AlignVCenter, label);
    }
}

/// Where each run of a segment starts and ends, once there are few enough to tell apart.
void TimelineCanvas::draw_boundaries(QPainter& painter) const {
    const Lane& lane = session_.document().lanes.lanes[0];
    if (lane.name != Lanes::kSegments) return;
    const TimeScale time = scale();
    const auto first = std::ranges::lower_bound(lane.tracks[0], time.time_at(kNames), {}, &Block::reach);
    const auto end = std::ranges::upper_bound(first, lane.tracks[0].end(), time.time_at(viewport()->width()),
                                              {}, &Block::start);
    if (static_cast<double>(end - first) > time.width / 30) return;
    for (const Block& run : std::span(first, end)) {
        const QRectF column(QPointF(time.x_of(run.start), kTop),
                            QPointF(time.x_of(run.end), viewport()->height()));
        QColor colour = run.kind == Block::Kind::graph_segment ? theme().graph : theme().eager;
        colour.setAlpha(18);
        painter.fillRect(column.intersected(viewport()->rect().adjusted(kNames, 0, 0, 0)), colour);
    }
}

void TimelineCanvas::draw_lanes(QPainter& painter) {
    const std::vector<Lane>& lanes = session_.document().lanes.lanes;
    const QRect area = viewport()->rect().adjusted(0, kTop, 0, 0);
    for (size_t i = 0; i < lanes.size(); ++i) {
        const int top = y_of(i) - kTrack / 2;
        if (top > area.bottom() || top + tops_[i + 1] - tops_[i] < kTop) continue;
        painter.setClipRect(area);
        if (!lanes[i].group.empty()) painter.fillRect(0, top - kGroupGap / 2, area.width(), 1, theme().line);
        const QRect names(6, top, kNames - 12, kTrack);
        const QString name = shown(lanes[i].name);
        const int room = names.width() - painter.fontMetrics().horizontalAdvance(name) - 6;
        painter.setPen(theme().faint);
        painter.drawText(names, Qt::AlignVCenter | Qt::AlignRight, name);
        painter.setPen(theme().text);
        painter.drawText(names, Qt::AlignVCenter,
                         painter.fontMetrics().elidedText(shown(lanes[i].group), Qt::ElideRight, room));
        painter.setClipRect(area.adjusted(kNames, 0, 0, 0));
        lanes_.paint(painter, scale(), i, top, kTrack);
    }
}

void TimelineCanvas::draw_overlays(QPainter& painter) const {
    const QRect area = viewport()->rect().adjusted(kNames, 0, 0, 0);
    painter.setClipRect(area);
    const auto x_of = [&](core::Time time) { return qRound(std::clamp(scale().x_of(time), -1e4, 1e5)); };
    const auto shade = [&](int from, int to, QColor colour, int alpha) {
        colour.setAlpha(alpha);
        if (to > from) painter.fillRect(QRect(from, 0, to - from, area.height()) & area, colour);
    };
    if (const auto range = dragged_range_ ? dragged_range_ : session_.measures().range) {
        shade(area.left(), x_of(range->start), theme().window, 170);
        shade(x_of(range->end), area.right() + 1, theme().window, 170);
        for (const core::Time edge : {range->start, range->end})
            shade(x_of(edge), x_of(edge) + 1, theme().accent, 255);
        painter.fillRect(QRect(x_of(range->start), kRuler - 3, x_of(range->end) - x_of(range->start), 3),
                         theme().accent);
    }
    if (const auto moment = session_.selection().moment) {
        const int from = x_of(moment->start);
        shade(from, std::max(from + 1, x_of(moment->end)), theme().accent,
              x_of(moment->end) - from < 3 ? 200 : 22);
    }
    if (const auto* selected = std::get_if<FindingAt>(&session_.selection().subject))
        draw_evidence(painter, *selected);
    const std::vector<core::Finding>& findings = session_.document().findings;
    for (auto finding = findings.rbegin(); finding != findings.rend(); ++finding) {
        const int x = x_of(finding->evidence[0].call.start);
        if (x < area.left() || x > area.right()) continue;
        painter.fillRect(x, kTop - 2, 1, area.height(), theme().of(finding->severity));
        draw_badge(painter, {x + 0.5, (kRuler + kTop) / 2.0}, 7, finding->severity);
    }
}

void TimelineCanvas::draw_evidence(QPainter& painter, const FindingAt& selected) const {
    const core::Finding& finding = session_.document().findings[selected.index];
    std::vector<QRect> taken;
    for (const core::Evidence& evidence : finding.evidence) {
        const double x = scale().x_of(evidence.call.start);
        if (!evidence.call || x < kNames || x > viewport()->width()) continue;
        painter.setPen(QPen(theme().of(finding.severity), 1, Qt::DashLine));
        painter.drawLine(qRound(x), kRuler, qRound(x), viewport()->height());
        const QString role = shown(evidence.role);
        const int indent = taken.empty() ? 11 : 4;
        const QRect label(qRound(x) - indent, kRuler,
                          painter.fontMetrics().horizontalAdvance(role) + 2 * indent, kTop - kRuler);
        if (std::ranges::any_of(taken, [&](const QRect& other) { return other.intersects(label); })) continue;
        taken.push_back(label);
        painter.drawText(label, Qt::AlignVCenter | Qt::AlignRight, role);
    }
}

std::optional<size_t> TimelineCanvas::finding_at(QPoint point) const {
    const std::vector<core::Finding>& findings = session_.document().findings;
    for (size_t i = 0; point.y() >= kRuler && point.y() < kTop && i < findings.size(); ++i) {
        if (std::abs(scale().x_of(findings[i].evidence[0].call.start) - point.x()) <= 8) return i;
    }
    return std::nullopt;
}

std::optional<Block> TimelineCanvas::block_at(QPoint point) {
    const int y = point.y() - kTop + verticalScrollBar()->value();
    const auto below = std::ranges::upper_bound(tops_, y);
    if (point.x() < kNames || point.y() < kTop || below == tops_.begin() || below == tops_.end())
        return std::nullopt;
    const auto lane = static_cast<size_t>(below - tops_.begin() - 1);
    const auto track = static_cast<size_t>((y - tops_[lane]) / kTrack);
    if (track >= session_.document().lanes.lanes[lane].rows()) return std::nullopt;
    return lanes_.block_at(scale(), lane, track, point.x());
}

Subject TimelineCanvas::subject_at(QPoint point) {
    if (const auto finding = finding_at(point)) return FindingAt{*finding};
    const auto block = block_at(point);
    return block ? subject_of(session_.trace(), *block) : Subject();
}

void TimelineCanvas::mousePressEvent(QMouseEvent* event) {
    grabbed_ = event->pos();
    const bool ranges = event->pos().y() < kRuler || event->modifiers().testFlag(Qt::ShiftModifier);
    drag_ = ranges && event->button() == Qt::LeftButton ? Drag::range : Drag::pressed;
}

void TimelineCanvas::mouseMoveEvent(QMouseEvent* event) {
    const QPoint moved = event->pos() - grabbed_;
    if (drag_ == Drag::pressed && moved.manhattanLength() >= 4) drag_ = Drag::pan;
    if (drag_ == Drag::pan) {
        grabbed_ = event->pos();
        verticalScrollBar()->setValue(verticalScrollBar()->value() - moved.y());
        set_window(start_ - moved.x() / scale().width * length_, length_);
    } else if (drag_ == Drag::range && (dragged_range_ || std::abs(moved.x()) >= 3)) {
        const auto time_at = [&](int x) {
            return std::max<core::Time>(0, scale().time_at(std::max(x, kNames)));
        };
        dragged_range_ = {time_at(std::min(grabbed_.x(), event->pos().x())),
                          time_at(std::max(grabbed_.x(), event->pos().x()))};
        viewport()->update();
    }
}

void TimelineCanvas::mouseReleaseEvent(QMouseEvent* event) {
    const Drag drag = std::exchange(drag_, Drag::none);
    if (drag == Drag::range) session_.set_range(std::exchange(dragged_range_, std::nullopt));
    if (drag == Drag::pressed && event->button() == Qt::LeftButton)
        session_.select(subject_at(event->pos()), this);
}

void TimelineCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
    const Subject subject = subject_at(event->pos());
    const auto block = block_at(event->pos());
    if (subject.index() != 0) session_.follow(subject);
    if (block) show_span({block->start, block->end});
}

void TimelineCanvas::wheelEvent(QWheelEvent* event) {
    const QPointF turn = event->angleDelta();
    if (event->position().x() < kNames) {
        QAbstractScrollArea::wheelEvent(event);
    } else if (event->modifiers().testFlag(Qt::ShiftModifier) || std::abs(turn.x()) > std::abs(turn.y())) {
        set_window(start_ - (turn.x() + turn.y()) / scale().width * length_, length_);
    } else {
        zoom(std::pow(1.4, turn.y() / 120), event->position().x());
    }
}

void TimelineCanvas::keyPressEvent(QKeyEvent* event) {
    const double middle = kNames + scale().width / 2;
    switch (event->key()) {
        case Qt::Key_W:
        case Qt::Key_Plus:
        case Qt::Key_Equal: zoom(1.4, middle); break;
        case Qt::Key_S:
        case Qt::Key_Minus: zoom(1 / 1.4, middle); break;
        case Qt::Key_A:
        case Qt::Key_Left: set_window(start_ - length_ / 8, length_); break;
        case Qt::Key_D:
        case Qt::Key_Right: set_window(start_ + length_ / 8, length_); break;
        case Qt::Key_Home: fit(); break;
        default: QAbstractScrollArea::keyPressEvent(event);
    }
}

bool TimelineCanvas::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QString text;
    if (const auto index = finding_at(help->pos())) {
        const core::Finding& finding = session_.document().findings[*index];
        text = shown(exporters::finding_title(finding) + ": " + finding.message);
    } else if (const auto block = block_at(help->pos())) {
        text = shown(name_of(session_.trace(), *block)) + '\n' + duration_text(block->end - block->start);
    } else if (help->pos().x() < kNames) {
        for (size_t i = 0; i + 1 < tops_.size(); ++i) {
            if (std::abs(y_of(i) - help->pos().y()) < kTrack / 2)
                text = shown(session_.document().lanes.lanes[i].group);
        }
    } else if (help->pos().y() < kRuler) {
        text = "Drag here to limit the tables to a stretch of time.";
    }
    QToolTip::showText(help->globalPos(), tooltip(text), this);
    return true;
}

}  // namespace graphlens::viewer
