#include "exporters/text_report.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <sstream>

#include "core/support/text.hpp"
#include "exporters/text/time_tables.hpp"
#include "tests/exporters/example.hpp"

namespace graphlens::exporters {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string report(const Example& example, const TextStyle& style = {}) {
    std::ostringstream out;
    write_text_report(example.subject(), out, style);
    return out.str();
}

std::string findings(const Example& example, const TextStyle& style = {}) {
    std::ostringstream out;
    write_text_findings(example.subject(), out, style);
    return out.str();
}

TEST(TextReport, AFindingStartsAtTheUsersLine) {
    EXPECT_EQ(findings(serving_example()),
              R"(error[freed-address]: graph 1 was launched after memory that it reads was freed
  serve.py:41  self.x = batch.cuda()  4 KiB freed here (inside the garbage collector)
  serve.py:60  server.step(batch)     called from here
  serve.py:18  self.x = zeros(1024)   allocated here
  when: 2023-11-14T22:13:20.020Z, 20.0 ms into the run, in NVTX range "serve > step"
  fix: conv1 needs its input: write into the captured tensor, or capture again

1 error. Recorded 1 process on Test GPU for 2.00 s: 0 captures, 1 graph, 1 launch.
)");
}

TEST(TextReport, FindingsComeBeforeTheTables) {
    const Example example = serving_example();
    EXPECT_EQ(report(example), findings(example) + R"(
Time
  round       300 ns for segment 1 (median of 1, traced; p99 300 ns)
  in graphs   75.0% of GPU time; outside are 100 ns in 1 operation
  GPU idle    19.8% of 499 ns
  sampling    every launch was traced. Tracing times each node, and slows a launch down

Segments (traced)
  segment    kind   holds             runs  median     p99  share
  segment 1  graph  graph 1, 3 nodes     1  300 ns  300 ns  75.0%
  segment 2  eager  nonzero              1  100 ns  100 ns  25.0%
      conv1 gives a shape that depends on the data

Longest idle gaps
   idle        from  at
  99 ns  0.000000 s  thread main

Graphs (traced)
  graph  nodes  runs  median     p99   share
      1      3     1  300 ns  300 ns  100.0%

Operators, the costliest first (traced)
  operator  segment    runs  median     p99  share
  nonzero   segment 2     1  100 ns  100 ns  94.3%
  op2       segment 1     1    3 ns    3 ns   2.8%
  op1       segment 1     1    2 ns    2 ns   1.9%
  conv1     segment 1     1    1 ns    1 ns   0.9%

Nodes of graph 1: 3 nodes, 2 edges, 1 launch (traced)
  node  operator  work   runs  median   p99  share
     0  conv1     scale     1    1 ns  1 ns  16.7%
     1  op1       scale     1    2 ns  2 ns  33.3%
     2  op2       scale     1    3 ns  3 ns  50.0%
  The critical path (every node) takes 6 ns of a traced launch's 300 ns.

1 error at the top of this report.
)");
}

TEST(TextReport, SaysWhatWasSampledAndMarksTracedTimes) {
    Example example = serving_example();
    for (const core::Time at : {1000, 2000, 3000})
        example.trace.launches.add({.graph = {0}, .segment = {0}, .gpu = {at, at + 200}});
    const std::string text = report(example);
    EXPECT_THAT(text, HasSubstr("1 of 4 launches had their nodes timed, and took 1.50 times as long"));
    EXPECT_THAT(text, ContainsRegex("segment 1 .* 4 +3 +200 ns"));
    EXPECT_THAT(text, ContainsRegex("segment 2 .* \\*100 ns"));
}

TEST(TextReport, EveryLineFitsTheWidth) {
    const Example example = serving_example("a long name for an operator that goes on and on, and then on");
    for (const size_t width : {60, 80, 100}) {
        std::istringstream text(report(example, {.width = width}));
        EXPECT_THAT(text.str(), HasSubstr("self.x = batch.cuda()"));
        for (std::string line; std::getline(text, line);) EXPECT_LE(character_count(line), width) << line;
    }
}

TEST(TextReport, UsersTextCannotControlTheTerminal) {
    const std::string text = report(serving_example(kAwkwardText));
    EXPECT_THAT(text, HasSubstr(R"(fix: a"<b>&lt;\N\n\x1b\xff\ needs)"));
    EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos);
    EXPECT_THAT(report(serving_example(), {.colour = true}), StartsWith("\x1b[31merror[freed-address]"));
}

TEST(TextReport, OnlyALargeGraphIsCutToItsCostliestNodes) {
    EXPECT_THAT(report(large_example(kLongestTimedTable)), ContainsRegex(" 0  op0 +scale +1 +1 ns"));
    const Example large = large_example(1000);
    EXPECT_THAT(report(large), ContainsRegex("share\n +999  op999 "));
    EXPECT_THAT(report(large), HasSubstr("and 980 more rows: --all lists them"));
    EXPECT_THAT(report(large), Not(HasSubstr("op0 ")));
    EXPECT_THAT(report(large, {.all_rows = true}), HasSubstr(" 0  op0 "));
}

TEST(TextReport, OfManyGraphsTheCostliestHaveTheirNodesListed) {
    Example example = large_example(1);
    for (uint32_t nodes = 2; nodes <= 25; ++nodes) add_timed_graph(example.trace, nodes);
    const std::string text = report(example);
    EXPECT_THAT(text, HasSubstr("Nodes of graph 25:"));
    EXPECT_THAT(text, Not(HasSubstr("Nodes of graph 20:")));
    EXPECT_THAT(text, HasSubstr("and 20 more graphs: --all"));
}

TEST(TextReport, NoFindingsIsQualifiedByWhatWasSeen) {
    Example example = large_example(1);
    EXPECT_THAT(findings(example), StartsWith("No findings. Recorded 1 process"));
    example.trace.exit_status = 3;
    EXPECT_THAT(findings(example),
                ContainsRegex("^failed: .*status 3\n\nNo findings, but the program failed"));
    example.trace.gaps = {{"12 records were dropped", true}};
    EXPECT_THAT(findings(example),
                HasSubstr("not covered: 12 records were dropped\nNo findings, but too little"));
}

TEST(TextReport, ADumpListsItsNodesAndBodiesWithoutTimes) {
    const std::string text = report(dump_example("node_kinds_verbose"));
    EXPECT_THAT(text, HasSubstr("A DOT dump holds no calls and no times"));
    EXPECT_THAT(text, HasSubstr("Nodes of graph 1: 15 nodes, 12 edges\n"));
    EXPECT_THAT(text, ContainsRegex("11\\.1  cond +<<<1, 1>>>"));
    EXPECT_THAT(text, Not(HasSubstr("median")));
}

TEST(TextStyle, FollowsTheTerminalAndNoColor) {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    ASSERT_GE(terminal, 0);
    const winsize window{.ws_row = 24, .ws_col = 91};
    ASSERT_EQ(ioctl(terminal, TIOCSWINSZ, &window), 0);
    setenv("NO_COLOR", "1", 1);
    EXPECT_THAT(text_style_for(terminal), ::testing::FieldsAre(91, false, false));
    unsetenv("NO_COLOR");
    EXPECT_THAT(text_style_for(terminal), ::testing::FieldsAre(91, true, false));
    close(terminal);

    const int file = open("/dev/null", O_WRONLY);
    EXPECT_THAT(text_style_for(file), ::testing::FieldsAre(0, false, false));
    close(file);
}

}  // namespace
}  // namespace graphlens::exporters
