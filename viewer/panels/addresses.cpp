#include <algorithm>
#include <set>

#include "core/model/stack_queries.hpp"
#include "exporters/wording.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/widgets/bar.hpp"
#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/table.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {
namespace {

/// Events in order and evenly spaced, because on a scale of time a program's start-up would take all the
/// room. Launches take at most half of it.
class EventAxis {
public:
    EventAxis() = default;
    explicit EventAxis(const Document& document) {
        const core::Trace& trace = document.trace;
        const auto add = [&](const core::Call& call, double weight) {
            if (call) stops_.emplace_back(call.order, weight);
        };
        for (const core::BufferId id : document.buffers.in_graphs()) {
            add(trace.buffers[id].allocated, 1);
            add(trace.buffers[id].freed, 1);
        }
        for (const core::Graph& graph : trace.graphs) add(graph.origin, 1);
        for (const core::Executable& executable : trace.executables) add(executable.instantiated, 1);
        const double weight = std::min(
            1.0, static_cast<double>(stops_.size()) / static_cast<double>(trace.launches.size() + 1));
        for (const core::Launch& launch : trace.launches) add(launch.call, weight);
        std::ranges::sort(stops_);
        for (auto& [order, place] : stops_) place = length_ += place;
    }

    /// From 0 to 1. Other calls stand just after the event before them.
    double place_of(const core::Call& call) const {
        const auto next = std::ranges::lower_bound(stops_, call.order, {}, &Stop::first);
        const double before = next == stops_.begin() ? 0 : std::prev(next)->second;
        const double after = next == stops_.end() ? length_ + 1 : next->second;
        return (next != stops_.end() && next->first == call.order ? after : (before + after) / 2) /
               (length_ + 1);
    }

private:
    using Stop = std::pair<core::Order, double>;
    std::vector<Stop> stops_;
    double length_ = 0;
};

/// The mark of a BufferEvent's role. Each has its own shape.
void draw_mark(QPainter& painter, std::string_view role, QPointF at) {
    const auto bar = [&](double width, double height, const QColor& colour) {
        painter.fillRect(
            QRect(qRound(at.x() - width / 2), qRound(at.y() - height / 2), qRound(width), qRound(height)),
            colour);
    };
    const auto polygon = [&](const QPolygonF& points, const QColor& colour) {
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(colour);
        painter.drawPolygon(points.translated(at));
    };
    if (role == "launch") bar(2, 10, theme().graph);
    if (role == "stale-use") bar(2, 18, theme().error);
    if (role == "capture") polygon(QPolygonF({{-4, -6}, {4, -6}, {0, 3}}), theme().capture);
    if (role == "patch") polygon(QPolygonF({{0, -5}, {5, 0}, {0, 5}, {-5, 0}}), theme().critical);
    if (role == "free") bar(7, 7, theme().text);
}

class Legend : public QWidget {
public:
    Legend() { setFixedSize(400, 22); }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.setFont(sized_font(11));
        int x = 10;
        for (const auto& [role, word] : {std::pair("capture", "captured"),
                                         {"launch", "launched"},
                                         {"patch", "patched"},
                                         {"free", "freed"},
                                         {"stale-use", "stale use"}}) {
            draw_mark(painter, role, QPoint(x, height() / 2));
            painter.setPen(theme().faint);
            painter.drawText(rect().adjusted(x + 9, 0, 0, 0), Qt::AlignVCenter, word);
            x += painter.fontMetrics().horizontalAdvance(word) + 28;
        }
    }
};

/// A row for each buffer whose address a graph holds. Those with findings come first.
class Addresses : public QWidget {
public:
    explicit Addresses(Session& session) : session_(session), table_(new TableView) {
        QToolBar* bar = add_bar(this, table_);
        connect(add_search(bar, "Filter by address, kind or line"), &QLineEdit::textChanged, table_,
                &TableView::set_filter);
        note_ = add_note(bar);
        bar->addWidget(new Legend);
        setFocusProxy(table_);
        table_->set_columns(columns());
        table_->setTextElideMode(Qt::ElideMiddle);
        table_->set_placeholder("No graph holds the address of a recorded buffer.");
        table_->chosen = [this](size_t key) { session_.select(id(key), table_); };
        table_->followed = [this](size_t key) { session_.follow(id(key)); };
        connect(&session, &Session::closing, this, [this] {
            table_->set_row_count(0);
            histories_.clear();
            axis_.reset();
        });
        connect(&session, &Session::measured, this, &Addresses::fill);
        connect(&session, &Session::selected, this, [this] {
            const core::BufferId selected = session_.selection().buffer;
            table_->show_key(selected ? std::optional<size_t>(selected.index) : std::nullopt);
        });
    }

protected:
    /// The lives matter most, so other columns give way to them.
    void resizeEvent(QResizeEvent*) override {
        const int digits = width() / fontMetrics().horizontalAdvance('0');
        table_->setColumnHidden(2, digits < 115);
        table_->setColumnHidden(3, digits < 90);
        note_->setVisible(digits >= 100);
    }

private:
    static core::BufferId id(size_t key) { return {static_cast<uint32_t>(key)}; }
    const core::Buffer& buffer(size_t key) const { return session_.trace().buffers[id(key)]; }

