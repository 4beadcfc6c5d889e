#include <QApplication>
#include <QClipboard>
#include <QDialog>
#include <QLineEdit>
#include <QMenuBar>
#include <QPlainTextEdit>
#include <QVBoxLayout>

#include "viewer/widgets/page.hpp"
#include "viewer/widgets/table.hpp"
#include "viewer/widgets/theme.hpp"
#include "viewer/window/dialogs.hpp"
#include "viewer/window/exporting.hpp"
#include "viewer/window/main_window.hpp"
#include "viewer/window/record_dialog.hpp"

namespace graphlens::viewer {
namespace {

constexpr const char* kSources = "Traces, DOT dumps and models (*.glens *.dot *.gv *.onnx);;All files (*)";

QAction* add(QMenu* menu, const QString& text, const QKeySequence& keys, const std::function<void()>& act) {
    QAction* action = menu->addAction(text);
    action->setShortcut(keys);
    QObject::connect(action, &QAction::triggered, menu, act);
    return action;
}

void show_controls(QWidget* parent) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Mouse and keys");
    dialog->resize(560, 440);
    auto* page = new Page;
    (new QVBoxLayout(dialog))->addWidget(page);
    page->rewrite([page] {
        page->add_heading("Everywhere");
        page->add_facts({{"Click", {"select"}}, {"Double-click", {"go to it in every view"}}});
        page->add_heading("Graph");
        page->add_facts({{"Drag, wheel", {"pan"}},
                         {"Ctrl and wheel, + and -", {"zoom"}},
                         {"Double-click a group, Space", {"fold or unfold"}},
                         {"Arrow keys", {"go to a neighbour"}},
                         {"Home", {"show everything"}}});
        page->add_heading("Timeline");
        page->add_facts({{"Drag, A and D", {"pan"}},
                         {"Wheel, W and S", {"zoom"}},
                         {"Drag on the ruler or the launches", {"limit the tables to a range"}},
                         {"Home", {"show the range, or all captures and launches"}}});
    });
    dialog->show();
}

}  // namespace

void MainWindow::choose_source() {
    choose_file(this, "Open", session_.document().path.parent_path(), kSources,
                [this](const auto& path) { session_.open(path); });
}

void MainWindow::choose_baseline() {
    choose_file(this, "Compare with a baseline", session_.document().path.parent_path(), kSources,
                [this](const auto& path) { compare_with(path); });
}

void MainWindow::record() {
    auto* dialog = new RecordDialog(this, settings_, [this](const auto& path) { session_.open(path); });
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->show();
}

void MainWindow::add_file_menu() {
    QMenu* menu = menuBar()->addMenu("&File");
    add(menu, "&Open…", QKeySequence::Open, [this] { choose_source(); });
    QMenu* recent = menu->addMenu("Open &recent");
    connect(menu, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        for (const QString& file : recent_files())
            add(recent, QString(file).replace('&', "&&"), {},
                [this, file] { session_.open(file.toStdString()); });
        recent->setEnabled(!recent->isEmpty());
    });
    add(menu, "Re&cord…", {"Ctrl+R"}, [this] { record(); });
    for (QAction* action :
         {add(menu, "Re&load", {"F5"}, [this] { session_.open(session_.document().path); }),
          add(menu, "Compare with a &baseline…", {"Ctrl+D"}, [this] { choose_baseline(); }),
          menu->addSeparator(),
          add(menu, "&Export this view…", {"Ctrl+E"}, [this] { export_view(session_, current_view()); }),
          add(menu, "Export the &source…", {"Ctrl+Shift+E"}, [this] { export_source(session_, this); })}) {
        action->setEnabled(false);
        connect(&session_, &Session::opened, action, [action] { action->setEnabled(true); });
    }
    menu->addSeparator();
    add(menu, "&Quit", {"Ctrl+Q"}, [this] { close(); });
}

void MainWindow::copy() {
    if (const auto* table = dynamic_cast<TableView*>(focusWidget())) {
        QApplication::clipboard()->setText(table->selected_text());
    } else if (auto* page = qobject_cast<QTextEdit*>(focusWidget());
               page != nullptr && page->textCursor().hasSelection()) {
        page->copy();
    } else if (auto* text = qobject_cast<QPlainTextEdit*>(focusWidget())) {
        text->copy();
    } else {
        QApplication::clipboard()->setText(
            findChild<QTextEdit*>("details")->toPlainText().remove(QChar::ObjectReplacementCharacter));
    }
}

void MainWindow::add_edit_menu() {
    QMenu* menu = menuBar()->addMenu("&Edit");
    add(menu, "&Copy", QKeySequence::Copy, [this] { copy(); });
    add(menu, "Copy this view as a &picture", {"Ctrl+Shift+C"},
        [this] { QApplication::clipboard()->setPixmap(current_view()->grab()); });
    add(menu, "&Find", QKeySequence::Find, [this] {
        if (tabs_->currentWidget()->findChild<QLineEdit*>("search") == nullptr) show_view("graph");
        auto* field = tabs_->currentWidget()->findChild<QLineEdit*>("search");
        field->setFocus();
        field->selectAll();
    });
    menu->addSeparator();
    add(menu, "&Next finding", {"F8"}, [this] {
        const auto* current = std::get_if<FindingAt>(&session_.selection().subject);
        const size_t count = session_.document().findings.size();
        if (count > 0) session_.follow(FindingAt{current != nullptr ? (current->index + 1) % count : 0});
    });
    add(menu, "&Back", {"Alt+Left"}, [this] { session_.step(-1); });
    add(menu, "For&ward", {"Alt+Right"}, [this] { session_.step(1); });
    add(menu, "Cancel, or clear the &range", {"Esc"}, [this] {
        if (session_.activity()) {
            session_.cancel();
        } else if (session_.measures().range) {
            session_.set_range(std::nullopt);
        }
    });
}

void MainWindow::add_view_menu() {
    QMenu* menu = menuBar()->addMenu("&View");
    int number = 0;
    for (const QString title :
         {"Summary", "Graph", "Nodes", "Addresses", "Compare", "Timeline", "Findings", "Details", "Source"})
        add(menu, title, QString("Ctrl+%1").arg(++number), [this, title] { show_view(title.toLower()); });
    menu->addSeparator();
    add(menu, "&Reset the docks", {}, [this] { place_docks(); });
    QAction* dark = add(menu, "Dar&k theme", {"Ctrl+T"}, [this] {
        use_theme(!theme().dark);
        if (settings_ != nullptr) settings_->setValue("dark", theme().dark);
    });
    dark->setCheckable(true);
    connect(menu, &QMenu::aboutToShow, dark, [dark] { dark->setChecked(theme().dark); });
}

void MainWindow::add_help_menu() {
    QMenu* menu = menuBar()->addMenu("&Help");
    add(menu, "&Mouse and keys", {"F1"}, [this] { show_controls(this); });
    add(menu, "&About", {}, [this] {
        show_message(this,
                     "graphlens " GRAPHLENS_VERSION ", on Qt " QT_VERSION_STR
                     "\nDebugs and profiles CUDA Graph capture.",
                     false);
    });
}

}  // namespace graphlens::viewer
