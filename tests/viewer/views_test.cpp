#include <fmt/core.h>

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QToolTip>

#include "core/format/records.hpp"
#include "core/format/trace_file.hpp"
#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "core/support/text.hpp"
#include "exporters/wording.hpp"
#include "tests/viewer/driver.hpp"

namespace graphlens::viewer {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

size_t lane_named(const Document& document, std::string_view name) {
    const auto& lanes = document.lanes.lanes;
    return std::ranges::find(lanes, name, &Lane::name) - lanes.begin();
}

TEST_F(Viewer, SummaryOfASplitModelComesFirst) {
    open(kSplitModel);
    EXPECT_TRUE(find("summary")->isVisible());
    const std::string text = text_of("summary");
    EXPECT_THAT(text, AllOf(HasSubstr("No findings"), HasSubstr("Costliest boundaries"),
                            HasSubstr("Costliest nodes"), HasSubstr("Longest idle gaps"),
                            HasSubstr(exporters::percent(*session().measures().gpu.share_in_graphs()))));
    for (const core::Segment& segment : trace().segments)
        EXPECT_THAT(text, AllOf(HasSubstr(segment.name), HasSubstr(segment.reason)));

    click_link("summary", "segment 2");
    EXPECT_TRUE(graph()->isVisible());
    EXPECT_THAT(text_of("details"),
                AllOf(HasSubstr("NonZero"), HasSubstr("Boundary"), HasSubstr("Relaunch")));
}

TEST_F(Viewer, GraphTableAndDetailsShareOneSelection) {
    open(kSplitModel);
    press({"Ctrl+2"});
    const core::NodeId convolution = trace().graphs[trace().segments[{0}].graphs[0]].nodes[1];
    const std::string name = core::operator_name(trace(), trace().nodes[convolution].origin);
    click(graph(), graph()->rect_of(hierarchy().of_node[convolution.index]).center());
    EXPECT_EQ(selection().node, convolution);
    EXPECT_THAT(current_row(table("nodes")), HasSubstr(name));
    EXPECT_THAT(text_of("details"),
                AllOf(HasSubstr(name), HasSubstr("p99"), HasSubstr("Launch sizes"), HasSubstr("Stack")));

    QTest::keyClick(graph(), Qt::Key_Down);
    EXPECT_EQ(trace().nodes[selection().node].index, 2);
    press({"Alt+Left"});
    EXPECT_EQ(selection().node, convolution);

    press({"Ctrl+3"});
    click_row(table("nodes"), 0);
    const auto& times = session().measures().timing.nodes;
    EXPECT_EQ(times[selection().node.index].total, std::ranges::max(times, {}, &core::Times::total).total);
    EXPECT_EQ(selection().item, hierarchy().of_node[selection().node.index]);
}

TEST_F(Viewer, DoubleClickOnAFindingReachesNodeMomentLineAndBuffer) {
    open(kFreedInput);
    const core::Finding& finding = session().document().findings.at(0);
    TableView* findings = table("findings");
    const double whole_length = timeline()->scale().length;
    double_click(findings->viewport(), findings->visualRect(findings->model()->index(0, 0)).center());

    EXPECT_TRUE(graph()->isVisible());
    EXPECT_EQ(selection().node, finding.nodes[0]);
    EXPECT_TRUE(graph()->rect().contains(graph()->rect_of(selection().item).toRect()));
    const TimeScale scale = timeline()->scale();
    EXPECT_LT(scale.length, whole_length);
    EXPECT_NEAR(scale.x_of(finding.evidence[0].call.start), scale.left + scale.width / 2, 2);
    EXPECT_THAT(current_row(table("source")), HasSubstr("self.x = batch.cuda()"));
    EXPECT_THAT(text_of("details"), HasSubstr(finding.fix));
    EXPECT_THAT(current_row(table("addresses")),
                HasSubstr(fmt::format("{:#x}", trace().buffers[finding.buffers[0]].address)));

    click_link("details", QString::fromStdString(core::place_of(trace(), finding.evidence.back().call)));
    EXPECT_THAT(current_row(table("source")), HasSubstr("replay()"));

    press({"Ctrl+4"});
    click_row(table("addresses"), 0);
    EXPECT_THAT(text_of("details"), AllOf(HasSubstr("allocated here"), HasSubstr("freed here"),
                                          HasSubstr("still held its address")));
    EXPECT_THAT(selection().related, Contains(finding.nodes[0]));
}

TEST_F(Viewer, FailedCaptureEndsInTheCallThatBrokeIt) {
    open("sample_models/recordings/illegal_call/item_in_capture.py.glens");
    press({"F8"});
    const layout::Item& fault = hierarchy().items[selection().item];
    ASSERT_EQ(fault.kind, layout::Item::Kind::fault);
    EXPECT_GT(graph()->rect_of(selection().item).top(),
              graph()->rect_of(hierarchy().of_node.back()).bottom());
    EXPECT_THAT(current_row(table("source")), HasSubstr(".item()"));
}

TEST_F(Viewer, SourceLineSelectsTheNodesThatItCaptured) {
    open("sample_models/recordings/illegal_call/item_in_capture.py.glens");
    const core::Frame& frame = trace().frames[core::shown_frame(trace(), trace().nodes[{0}].origin)];
    const std::vector<std::string> numbers = column(table("source"), "Line");
    click_row(table("source"),
              static_cast<int>(std::ranges::find(numbers, std::to_string(frame.line)) - numbers.begin()));
    EXPECT_THAT(selection().related,
                AllOf(Contains(core::NodeId{0}), ::testing::SizeIs(::testing::Lt(trace().nodes.size()))));
}

TEST_F(Viewer, NodesSortAndFilter) {
    const QAbstractItemModelTester tester(table("nodes")->model(),
                                          QAbstractItemModelTester::FailureReportingMode::Fatal);
    open(kSplitModel);
    press({"Ctrl+3"});
    TableView* nodes = table("nodes");
    EXPECT_EQ(nodes->model()->rowCount(), trace().nodes.size());
    click(nodes->horizontalHeader()->viewport(), QPoint(nodes->columnViewportPosition(2) + 20, 5));
    EXPECT_TRUE(std::ranges::is_sorted(column(nodes, "Operator")));

    press({"Ctrl+F"});
    QTest::keyClicks(QApplication::focusWidget(), "(conv)");
    EXPECT_THAT(column(nodes, "Operator"), AllOf(Not(IsEmpty()), Each(HasSubstr("(Conv)"))));

    find("nodes")->findChild<QLineEdit*>()->setText("NonMax");
    find("nodes")->findChild<QComboBox*>()->setCurrentIndex(1);
    EXPECT_THAT(column(nodes, "Segment"), Contains("segment 4"));
}

TEST_F(Viewer, WorkThatIsNamedByItsLineLeadsToItsNodes) {
    open("sample_models/recordings/correct/training_step.py.glens");
    press({"Ctrl+3"});
    find("nodes")->findChild<QLineEdit*>()->setText("training_step.py:");
    find("nodes")->findChild<QComboBox*>()->setCurrentIndex(1);
    const std::vector<std::string> segments = column(table("nodes"), "Segment");
    const auto row = std::ranges::find(segments, "graph 1");
    ASSERT_NE(row, segments.end());
    click_row(table("nodes"), static_cast<int>(row - segments.begin()));
    EXPECT_THAT(selection().related, Not(IsEmpty()));
}

TEST_F(Viewer, RangeOnTheRulerLimitsTheTables) {
    open(kSplitModel);
    const auto traced = std::ranges::find_if(trace().launches, [&](const core::Launch& launch) {
        return launch.nodes_timed && launch.segment == core::SegmentId{0};
    });
    ASSERT_NE(traced, trace().launches.end());
    timeline()->show_span({traced->gpu.start, traced->gpu.end});
    const TimeScale scale = timeline()->scale();
    drag(timeline()->viewport(), {qRound(scale.x_of(traced->gpu.start)) - 4, 8},
         {qRound(scale.x_of(traced->gpu.end)) + 4, 8});
    EXPECT_THAT(column(table("nodes"), "Count"),
                AllOf(::testing::SizeIs(trace().graphs[traced->graph].nodes.size()), Each("1")));
    EXPECT_TRUE(find("Clear range")->isVisible());

    const double range = static_cast<double>(session().measures().range.value_or(Span()).length());
    trigger("Whole run");
    QTest::keyClick(timeline(), Qt::Key_Home);
    EXPECT_NEAR(timeline()->scale().length, range, range / 5);

    press({"Esc"});
    EXPECT_EQ(table("nodes")->model()->rowCount(), trace().nodes.size());
}

TEST_F(Viewer, StripLeadsToALaunchAndTheLaunchToItsNodes) {
    open(kSplitModel);
    click(find("launch strip"), {1, 10});
    ASSERT_EQ(selection().launch, core::LaunchId{0});
    EXPECT_THAT(text_of("details"), HasSubstr("Launch 1"));

    const size_t lane = lane_named(session().document(), "nodes");
    const Track& launches = session().document().lanes.lanes.at(lane - 1).tracks[0];
    const auto launch = std::ranges::find_if(launches, [&](const Block& block) {
        return block.kind == Block::Kind::launch && trace().launches[{block.row}].nodes_timed;
    });
    ASSERT_NE(launch, launches.end());
    timeline()->show_span({launch->start, launch->end});
    const Block node = session().document().lanes.node_tracks(trace(), {launch->row}, 6)[0][0];
    click(timeline()->viewport(),
          {timeline()->scale().x_of((node.start + node.end) / 2), 1.0 * timeline()->y_of(lane)});
    EXPECT_EQ(selection().node, trace().timings.node[node.row]);
    EXPECT_THAT(text_of("details"), HasSubstr("This run"));
}

void copy_without_timings(const std::filesystem::path& from, const std::filesystem::path& to) {
    format::TraceReader reader(from);
    format::TraceWriter writer(to);
    writer.publish();
    for (format::Chunk chunk; reader.next(chunk);) {
        std::string kept;
        for (std::string_view rest = chunk.records; !rest.empty();) {
            const std::string_view record = format::take_record(rest);
            if (format::verified_record(record)->event_type() != format::Event::Timings) kept += record;
        }
        writer.append(chunk.process, kept);
    }
}

TEST_F(Viewer, TraceWithNoGpuTimesShowsItsCalls) {
    copy_without_timings(testing::source_file(kSplitModel), folder / "untimed.glens");
    open(folder / "untimed.glens");
    EXPECT_THAT(text_of("summary"),
                AllOf(HasSubstr("of GPU operations"), HasSubstr("No launch had its nodes timed")));
    EXPECT_THAT(column(table("nodes"), "Median"), IsEmpty());
    EXPECT_EQ(column(table("nodes"), "Work").size(), trace().nodes.size());

    click(find("launch strip"), {1, 10});
    session().select({});
    const auto& lanes = session().document().lanes.lanes;
    const auto calls = std::ranges::find_if(lanes, [&](const Lane& lane) {
        return std::ranges::count(lane.tracks[0], trace().launches[{0}].call.start, &Block::start) > 0;
    });
    click(timeline()->viewport(), QPoint(timeline()->width() / 2, timeline()->y_of(calls - lanes.begin())));
    EXPECT_THAT(text_of("details"), AllOf(HasSubstr("Launch 1"), HasSubstr("not timed")));
}

TEST_F(Viewer, LoopTakesTheTimeOfAllItsPasses) {
    open("sample_models/recordings/runtime/loop_decoder.glens");
    const core::Timing& timing = session().measures().timing;
    const core::BodyTimes loop = std::ranges::max(timing.bodies, {}, &core::BodyTimes::passes_per_launch);
    ASSERT_GT(loop.passes_per_launch, 2);
    EXPECT_THAT(text_of("summary"), AllOf(HasSubstr(exporters::body_name(trace(), loop.body)),
                                          HasSubstr(graphlens::duration_text(loop.pass.median))));
    const core::Time first_node = timing.of(trace().graphs[loop.body].nodes[0]).median;
    const core::Time whole = session().measures().item_times[hierarchy().of_graph[loop.body.index].index];
    EXPECT_GT(whole, loop.passes_per_launch * static_cast<double>(first_node));
    EXPECT_LT(whole, timing.traced_graphs[core::top_graph(trace(), loop.body).index].median);
}

TEST_F(Viewer, CrashIsNeverShownAsNoFindings) {
    open("sample_models/recordings/host_crash/session_of_main_thread.cpp.glens");
    EXPECT_THAT(text_of("summary"), AllOf(HasSubstr("SIGSEGV"), Not(HasSubstr("No findings"))));
    click_link("summary", "session_of_main_thread.cpp:");
    EXPECT_THAT(current_row(table("source")), Not(IsEmpty()));
}

TEST_F(Viewer, BodiesFoldAndUnfold) {
    open("sample_models/dot/node_kinds_verbose.dot");
    press({"Ctrl+2"});
    const auto owner =
        std::ranges::find_if(trace().nodes, [](const core::Node& node) { return !node.bodies.empty(); });
    const layout::ItemId inner = hierarchy().of_node[trace().graphs[owner->bodies[0]].nodes[0].index];
    const layout::ItemId outer = hierarchy().items[inner].parent;
    ASSERT_TRUE(is_shown(inner));
    const QPointF corner = graph()->rect_of(outer).topLeft();
    double_click(graph(), corner + QPointF(100, 8));
    EXPECT_FALSE(is_shown(inner));
    EXPECT_EQ(graph()->rect_of(outer).topLeft().toPoint(), corner.toPoint());
    click(graph(), corner + QPointF(10, 10));
    EXPECT_TRUE(is_shown(inner));
}

TEST_F(Viewer, SearchUnfoldsWhatItFinds) {
    open(kDump);
    trigger("Fold all");
    press({"Ctrl+F"});
    const auto hidden =
        std::ranges::find_if(hierarchy().of_node, [&](layout::ItemId item) { return !is_shown(item); });
    ASSERT_NE(hidden, hierarchy().of_node.end());
    const core::Node& node = trace().nodes[hierarchy().items[*hidden].node];
    QTest::keyClicks(QApplication::focusWidget(),
                     QString::fromStdString(core::describe(trace(), trace().operations[node.operation])));
    for (size_t i = 0; i < trace().nodes.size() && selection().item != *hidden; ++i) {
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
        settle();
    }
    EXPECT_TRUE(is_shown(*hidden));
    EXPECT_TRUE(graph()->rect().contains(graph()->rect_of(*hidden).center().toPoint()));
}

TEST_F(Viewer, GraphPansZoomsAndShowsItsText) {
    open(kDump);
    press({"Ctrl+2"});
    const layout::ItemId first = hierarchy().of_node[0];
    const QRectF before = graph()->rect_of(first);
    drag(graph(), {50, 300}, {80, 200});
    EXPECT_EQ(graph()->rect_of(first).toRect(), before.translated(30, -100).toRect());
    trigger("+");
    EXPECT_NEAR(graph()->rect_of(first).width(), before.width() * 1.25, 0.01);
    click(graph(), graph()->rect().bottomRight() - QPoint(30, 12));  // The minimap's end.
    EXPECT_TRUE(graph()->rect_of(hierarchy().of_node.back()).intersects(graph()->rect()));
    QTest::keyClick(graph(), Qt::Key_Home);
    EXPECT_TRUE(QRectF(graph()->rect()).contains(graph()->rect_of(hierarchy().of_segment[0])));

    trigger("DOT text");
    EXPECT_EQ(find<QPlainTextEdit>("dot text")->toPlainText().toStdString(),
              read_file(testing::source_file(kDump)));
}

TEST_F(Viewer, ComparesTwoGraphsOfOneTrace) {
    open("sample_models/recordings/correct/batch_sizes_share_pool.py.glens");
    press({"Ctrl+5"});
    auto* nodes = find<TableView>("compared nodes");
    const std::vector<std::string> states = column(nodes, "Change");
    ASSERT_THAT(states, Contains("changed"));
    click_row(nodes, static_cast<int>(std::ranges::find(states, "changed") - states.begin()));
    EXPECT_EQ(trace().graphs[trace().nodes[selection().node].graph].number, 2);
}

TEST_F(Viewer, ComparesWhileOtherWorkRuns) {
    open("sample_models/recordings/correct/batch_sizes_share_pool.py.glens");
    session().set_range(std::nullopt);
    ASSERT_TRUE(session().activity());
    window->show_view("compare");
    settle();
    EXPECT_THAT(column(find<TableView>("compared nodes"), "Change"), Contains("changed"));
}

TEST_F(Viewer, ComparesWithABaseline) {
    open("sample_models/recordings/runtime/twin_split.glens");
    press({"Ctrl+D"});
    answer_file_dialog(testing::source_file("sample_models/recordings/runtime/twin_whole.glens"));
    EXPECT_TRUE(find("compare")->isVisible());
    EXPECT_THAT(column(find<TableView>("compared graphs"), "Nodes"), Contains("added"));
    EXPECT_THAT(column(find<TableView>("compared nodes"), "Change"), Contains("removed"));

    press({"F5"});
    EXPECT_THAT(column(find<TableView>("compared graphs"), "Nodes"), Contains("added"));

    window->compare_with(session().document().path);
    settle();
    EXPECT_THAT(column(find<TableView>("compared nodes"), "Change"), IsEmpty());
    open(kDump);
    EXPECT_FALSE(find("compared graphs")->isVisible());
}

TEST_F(Viewer, NamesAreNeverMarkup) {
    const std::string name = "<b>bold</b>&amp;<img/src=x>";
    std::string dump = read_file(testing::source_file("sample_models/dot/node_kinds_plain.dot"));
    dump.replace(dump.find("_Z1kPf"), 6, name);
    write_file(folder / "<i>.dot", dump);
    open(folder / "<i>.dot");
    EXPECT_THAT(text_of("summary"), HasSubstr("<i>.dot"));
    const std::string kernel = trace().kernels[{0}].short_name;
    ASSERT_THAT(trace().kernels[{0}].name, HasSubstr("<b>bold</b>"));

    session().follow(core::NodeId{3});
    settle();
    EXPECT_THAT(text_of("details"), HasSubstr(trace().kernels[{0}].name));
    const auto as_read = [](const QString& tip) {
        QTextDocument document;
        document.setHtml(tip);
        return document.toPlainText().toStdString();
    };
    const QPoint at = graph()->rect_of(selection().item).center().toPoint();
    QHelpEvent hover(QEvent::ToolTip, at, graph()->mapToGlobal(at));
    QApplication::sendEvent(graph(), &hover);
    EXPECT_THAT(as_read(QToolTip::text()), HasSubstr(kernel));
    EXPECT_EQ(as_read(table("nodes")->model()->index(3, 2).data(Qt::ToolTipRole).toString()), kernel);
}

}  // namespace
}  // namespace graphlens::viewer