    std::vector<Column> columns() {
        return {
            {.title = "Address",
             .width = 21,
             .text = [this](size_t key) { return address_text(buffer(key).address); },
             .icon =
                 [this](size_t key) {
                     return marks_.contains(key) ? badge_picture(marks_.at(key)) : QImage();
                 }},
            {"Size", 10, [this](size_t key) { return shown(format_bytes(buffer(key).bytes)); },
             [this](size_t key) { return static_cast<double>(buffer(key).bytes); }},
            {"Kind", 15, [this](size_t key) { return shown(exporters::memory_kind_name(buffer(key).kind)); }},
            {"Allocated at", 24,
             [this](size_t key) { return shown(core::place_of(session_.trace(), buffer(key).allocated)); }},
            {.title = "Life, in the order of events",
             .paint = [this](QPainter& painter, const QRect& cell, size_t key) {
                 draw_life(painter, cell, key);
             }}};
    }

    const std::vector<core::BufferEvent>& history(size_t key) {
        const auto [events, added] = histories_.try_emplace(key);
        if (added) events->second = session_.document().buffers.of(id(key));
        return events->second;
    }

    void draw_life(QPainter& painter, const QRect& cell, size_t key) {
        if (!axis_) axis_.emplace(session_.document());
        const core::Trace& trace = session_.trace();
        const auto at = [&](const core::Call& call) {
            return QPointF(cell.left() + 4 + axis_->place_of(call) * (cell.width() - 8),
                           cell.top() + cell.height() / 2.0);
        };
        const core::Buffer& shown_buffer = buffer(key);
        const QPointF end = shown_buffer.freed ? at(shown_buffer.freed) : QPointF(cell.right(), at({}).y());
        painter.fillRect(QRectF(at(shown_buffer.allocated) - QPointF(0, 3), end + QPointF(0, 3)),
                         theme().tint(theme().faint, 0.4));
        // What a capture frees stays in the graph's pool, for its launches.
        if (shown_buffer.freed && shown_buffer.capture &&
            trace.captures[shown_buffer.capture].spans(shown_buffer.freed.order))
            painter.fillRect(QRectF(end, QPointF(cell.right(), end.y() + 1)),
                             theme().tint(theme().faint, 0.4));
        std::set<std::pair<std::string_view, int>> drawn;
        const auto mark = [&](std::string_view role, const core::Call& call) {
            if (drawn.emplace(role, qRound(at(call).x())).second) draw_mark(painter, role, at(call));
        };
        for (const core::BufferEvent& event : history(key)) {
            if (!event.launch) continue;
            const auto& launches = trace.executables[trace.launches[event.launch].executable].launches;
            const auto first =
                static_cast<size_t>(std::ranges::lower_bound(launches, event.launch) - launches.begin());
            const size_t stride = event.launches / static_cast<size_t>(std::max(1, cell.width())) + 1;
            for (size_t i = first; i < std::min(first + event.launches, launches.size()); i += stride)
                mark(event.evidence.role, trace.launches[launches[i]].call);
        }
        for (const core::BufferEvent& event : history(key)) {
            if (!event.launch) mark(event.evidence.role, event.evidence.call);
        }
    }

    void fill() {
        const core::Focus& focus = session_.measures().focus;
        marks_.clear();
        for (const core::Finding& finding : session_.document().findings) {
            for (const core::BufferId each : finding.buffers)
                marks_.try_emplace(each.index, finding.severity);
        }
        std::vector<size_t> keys;
        for (const core::BufferId each : session_.document().buffers.in_graphs()) {
            // A graph goes on using what was freed in its capture, or by mistake.
            const core::Buffer& held = buffer(each.index);
            const bool ends = held.freed && !held.capture && !marks_.contains(each.index);
            if (focus.overlaps(held.allocated.start, ends ? held.freed.start : core::Focus::kEnd))
                keys.push_back(each.index);
        }
        std::ranges::stable_partition(keys, [this](size_t key) { return marks_.contains(key); });
        note_->setText(shown(count_of(keys.size(), "buffer")));
        table_->set_rows(std::move(keys));
    }

    Session& session_;
    TableView* table_;
    QLabel* note_;
    std::optional<EventAxis> axis_;
    std::map<size_t, core::Severity> marks_;
    std::map<size_t, std::vector<core::BufferEvent>> histories_;
};

}  // namespace

QWidget* make_addresses(Session& session) { return new Addresses(session); }

}  // namespace graphlens::viewer
