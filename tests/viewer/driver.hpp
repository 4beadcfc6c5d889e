#pragma once

#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>
#include <gmock/gmock.h>

#include <QApplication>
#include <QTextEdit>

#include "core/support/files.hpp"
#include "tests/support/environment.hpp"
#include "viewer/graph/graph_canvas.hpp"
#include "viewer/timeline/timeline_canvas.hpp"
#include "viewer/widgets/table.hpp"
#include "viewer/window/main_window.hpp"

namespace graphlens::viewer {

inline constexpr const char* kSplitModel = "sample_models/recordings/detector.glens";
inline constexpr const char* kFreedInput = "sample_models/recordings/freed_address/input_rebound.py.glens";
inline constexpr const char* kDump = "sample_models/dot/pytorch_resnet18_verbose.dot";

/// Works a real window, which has no display, as a user would.
class Viewer : public ::testing::Test {
protected:
    Viewer();

    /// Starts a new window, with the settings that the last one left.
    void restart();
    void open(const std::filesystem::path& source);
    void settle();

    template <class Widget = QWidget>
    Widget* find(const char* name) const {
        auto* widget = dynamic_cast<Widget*>(window->findChild<QWidget*>(name));
        if (widget == nullptr) throw std::runtime_error(std::string("no widget ") + name);
        return widget;
    }
    GraphCanvas* graph() const { return find<GraphCanvas>("graph canvas"); }
    TimelineCanvas* timeline() const { return find<TimelineCanvas>("timeline canvas"); }
    TableView* table(const char* view) const;
    std::string text_of(const char* page) const { return find<QTextEdit>(page)->toPlainText().toStdString(); }

    void click(QWidget* widget, QPointF at);
    void double_click(QWidget* widget, QPointF at);
    void drag(QWidget* widget, QPoint from, QPoint to);
    void click_row(TableView* rows, int row);
    void click_link(const char* page, const QString& text);
    void press(const QKeySequence& keys);

    /// Triggers the menu entry or button with this text.
    void trigger(const QString& text, const QWidget* within = nullptr);

    /// Types a name into the file dialog that is open, and accepts it.
    void answer_file_dialog(const std::filesystem::path& path);

    /// The text of the message box that is open, which it closes.
    std::string take_message();

    static std::vector<std::string> column(const TableView* rows, const QString& title);
    static std::string current_row(const TableView* rows) { return rows->selected_text().toStdString(); }

    Session& session() const { return window->session(); }
    const core::Trace& trace() const { return session().trace(); }
    const Selection& selection() const { return session().selection(); }
    const layout::Hierarchy& hierarchy() const { return session().document().hierarchy; }
    bool is_shown(layout::ItemId item) const { return graph()->scene()[item].shown_as == item; }

    TemporaryFolder folder;
    QSettings settings;
    std::unique_ptr<MainWindow> window;
};

}  // namespace graphlens::viewer
