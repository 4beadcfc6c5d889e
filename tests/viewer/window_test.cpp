#include <QtCore/qtestsupport_core.h>

#include <QClipboard>
#include <QComboBox>
#include <QDockWidget>
#include <QFileDialog>
#include <QLineEdit>
#include <QMimeData>
#include <QPlainTextEdit>

#include "core/model/stack_queries.hpp"
#include "tests/viewer/driver.hpp"

namespace graphlens::viewer {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST_F(Viewer, BadFileGivesAMessageAndLeavesWhatWasOpen) {
    open(kFreedInput);
    write_file(folder / "<b>bad.glens", "no trace");
    for (const char* name : {"<b>bad.glens", "missing.onnx", "."}) {
        open(folder / name);
        EXPECT_THAT(take_message(), HasSubstr(folder.path().string()));
        EXPECT_EQ(session().document().path.filename(), "input_rebound.py.glens");
        EXPECT_EQ(table("findings")->model()->rowCount(), 1);
    }
}

TEST_F(Viewer, OpeningIsCancelledOrSuperseded) {
    session().open(testing::source_file(kSplitModel));
    EXPECT_TRUE(session().activity());
    session().cancel();
    session().open(testing::source_file(kFreedInput));
    open(kDump);
    session().open(testing::source_file(kSplitModel));
    session().cancel();
    QTest::qWait(100);
    EXPECT_EQ(trace().origin, core::Trace::Origin::dot_dump);
    EXPECT_EQ(take_message(), "");
}

TEST_F(Viewer, OpensADroppedModelAndNeverMovesIt) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(
        QString::fromStdString(testing::source_file("sample_models/onnx/detector/model.onnx")))});
    QDragEnterEvent enter({50, 50}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton,
                          Qt::ShiftModifier);
    QDropEvent drop({50, 50}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(window.get(), &enter);
    QApplication::sendEvent(window.get(), &drop);
    settle();
    EXPECT_EQ(drop.dropAction(), Qt::CopyAction);
    EXPECT_THAT(text_of("summary"), AllOf(HasSubstr("has not run"), HasSubstr("NonZero")));
    EXPECT_FALSE(timeline()->isVisible());
    open(kSplitModel);
    EXPECT_TRUE(timeline()->isVisible());
}

TEST_F(Viewer, RemembersDocksThemeAndRecentFiles) {
    press({"Ctrl+O"});
    answer_file_dialog(testing::source_file(kFreedInput));
    find("source dock")->close();
    window->addDockWidget(Qt::LeftDockWidgetArea, find<QDockWidget>("findings dock"));
    press({"Ctrl+2"});
    const auto lightness = [&] { return graph()->grab().toImage().pixelColor(2, 2).lightness(); };
    EXPECT_GT(lightness(), 200);
    press({"Ctrl+T"});
    EXPECT_LT(lightness(), 50);
    EXPECT_GT(find("note")->palette().windowText().color().lightness(), 200);
    open(kDump);  // It sets docks aside, which is not the user's doing.

    restart();
    EXPECT_TRUE(settings.value("dark").toBool());
    click_link("welcome", "input_rebound");
    EXPECT_EQ(session().document().findings.size(), 1);
    EXPECT_TRUE(timeline()->isVisible());
    EXPECT_FALSE(find("source dock")->isVisible());
    EXPECT_EQ(window->dockWidgetArea(find<QDockWidget>("findings dock")), Qt::LeftDockWidgetArea);
}

