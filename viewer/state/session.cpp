#include "viewer/state/session.hpp"

#include <atomic>

#include "cli/source.hpp"

namespace graphlens::viewer {

struct Session::Job {
    QString label;
    std::atomic<double> done = 0;
    std::atomic<bool> dropped = false;
};

Session::Session()
    : document_(std::make_shared<Document>(std::filesystem::path(), core::Trace())),
      measures_(std::make_shared<Measures>(*document_, std::nullopt)) {
    threads_.setMaxThreadCount(4);  // Work that was dropped may take a while to notice.
}

Session::~Session() {
    jobs_.erase(Task::save);  // An export is finished, not dropped.
    while (!jobs_.empty()) drop(jobs_.begin()->first);
    threads_.waitForDone();
}

void Session::open(const std::filesystem::path& path) {
    const QString name = QString::fromStdString(path.filename().string());
    run(Task::open, "Opening " + name, [this, path](const Progress& progress) {
        core::Trace contents = cli::open_source(path, [&](double done) { return progress(0.7 * done); });
        tell(progress, 0.7);
        const auto opening = std::make_shared<Document>(std::filesystem::absolute(path), std::move(contents));
        tell(progress, 0.85);
        const auto times = std::make_shared<Measures>(*opening, std::nullopt);
        return [this, opening, times] {
            for (const Task task : {Task::measure, Task::layout, Task::dot_text, Task::compare}) drop(task);
            Q_EMIT closing();
            document_ = opening;
            measures_ = times;
            selection_ = {};
            history_.clear();
            Q_EMIT opened();
            Q_EMIT measured();
            select(opening->findings.empty() ? Subject() : FindingAt{});
        };
    });
}

void Session::set_range(std::optional<Span> range) {
    run(Task::measure, "Measuring", [this, range, source = document_](const Progress&) {
        return [this, times = std::make_shared<Measures>(*source, range)] {
            measures_ = times;
            Q_EMIT measured();
        };
    });
}

void Session::remember(Selection selection) {
    constexpr size_t kMostRemembered = 200;
    if (!history_.empty()) history_.resize(history_position_ + 1);
    if (history_.size() == kMostRemembered) history_.erase(history_.begin());
    history_position_ = history_.size();
    history_.push_back(selection.subject);
    selection_ = std::move(selection);
    Q_EMIT selected();
}

void Session::select(const Subject& subject, const void* origin) {
    Selection selection = resolve(*document_, subject);
    selection.origin = origin;
    remember(std::move(selection));
}

void Session::follow(const Subject& subject) {
    Selection selection = resolve(*document_, subject);
    selection.followed = true;
    remember(std::move(selection));
}

void Session::select_frame(core::StackId frame) {
    selection_.frame = frame;
    Q_EMIT frame_selected();
}

void Session::step(int direction) {
    const size_t position = history_position_ + direction;
    if (position >= history_.size()) return;
    history_position_ = position;
    selection_ = resolve(*document_, history_[position]);
    Q_EMIT selected();
}

void Session::run(Task task, const QString& label, Work work) {
    drop(task);
    const auto job = jobs_[task] = std::make_shared<Job>();
    job->label = label;
    threads_.start([this, task, job, work = std::move(work)] {
        if (job->dropped) return;
        std::function<void()> finish;
        try {
            finish = work([&](double done) {
                job->done = done;
                return !job->dropped;
            });
        } catch (const std::bad_alloc&) {
            finish = [this] { Q_EMIT failed("out of memory"); };
        } catch (const std::exception& error) {
            finish = [this, message = QString::fromUtf8(error.what())] { Q_EMIT failed(message); };
        }
        QMetaObject::invokeMethod(
            this,
            [this, task, job, finish] {
                if (job->dropped) return;
                jobs_.erase(task);
                finish();
                Q_EMIT activity_changed();
            },
            Qt::QueuedConnection);
    });
    Q_EMIT activity_changed();
}

void Session::drop(Task task) {
    if (const auto job = jobs_.extract(task)) job.mapped()->dropped = true;
}

void Session::cancel() {
    while (!jobs_.empty()) drop(jobs_.begin()->first);
    Q_EMIT activity_changed();
}

std::optional<Session::Activity> Session::activity() const {
    if (jobs_.empty()) return std::nullopt;
    const Job& job = *jobs_.begin()->second;
    return Activity{job.label, job.done};
}

}  // namespace graphlens::viewer
