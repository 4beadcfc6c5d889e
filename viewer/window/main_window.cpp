#include "viewer/window/main_window.hpp"

#include <QApplication>
#include <QDockWidget>
#include <QDropEvent>
#include <QLabel>
#include <QMimeData>
#include <QProgressBar>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTimer>
#include <QToolButton>

#include "viewer/graph/graph_view.hpp"
#include "viewer/panels/compare.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/timeline/timeline_view.hpp"
#include "viewer/widgets/page.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"
#include "viewer/window/dialogs.hpp"

namespace graphlens::viewer {
namespace {

constexpr int kMostRecentFiles = 10;

QString dropped_file(const QDropEvent* event) {
    const QList<QUrl> urls = event->mimeData()->urls();
    return urls.size() == 1 ? urls[0].toLocalFile() : QString();
}

}  // namespace

MainWindow::MainWindow(QSettings* settings)
    : settings_(settings), centre_(new QStackedWidget), welcome_(new Page), tabs_(new QTabWidget) {
    setWindowTitle("graphlens");
    setAcceptDrops(true);
    resize(1440, 900);
    welcome_->setObjectName("welcome");
    centre_->addWidget(welcome_);
    centre_->addWidget(tabs_);
    setCentralWidget(centre_);
    add_views();
    place_docks();
    add_file_menu();
    add_edit_menu();
    add_view_menu();
    add_help_menu();
    add_status_bar();
    if (settings_ != nullptr) {
        restoreGeometry(settings_->value("geometry").toByteArray());
        arrangement_ = settings_->value("docks").toByteArray();
    }
    docks_aside_ = true;
    for (QDockWidget* each : docks_) each->hide();
    write_welcome();
    connect(&session_, &Session::restyled, this, &MainWindow::write_welcome);
    connect(&session_, &Session::opened, this, &MainWindow::show_document);
    connect(&session_, &Session::selected, this, &MainWindow::show_followed);
    connect(&session_, &Session::failed, this,
            [this](const QString& message) { show_message(this, message); });
}

// The views refer to the session, which would otherwise go first.
MainWindow::~MainWindow() {
    qDeleteAll(docks_);
    delete centre_;
}

void MainWindow::add_views() {
    compare_ = new CompareView(session_, [this] { choose_baseline(); });
    tabs_->setDocumentMode(true);
    using View = std::pair<QString, QWidget*>;
    for (const auto& [title, view] :
         {View{"Summary", make_summary(session_)}, View{"Graph", new GraphView(session_)},
          View{"Nodes", make_nodes(session_)}, View{"Addresses", make_addresses(session_)},
          View{"Compare", compare_}}) {
        view->setObjectName(title.toLower());
        tabs_->addTab(view, title);
    }
    for (const auto& [title, view] :
         {View{"Findings", make_findings(session_)}, View{"Details", make_details(session_)},
          View{"Timeline", new TimelineView(session_)}, View{"Source", make_source(session_)}}) {
        view->setObjectName(title.toLower());
        QDockWidget* added = docks_.emplace_back(new QDockWidget(title, this));
        added->setObjectName(title.toLower() + " dock");
        added->setWidget(view);
    }
}

QDockWidget* MainWindow::dock(const QString& name) const { return findChild<QDockWidget*>(name + " dock"); }

void MainWindow::place_docks() {
    docks_aside_ = false;
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    for (QDockWidget* each : docks_) {
        each->setFloating(false);
        addDockWidget(each == dock("timeline") ? Qt::BottomDockWidgetArea : Qt::RightDockWidgetArea, each);
        each->show();
    }
    resizeDocks({dock("details")}, {410}, Qt::Horizontal);
    resizeDocks({dock("findings"), dock("details"), dock("source"), dock("timeline")}, {100, 520, 240, 280},
                Qt::Vertical);
}

void MainWindow::set_docks_aside(const QStringList& names) {
    if (!docks_aside_) {
        arrangement_ = saveState();
    } else if (!restoreState(arrangement_)) {
        place_docks();
    }
    docks_aside_ = !names.empty();
    for (const QString& name : names) dock(name)->hide();
}

void MainWindow::add_status_bar() {
    const auto add_label = [this](const char* name) {
        auto* label = new QLabel;
        label->setObjectName(name);
        label->setTextFormat(Qt::PlainText);
        statusBar()->addPermanentWidget(label);
        return label;
    };
    const auto add_button = [this](const char* text, const std::function<void()>& act) {
        auto* button = new QToolButton;
        button->setObjectName(text);
        button->setText(text);
        connect(button, &QToolButton::clicked, this, act);
        statusBar()->addPermanentWidget(button);
        button->hide();
        statusBar()->setMinimumHeight(button->sizeHint().height() + 5);
        return button;
    };
    connect(&session_, &Session::saved, this,
            [this](const QString& path) { statusBar()->showMessage("Wrote " + path, 8000); });
    QLabel* range = add_label("range");
    QToolButton* clear = add_button("Clear range", [this] { session_.set_range(std::nullopt); });
    connect(&session_, &Session::measured, this, [this, range, clear] {
        const std::optional<Span> span = session_.measures().range;
        range->setText(span ? "Limited to " + duration_text(span->length()) + ", from " +
                                  duration_text(span->start)
                            : "");
        clear->setVisible(span.has_value());
    });

    QLabel* label = add_label("activity");
    auto* progress = new QProgressBar;
    progress->setFixedWidth(160);
    progress->setTextVisible(false);
    statusBar()->addPermanentWidget(progress);
    progress->hide();
    QToolButton* cancel = add_button("Cancel", [this] { session_.cancel(); });
    // Work that ends before the first tick never shows, so nothing flickers.
    auto* timer = new QTimer(this);
    const auto show_activity = [=, this] {
        const auto activity = session_.activity();
        label->setText(activity ? activity->label : "");
        progress->setVisible(activity.has_value());
        cancel->setVisible(activity.has_value());
        progress->setMaximum(activity && activity->done == 0 ? 0 : 100);
        progress->setValue(activity ? qRound(activity->done * 100) : 0);
        if (!activity) timer->stop();
    };
    connect(timer, &QTimer::timeout, this, show_activity);
    connect(&session_, &Session::activity_changed, timer,
            [=, this] { session_.activity() ? timer->start(100) : show_activity(); });
}

QStringList MainWindow::recent_files() const {
    return settings_ != nullptr ? settings_->value("recent").toStringList() : QStringList();
}

void MainWindow::write_welcome() {
    using Style = Page::Style;
    welcome_->document()->setDocumentMargin(48);
    welcome_->rewrite([this] {
        welcome_->add({{"graphlens", Style::large}});
        welcome_->add({{"See why a CUDA Graph capture broke, why a replay is wrong, and where the time goes.",
                        Style::faint}});
        welcome_->add_heading("Start");
        welcome_->add(
            {{.text = "Open…", .link = [this] { choose_source(); }},
             {"  a trace, a DOT dump of the driver's or an ONNX model. You can also drop one here."}});
        welcome_->add({{.text = "Record…", .link = [this] { record(); }},
                       {"  a command or a model, on this machine's GPU."}});
        if (!recent_files().empty()) welcome_->add_heading("Recent");
        for (const QString& file : recent_files())
            welcome_->add({{.text = file, .link = [this, file] { session_.open(file.toStdString()); }}});
    });
}

void MainWindow::show_document() {
    const std::filesystem::path& path = session_.document().path;
    setWindowTitle(shown(path.filename().string()).replace("[*]", "[*][*]") + " – graphlens");
    centre_->setCurrentWidget(tabs_);
    const bool recorded = session_.trace().origin == core::Trace::Origin::recording;
    set_docks_aside(recorded ? QStringList() : QStringList{"findings", "timeline", "source"});
    if (settings_ == nullptr) return;
    QStringList recent = recent_files();
    recent.prepend(QString::fromStdString(path.lexically_normal()));
    recent.removeDuplicates();
    settings_->setValue("recent", recent.mid(0, kMostRecentFiles));
}

void MainWindow::show_followed() {
    const Selection& selection = session_.selection();
    if (!selection.followed) return;
    const Subject& subject = selection.subject;
    if (std::holds_alternative<core::BufferId>(subject)) {
        tabs_->setCurrentWidget(findChild<QWidget*>("addresses"));
    } else if (selection.item && !selection.launch && !std::holds_alternative<core::WorkId>(subject) &&
               !std::holds_alternative<RangeAt>(subject)) {
        tabs_->setCurrentWidget(findChild<QWidget*>("graph"));
    }
    if (!std::holds_alternative<FindingAt>(subject)) return;
    for (QDockWidget* each : {dock("timeline"), dock("source"), dock("details")}) {
        each->show();
        each->raise();
    }
}

void MainWindow::show_view(const QString& name) {
    if (QDockWidget* docked = dock(name)) {
        docked->show();
        docked->raise();
        docked->widget()->setFocus();
    } else if (auto* tab = findChild<QWidget*>(name)) {
        tabs_->setCurrentWidget(tab);
        tab->setFocus();
    }
}

QWidget* MainWindow::current_view() const {
    for (QDockWidget* each : docks_) {
        if (each->isAncestorOf(focusWidget())) return each->widget();
    }
    return centre_->currentWidget() == tabs_ ? tabs_->currentWidget() : welcome_;
}

void MainWindow::compare_with(const std::filesystem::path& baseline) {
    compare_->open_baseline(baseline);
    show_view("compare");
}

void MainWindow::use_theme(bool dark) {
    set_theme(dark);
    Q_EMIT session_.restyled();
}

void MainWindow::closeEvent(QCloseEvent*) {
    if (settings_ == nullptr) return;
    settings_->setValue("geometry", saveGeometry());
    settings_->setValue("docks", docks_aside_ ? arrangement_ : saveState());
    settings_->sync();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (dropped_file(event).isEmpty()) return;
    // A file manager deletes what it thinks was moved.
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
    session_.open(dropped_file(event).toStdString());
}

}  // namespace graphlens::viewer
