#include "tests/viewer/driver.hpp"

#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>

#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {
namespace {

class Application : public ::testing::Environment {
public:
    void SetUp() override {
        home_.emplace();
        // File dialogs remember their state.
        for (const char* variable : {"XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"})
            qputenv(variable, home_->path().c_str());
        qputenv("QT_QPA_PLATFORM", "offscreen");
        application_.emplace(count_, &name_);
    }
    void TearDown() override { application_.reset(); }

private:
    int count_ = 1;
    std::string program_ = "viewer_test";
    char* name_ = program_.data();
    std::optional<TemporaryFolder> home_;
    std::optional<QApplication> application_;
};

const auto* const kApplication = ::testing::AddGlobalTestEnvironment(new Application);

}  // namespace

Viewer::Viewer() : settings(QString::fromStdString(folder / "settings.ini"), QSettings::IniFormat) {
    set_theme(false);
    restart();
}

void Viewer::restart() {
    if (window) window->close();
    window = std::make_unique<MainWindow>(&settings);
    window->resize(1440, 900);
    window->show();
    settle();
}

void Viewer::open(const std::filesystem::path& source) {
    session().open(source.is_absolute() ? source : testing::source_file(source));
    settle();
}

void Viewer::settle() {
    QApplication::processEvents();
    while (session().activity()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    QApplication::processEvents();
    QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

TableView* Viewer::table(const char* view) const {
    auto* inner = find(view)->findChild<QTableView*>();
    return inner != nullptr ? dynamic_cast<TableView*>(inner) : find<TableView>(view);
}

void Viewer::click(QWidget* widget, QPointF at) {
    ASSERT_TRUE(widget->isVisible() && widget->rect().contains(at.toPoint()));
    QTest::mouseClick(widget, Qt::LeftButton, {}, at.toPoint());
    settle();
}

void Viewer::double_click(QWidget* widget, QPointF at) {
    click(widget, at);
    QTest::mouseDClick(widget, Qt::LeftButton, {}, at.toPoint());
    settle();
}

void Viewer::drag(QWidget* widget, QPoint from, QPoint to) {
    QTest::mousePress(widget, Qt::LeftButton, {}, from);
    QMouseEvent move(QEvent::MouseMove, to, widget->mapToGlobal(to), Qt::NoButton, Qt::LeftButton, {});
    QApplication::sendEvent(widget, &move);
    QTest::mouseRelease(widget, Qt::LeftButton, {}, to);
    settle();
}

void Viewer::click_row(TableView* rows, int row) {
    rows->scrollTo(rows->model()->index(row, 0));
    click(rows->viewport(), rows->visualRect(rows->model()->index(row, 0)).center());
}

void Viewer::click_link(const char* page, const QString& text) {
    auto* view = find<QTextEdit>(page);
    QTextCursor cursor = view->document()->find(text);
    ASSERT_FALSE(cursor.isNull()) << text.toStdString();
    cursor.setPosition(cursor.selectionStart() + 2);
    view->setTextCursor(cursor);
    click(view->viewport(), view->cursorRect().center());
}

void Viewer::press(const QKeySequence& keys) {
    window->activateWindow();
    settle();
    QTest::keySequence(window.get(), keys);
    settle();
}

void Viewer::trigger(const QString& text, const QWidget* within) {
    const auto actions = (within != nullptr ? within : window.get())->findChildren<QAction*>();
    const auto action =
        std::ranges::find(actions, text, [](const QAction* each) { return each->text().remove('&'); });
    ASSERT_NE(action, actions.end()) << text.toStdString();
    (*action)->trigger();
    settle();
}

void Viewer::answer_file_dialog(const std::filesystem::path& path) {
    auto* dialog = window->findChild<QFileDialog*>();
    ASSERT_NE(dialog, nullptr);
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(QString::fromStdString(path));
    static_cast<QDialog*>(dialog)->accept();
    settle();
}

std::string Viewer::take_message() {
    auto* box = window->findChild<QMessageBox*>();
    if (box == nullptr) return {};
    EXPECT_EQ(box->textFormat(), Qt::PlainText);
    std::string text = box->text().toStdString();
    box->accept();
    settle();
    return text;
}

std::vector<std::string> Viewer::column(const TableView* rows, const QString& title) {
    const QAbstractItemModel* model = rows->model();
    std::vector<std::string> cells;
    for (int at = 0; at < model->columnCount(); ++at) {
        for (int row = 0; model->headerData(at, Qt::Horizontal) == title && row < model->rowCount(); ++row)
            cells.push_back(model->index(row, at).data().toString().toStdString());
    }
    return cells;
}

}  // namespace graphlens::viewer
