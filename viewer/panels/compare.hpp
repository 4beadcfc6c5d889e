#pragma once

#include <QWidget>

#include "core/diff/diff.hpp"
#include "viewer/state/session.hpp"

class QComboBox;
class QLabel;

namespace graphlens::viewer {

class TableView;

/// Compares two graphs of the open source, or the open source with a baseline.
class CompareView : public QWidget {
public:
    CompareView(Session& session, const std::function<void()>& choose_baseline);

    void open_baseline(const std::filesystem::path& path);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Baseline {
        std::filesystem::path path;
        core::Trace trace;
        core::Diff diff;
    };

    const core::Trace& before() const { return baseline_ ? baseline_->trace : session_.trace(); }
    void set_columns();
    void start(std::shared_ptr<const Baseline> baseline);
    void choose_pair(size_t index);
    void compare_chosen();
    void show_diff(core::GraphDiff diff);
    void fill();

    Session& session_;
    std::shared_ptr<const Baseline> baseline_;
    std::filesystem::path closed_;  ///< The source before this one. A reload keeps its baseline.
    core::GraphDiff diff_;
    QComboBox* before_;
    QComboBox* after_;
    QAction* drop_baseline_;
    QAction* show_all_;
    QLabel* note_;
    TableView* graphs_;
    TableView* nodes_;
};

}  // namespace graphlens::viewer
