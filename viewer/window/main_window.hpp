#pragma once

#include <QMainWindow>
#include <QSettings>

#include "viewer/state/session.hpp"

class QStackedWidget;

namespace graphlens::viewer {

class CompareView;
class Page;

class MainWindow : public QMainWindow {
public:
    /// With no settings, it starts as it would the first time, and remembers nothing.
    explicit MainWindow(QSettings* settings = nullptr);
    MainWindow(const MainWindow&) = delete;
    MainWindow& operator=(const MainWindow&) = delete;
    ~MainWindow() override;

    Session& session() { return session_; }

    /// Brings a tab or a dock to the front, by its title in lower case.
    void show_view(const QString& name);
    void compare_with(const std::filesystem::path& baseline);
    void use_theme(bool dark);

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void add_views();
    void place_docks();
    void add_status_bar();
    void show_document();
    void show_followed();
    void write_welcome();
    void set_docks_aside(const QStringList& names);
    QDockWidget* dock(const QString& name) const;
    QStringList recent_files() const;

    /// The tab or dock that has the focus.
    QWidget* current_view() const;

    // In menus.cpp.
    void add_file_menu();
    void add_edit_menu();
    void add_view_menu();
    void add_help_menu();
    void choose_source();
    void choose_baseline();
    void record();
    void copy();

    Session session_;
    QSettings* settings_;
    QStackedWidget* centre_;
    Page* welcome_;
    QTabWidget* tabs_;
    CompareView* compare_ = nullptr;
    std::vector<QDockWidget*> docks_;
    bool docks_aside_ = false;  ///< Some are hidden only because the source has nothing for them.
    QByteArray arrangement_;    ///< The docks as they were until then. Empty for the default.
};

}  // namespace graphlens::viewer
