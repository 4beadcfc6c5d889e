#include "viewer/timeline/timeline_view.hpp"

#include <QMouseEvent>
#include <QToolTip>
#include <algorithm>

#include "core/checks/support/phrases.hpp"
#include "viewer/timeline/timeline_canvas.hpp"
#include "viewer/widgets/bar.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {
namespace {

/// A bar's height is its launch's time over the median of the same graph's. Where launches share a column,
/// the slowest stands for them.
class LaunchStrip : public QWidget {
public:
    explicit LaunchStrip(Session& session) : session_(session) {
        setObjectName("launch strip");
        setAccessibleName("Launches");
        setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
        setFixedHeight(30);
        connect(&session, &Session::opened, this, &LaunchStrip::measure);
        for (const auto signal : {&Session::measured, &Session::selected})
            connect(&session, signal, this, qOverload<>(&QWidget::update));
    }

protected:
    void resizeEvent(QResizeEvent*) override { bars_.clear(); }

    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.fillRect(rect(), theme().canvas);
        if (ratios_.empty()) return;
        const core::Trace& trace = session_.trace();
        const double step = bar_width();
        for (size_t i = 0; i < bars().size(); ++i) {
            const core::Launch& launch = trace.launches[bars_[i]];
            const float ratio = ratios_[bars_[i].index];
            const bool in_range = session_.measures().focus.has_work(trace, launch);
            const QColor colour = ratio >= kOutlier ? theme().error
                                  : ratio == 0      ? theme().faint
                                                    : theme().graph;
            const int tall = std::max(2, qRound(std::min(ratio / tallest_, 1.0) * height()));
            const int left = qRound(static_cast<double>(i) * step);
            const int right = qRound(static_cast<double>(i + 1) * step) - (step >= 3 ? 1 : 0);
            painter.fillRect(left, height() - tall, right - left, tall,
                             theme().tint(colour, in_range ? 0.8 : 0.25));
        }
        const auto outline = [&](size_t first, size_t last) {
            painter.setPen(QPen(theme().accent, 2));
            const double each =
                step * static_cast<double>(bars_.size()) / static_cast<double>(ratios_.size());
            painter.drawRect(QRectF(QPointF(static_cast<double>(first) * each, 1),
                                    QPointF(static_cast<double>(last + 1) * each, height() - 1)));
        };
        if (const core::LaunchId launch = session_.selection().launch) outline(launch.index, launch.index);
        if (pressed_ && dragged_ != pressed_)
            outline(std::min(pressed_, dragged_).index, std::max(pressed_, dragged_).index);
    }

    void mousePressEvent(QMouseEvent* event) override { dragged_ = pressed_ = launch_at(event->pos().x()); }

    void mouseMoveEvent(QMouseEvent* event) override {
        dragged_ = launch_at(event->pos().x());
        update();
    }

    void mouseReleaseEvent(QMouseEvent*) override {
        const core::LaunchId first = std::exchange(pressed_, {});
        if (!first) return;
        if (first == dragged_) {
            session_.follow(first);
            return;
        }
        const Span one = resolve(session_.document(), first).moment.value_or(Span());
        const Span other = resolve(session_.document(), dragged_).moment.value_or(one);
        session_.set_range(Span{std::min(one.start, other.start), std::max(one.end, other.end)});
    }

    bool event(QEvent* event) override {
        if (event->type() != QEvent::ToolTip || ratios_.empty()) return QWidget::event(event);
        const auto* help = static_cast<QHelpEvent*>(event);
        const core::LaunchId id = launch_at(help->pos().x());
        const float ratio = ratios_[id.index];
        QString text = QString("launch %1, of ").arg(id.index + 1) +
                       shown(core::checks::graph_name(session_.trace(), session_.trace().launches[id].graph));
        text += ratio > 0 ? QString("\n%1 × its median").arg(ratio, 0, 'f', 2) : "\nnot timed";
        if (ratio > 0 && !on_gpu_) text += ", for the call on the host";
        QToolTip::showText(help->globalPos(), tooltip(text), this);
        return true;
    }

private:
    static constexpr double kOutlier = 2;

    void measure() {
        const Measures& measures = session_.measures();
        on_gpu_ = measures.timing.sampling.timed_launches > 0;
        tallest_ = 1.5;
        ratios_.clear();
        bars_.clear();
        for (const core::Launch& launch : session_.trace().launches) {
            double ratio = 0;
            if (const size_t graph = launch.graph.index; launch.graph && on_gpu_) {
                const auto& like =
                    launch.nodes_timed ? measures.timing.traced_graphs : measures.timing.graphs;
                // A graph that is built anew for each launch is held against its segment.
                const bool alone = like[graph].count == 1 && launch.segment;
                ratio = core::ratio(launch.gpu.duration(),
                                    (alone ? measures.timing.of(launch.segment) : like[graph]).median);
            } else if (launch.graph) {
                ratio = core::ratio(launch.call.end - launch.call.start,
                                    measures.costs.by_graph[graph].launch.median);
            }
            ratios_.push_back(static_cast<float>(std::max(ratio, 0.0)));
            tallest_ = std::clamp(ratio, tallest_, 4.0);
        }
    }

    const std::vector<core::LaunchId>& bars() {
        const size_t count = std::min<size_t>(ratios_.size(), std::max(1, width()));
        for (size_t i = bars_.size(); i < count; ++i) {
            const auto part = [&](size_t bar) {
                return ratios_.begin() + static_cast<ptrdiff_t>(bar * ratios_.size() / count);
            };
            bars_.push_back(
                {static_cast<uint32_t>(std::max_element(part(i), part(i + 1)) - ratios_.begin())});
        }
        return bars_;
    }

    double bar_width() { return std::min(14.0, std::max(1, width()) / static_cast<double>(bars().size())); }

    core::LaunchId launch_at(int x) {
        if (ratios_.empty()) return {};
        const auto bar = static_cast<size_t>(std::max(0, x) / bar_width());
        return bars_[std::min(bar, bars_.size() - 1)];
    }

    Session& session_;
    bool on_gpu_ = false;
    double tallest_ = 1;
    std::vector<float> ratios_;  ///< By LaunchId. 0 if it was not timed.
    std::vector<core::LaunchId> bars_;
    core::LaunchId pressed_;
    core::LaunchId dragged_;
};

}  // namespace

TimelineView::TimelineView(Session& session) {
    auto* canvas = new TimelineCanvas(session);
    canvas->setObjectName("timeline canvas");
    setFocusProxy(canvas);
    QToolBar* bar = add_bar(this, canvas);
    bar->addAction("Fit", canvas, &TimelineCanvas::fit)
        ->setToolTip("Show the range, or all captures and launches (Home)");
    bar->addAction("Whole run", this,
                   [&session, canvas] { canvas->show_span(session.document().lanes.whole); });
    bar->addSeparator();
    bar->addWidget(new QLabel("Launches"));
    bar->addWidget(new LaunchStrip(session));
}

}  // namespace graphlens::viewer
