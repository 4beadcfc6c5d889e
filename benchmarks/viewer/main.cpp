// Usage: viewer_benchmark [SOURCE]...
// Times the real window on these sources or, with none, on synthetic ones. docs/benchmarks/viewer.md has
// more.
#include <fmt/core.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QWheelEvent>
#include <ctime>
#include <iostream>

#include "benchmarks/viewer/synthetic.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "viewer/graph/graph_canvas.hpp"
#include "viewer/timeline/timeline_canvas.hpp"
#include "viewer/widgets/theme.hpp"
#include "viewer/window/main_window.hpp"

namespace graphlens::benchmarks {
namespace {

/// Seconds until the work is done and the window is drawn.
double time_until_drawn(viewer::MainWindow& window, const std::function<void()>& start) {
    QElapsedTimer timer;
    timer.start();
    start();
    while (window.session().activity()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    QApplication::processEvents();
    window.repaint();
    return static_cast<double>(timer.elapsed()) / 1000;
}

/// Turns the wheel over a target, from the furthest zoom to the nearest and back, and pans at each step.
/// Returns the median and the worst of the frames' processor time.
std::string time_frames(QWidget* canvas, int steps, Qt::KeyboardModifier zooms,
                        const std::function<QPointF()>& target) {
    std::vector<core::Time> frames;
    const auto turn = [&](QPoint angle, Qt::KeyboardModifier modifier) {
        const QPointF at = target();
        QWheelEvent event(at, at, {}, angle, Qt::NoButton, modifier, Qt::NoScrollPhase, false);
        const std::clock_t before = std::clock();
        QApplication::sendEvent(canvas, &event);
        canvas->repaint();
        frames.push_back(std::clock() - before);
    };
    for (int step = 0; step < 2 * steps; ++step) {
        turn({0, step < steps ? 120 : -120}, zooms);
        for (const int pan : {120, 120, -120, -120}) turn({pan, pan / 2}, Qt::NoModifier);
    }
    const core::Times times = core::summarize(frames);
    const auto milliseconds = [](core::Time ticks) {
        return static_cast<double>(ticks) * 1000 / CLOCKS_PER_SEC;
    };
    return fmt::format("{:.1f} / {:.1f} ms", milliseconds(times.median),
                       milliseconds(std::ranges::max(frames)));
}

void measure(const std::string& name, const std::filesystem::path& path) {
    viewer::MainWindow window;
    window.resize(1920, 1080);
    window.show();
    window.show_view("graph");
    std::string failure;
    QObject::connect(&window.session(), &viewer::Session::failed,
                     [&](const QString& message) { failure = message.toStdString(); });
    const double opened = time_until_drawn(window, [&] { window.session().open(path); });
    if (!failure.empty()) throw InputError("{}", failure);

    auto* graph = dynamic_cast<viewer::GraphCanvas*>(window.findChild<QWidget*>("graph canvas"));
    const auto graph_frames = [&] {
        graph->fit();
        const auto& whole = graph->scene().places.back();
        const double scale =
            graph->rect_of(window.session().document().hierarchy.root()).width() / whole.size.width;
        return time_frames(
            graph, static_cast<int>(std::log(2 / scale) / std::log(1.25)) + 1, Qt::ControlModifier, [&] {
                const auto& nodes = window.session().document().hierarchy.of_node;
                return nodes.empty() ? QPointF() : graph->rect_of(nodes[nodes.size() / 2]).center();
            });
    };
    const std::string folded = graph_frames();
    const double unfolded = time_until_drawn(window, [&] { graph->unfold_all(true); });
    const std::string every_node = graph_frames();
    auto* timeline = dynamic_cast<viewer::TimelineCanvas*>(window.findChild<QWidget*>("timeline canvas"));
    const int steps =
        static_cast<int>(std::log(std::max(2.0, timeline->scale().length / 20'000)) / std::log(1.4)) + 1;
    fmt::print("| {} | {} | {} | {:.2f} s | {} | {:.2f} s | {} | {} |\n", name,
               window.session().trace().nodes.size(), window.session().trace().timings.size(), opened, folded,
               unfolded, every_node,
               timeline->isVisible()
                   ? time_frames(timeline->viewport(), steps, Qt::NoModifier,
                                 [&] {
                                     const auto& starts = window.session().trace().timings.start;
                                     return QPointF(starts.empty()
                                                        ? timeline->width() / 2.0
                                                        : timeline->scale().x_of(starts[starts.size() / 2]),
                                                    0);
                                 })
                   : "");
    std::cout.flush();
}

void measure_synthetic() {
    const TemporaryFolder folder;
    const auto trace = [&](const char* name, Shape shape, uint32_t nodes, uint32_t launches) {
        write_trace(folder / "synthetic.glens", shape, nodes, launches);
        measure(name, folder / "synthetic.glens");
    };
    trace("chain", Shape::chain, 20'000, 10);
    trace("streams", Shape::streams, 20'000, 10);
    trace("fan", Shape::fan, 20'000, 10);
    trace("tangle", Shape::tangle, 20'000, 10);
    write_dot_dump(folder / "synthetic.dot", Shape::streams, 20'000);
    measure("streams, as a DOT dump", folder / "synthetic.dot");
    trace("streams", Shape::streams, 20'000, 500);
    trace("chain", Shape::chain, 1000, 10'000);
    trace("chain", Shape::chain, 50, 200'000);
}

}  // namespace
}  // namespace graphlens::benchmarks

int main(int count, char** arguments) {
    namespace benchmarks = graphlens::benchmarks;
    if (!qEnvironmentVariableIsSet("QT_QPA_PLATFORM")) qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(count, arguments);
    graphlens::viewer::set_theme(false);
    try {
        fmt::print(
            "| source | nodes | timings | first drawn | graph frame | unfold all | frame, unfolded | "
            "timeline frame "
            "|\n|---|---|---|---|---|---|---|---|\n");
        for (const char* path : std::span(arguments, count).subspan(1)) benchmarks::measure(path, path);
        if (count == 1) benchmarks::measure_synthetic();
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
    return 0;
}
