#pragma once

#include <QObject>
#include <QThreadPool>
#include <functional>
#include <map>
#include <memory>

#include "viewer/state/document.hpp"

namespace graphlens::viewer {

/// What all views share: the open document, the stretch of time that is measured, and the selection.
class Session : public QObject {
    Q_OBJECT

public:
    enum class Task : uint8_t { open, measure, layout, dot_text, compare, save };

    /// It runs on another thread, and returns what is left to do on this one.
    using Work = std::function<std::function<void()>(const Progress&)>;

    Session();
    ~Session() override;

    /// Until a file is open, it is an empty one.
    const Document& document() const { return *document_; }
    std::shared_ptr<const Document> shared_document() const { return document_; }
    const core::Trace& trace() const { return document_->trace; }
    const Measures& measures() const { return *measures_; }
    const Selection& selection() const { return selection_; }

    /// The file that the document is compared with, if any.
    const std::filesystem::path& baseline_path() const { return baseline_path_; }
    void set_baseline_path(std::filesystem::path path) { baseline_path_ = std::move(path); }

    /// What is open stays so if the file cannot be read.
    void open(const std::filesystem::path& path);

    /// Limits all times to a stretch of the run.
    void set_range(std::optional<Span> range);

    void select(const Subject& subject, const void* origin = nullptr);

    /// Selects, and has each view zoom in on the subject.
    void follow(const Subject& subject);

    /// Shows another frame of the selected call's stack.
    void select_frame(core::StackId frame);

    /// Through earlier selections: -1 is back, and 1 is forward.
    void step(int direction);

    /// Supersedes the task's earlier work, whose result is dropped.
    void run(Task task, const QString& label, Work work);
    void cancel();
    bool is_running(Task task) const { return jobs_.contains(task); }

    struct Activity {
        QString label;
        double done = 0;
    };
    std::optional<Activity> activity() const;

Q_SIGNALS:
    /// Views let go of the document, while it can still be read.
    void closing();
    /// It is followed by `measured` and `selected`.
    void opened();
    void measured();
    void selected();
    void frame_selected();
    void restyled();
    void failed(const QString& message);
    void saved(const QString& path);
    void activity_changed();

private:
    struct Job;
    void drop(Task task);
    void remember(Selection selection);

    std::shared_ptr<const Document> document_;
    std::shared_ptr<const Measures> measures_;
    std::filesystem::path baseline_path_;
    Selection selection_;
    std::vector<Subject> history_;
    size_t history_position_ = 0;
    std::map<Task, std::shared_ptr<Job>> jobs_;
    QThreadPool threads_;
};

}  // namespace graphlens::viewer