TEST_F(Viewer, EveryFindingOfTheGalleryLeadsToItsLine) {
    size_t followed = 0;
    for (const auto& file :
         std::filesystem::recursive_directory_iterator(testing::source_file("sample_models/recordings"))) {
        if (file.path().extension() != ".glens" || file.file_size() > 100'000) continue;
        SCOPED_TRACE(file.path());
        open(file.path());
        ASSERT_EQ(take_message(), "");
        for (const core::Finding& finding : session().document().findings) {
            press({"F8"});
            const core::Finding& reached =
                session().document().findings[std::get<FindingAt>(selection().subject).index];
            EXPECT_THAT(text_of("details"), HasSubstr(reached.id));
            EXPECT_TRUE(!selection().item || is_shown(selection().item)) << finding.id;
            const core::FrameId frame = core::shown_frame(trace(), reached.evidence[0].call);
            if (!frame || trace().frames[frame].source_text.empty()) continue;
            EXPECT_THAT(current_row(table("source")),
                        StartsWith(std::to_string(trace().frames[frame].line) + "\t"));
            ++followed;
        }
    }
    EXPECT_GT(followed, 50);
}

TEST_F(Viewer, EverythingOnTheTimelineAndInTheGraphHasDetails) {
    for (const char* source : {kSplitModel, "sample_models/recordings/illegal_call/item_in_capture.py.glens",
                               "sample_models/recordings/update_failed/decode_loop.cu.glens"}) {
        open(source);
        std::map<Block::Kind, Subject> blocks;
        for (const Lane& lane : session().document().lanes.lanes) {
            for (const Track& track : lane.tracks) {
                for (const Block& block : track) blocks[block.kind] = subject_of(trace(), block);
            }
        }
        for (const auto& [kind, subject] : blocks) {
            session().select(subject);
            EXPECT_TRUE(selection().moment);
            EXPECT_THAT(text_of("details"), ::testing::ContainsRegex("[0-9] (n|µ|m)?s|History"));
        }
        for (uint32_t item = 0; item < hierarchy().root().index; ++item) {
            session().select(layout::ItemId{item});
            const QString title = label_of(session().document(), session().measures(), {item}).title;
            EXPECT_THAT(text_of("details"), HasSubstr(title.section("  ", 0, 0).toStdString()));
        }
    }
}

TEST_F(Viewer, CopiesAndExports) {
    open(kSplitModel);
    press({"Ctrl+3"});
    click_row(table("nodes"), 0);
    press({"Ctrl+C"});
    EXPECT_THAT(QApplication::clipboard()->text().toStdString(),
                HasSubstr("\t" + column(table("nodes"), "Median")[0] + "\t"));

    for (const char* name : {"nodes.csv", "nodes.png"}) {
        press({"Ctrl+E"});
        answer_file_dialog(folder / name);
    }
    const std::string csv = read_file(folder / "nodes.csv");
    EXPECT_THAT(csv, StartsWith("Graph,Node,Operator,Work,Count,Median,p99,Share\n"));
    EXPECT_EQ(std::ranges::count(csv, '\n'), trace().nodes.size() + 1);
    EXPECT_EQ(QImage(QString::fromStdString(folder / "nodes.png")).size(), find("nodes")->size());

    trigger("Export the source…");
    answer_file_dialog(folder / "graph.dot");
    EXPECT_EQ(
        read_file(folder / "graph.dot"),
        testing::run_graphlens({"export", testing::source_file(kSplitModel), "--format", "dot", "-o", "-"})
            .out);
}

TEST_F(Viewer, ExportNeverReplacesTheSourceOrTheBaseline) {
    const std::string dump = read_file(testing::source_file(kDump));
    for (const char* name : {"source.dot", "baseline.dot"}) write_file(folder / name, dump);
    open(folder / "source.dot");
    window->compare_with(folder / "baseline.dot");
    settle();
    for (const char* entry : {"Export the source…", "Export this view…"}) {
        for (const char* name : {"source.dot", "baseline.dot"}) {
            trigger(entry);
            window->findChild<QFileDialog*>()->setOption(QFileDialog::DontConfirmOverwrite);
            answer_file_dialog(folder / name);
            EXPECT_THAT(take_message(), HasSubstr("would be overwritten"));
            EXPECT_EQ(read_file(folder / name), dump);
        }
    }
}

class Recording : public Viewer {
protected:
    void SetUp() override {
        if (!std::filesystem::exists(install_prefix() / "lib/graphlens/libgraphlens_recorder.so"))
            GTEST_SKIP() << "the recorder is not built";
    }

    void start(const QString& command) {
        press({"Ctrl+R"});
        find<QLineEdit>("Command")->setText(command);
        find<QLineEdit>("Folder")->setText(QString::fromStdString(folder.path()));
        find<QLineEdit>("Trace")->setText("100%p.glens");
        click(find("start"), {5, 5});
    }
    std::string log() const {
        return find("record")->findChild<QPlainTextEdit*>()->toPlainText().toStdString();
    }
    bool opens() const {
        return QTest::qWaitFor([&] { return !session().document().path.empty(); }, 60'000);
    }
};

TEST_F(Recording, RunsACommandAndOpensItsTrace) {
    start("echo 'two  words'; exit 7");
    ASSERT_TRUE(opens());
    EXPECT_EQ(session().document().path, folder / "100%p.glens");
    EXPECT_EQ(trace().exit_status, 7);
    EXPECT_THAT(log(), AllOf(HasSubstr("two  words"), HasSubstr("status 7")));

    click(find("start"), {5, 5});
    EXPECT_THAT(log(), HasSubstr("exists"));
}

TEST_F(Recording, StopsAProgramAndKeepsItsTrace) {
    start("echo started; sleep 600");
    ASSERT_TRUE(QTest::qWaitFor([&] { return log().starts_with("started"); }, 60'000));
    click(find("start"), {5, 5});
    ASSERT_TRUE(opens());
    EXPECT_TRUE(trace().stopped_on_request);
}

TEST_F(Recording, ShowsWhyAModelDidNotRun) {
    write_file(folder / "my model.onnx", "no model");
    press({"Ctrl+R"});
    find("record")->findChild<QComboBox*>()->setCurrentIndex(1);
    find<QLineEdit>("Model")->setText("my model.onnx");
    find<QLineEdit>("Folder")->setText(QString::fromStdString(folder.path()));
    click(find("start"), {5, 5});
    ASSERT_TRUE(QTest::qWaitFor([&] { return log().ends_with("left no trace."); }, 60'000));
    EXPECT_THAT(log(), AllOf(HasSubstr("my model.onnx"), HasSubstr("status 2")));
}

testing::CommandResult view_without_display(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "-u",
                                         "QT_QPA_PLATFORM", install_prefix() / "bin/graphlens", "view"});
    return testing::run_command(arguments);
}

TEST(ViewCommand, ScreenshotNeedsNoDisplay) {
    const TemporaryFolder folder;
    const auto result = view_without_display({testing::source_file(kFreedInput), "--finding", "1", "--theme",
                                              "dark", "--screenshot", folder / "out.png"});
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.err, "");
    const QImage picture(QString::fromStdString(folder / "out.png"));
    ASSERT_EQ(picture.size(), QSize(1440, 900));
    EXPECT_LT(picture.pixelColor(20, 300).lightness(), 50);
}

TEST(ViewCommand, SaysWhyItCannot) {
    const auto no_display = view_without_display({testing::source_file(kDump)});
    EXPECT_EQ(no_display.status, 3);
    EXPECT_THAT(no_display.err, HasSubstr("--screenshot"));
    EXPECT_EQ(std::ranges::count(no_display.err, '\n'), 1);

    const TemporaryFolder folder;
    write_file(folder / "bad.glens", "no trace");
    write_file(folder / "out.png", "earlier");
    for (const auto& output : {folder / "out.png", folder / "bad.glens"})
        EXPECT_EQ(view_without_display({folder / "bad.glens", "--screenshot", output}).status, 2);
    EXPECT_EQ(view_without_display(
                  {testing::source_file(kDump), "--finding", "1", "--screenshot", folder / "out.png"})
                  .status,
              2);
    EXPECT_EQ(read_file(folder / "out.png"), "earlier");
    EXPECT_EQ(read_file(folder / "bad.glens"), "no trace");
}

}  // namespace
}  // namespace graphlens::viewer
