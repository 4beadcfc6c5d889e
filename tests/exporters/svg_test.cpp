#include "exporters/svg.hpp"

#include <gmock/gmock.h>

#include "core/support/files.hpp"
#include "exporters/formats.hpp"
#include "tests/exporters/example.hpp"
#include "tests/support/environment.hpp"

namespace graphlens::exporters {
namespace {

using ::testing::HasSubstr;

/// The picture's text, a line for each label, as a real XML parser reads it.
std::string labels(const Example& example) {
    const TemporaryFolder folder;
    OutputFile file(folder / "picture.svg");
    write_svg(example.subject(), file.stream());
    file.commit();
    const char* script = R"(import sys, xml.etree.ElementTree as xml
for label in xml.parse(sys.argv[1]).iter("{http://www.w3.org/2000/svg}text"): print(label.text))";
    const auto parsed = testing::run_command({"python3", "-X", "utf8", "-c", script, folder / "picture.svg"});
    EXPECT_EQ(parsed.status, 0) << parsed.err;
    return parsed.out;
}

TEST(Svg, ShowsSegmentsReasonsTimesAndFindings) {
    const std::string text = labels(serving_example());
    for (const char* expected : {"segment 1 (graph)", "segment 2 (eager)", "depends on the data",
                                 "3 ns, 2.8%", "error[freed-address] at serve.py:41"}) {
        EXPECT_THAT(text, HasSubstr(expected));
    }
}

TEST(Svg, UsersTextStaysText) {
    const std::string text = labels(serving_example(kAwkwardText));
    EXPECT_THAT(text, HasSubstr(R"(a"<b>&lt;\N\n\x1b\xff\ gives)"));
    EXPECT_THAT(text, HasSubstr("a\"<b>&lt;\\N\\n\\x1b\\xff\\\nscale"));
    EXPECT_THAT(labels(serving_example(std::string(50000, 'x'))), HasSubstr("x…x"));
}

TEST(Svg, DrawsTheDriversDumps) {
    EXPECT_THAT(labels(dump_example("node_kinds_verbose")), HasSubstr("body of node 11"));
    EXPECT_THAT(labels(dump_example("pytorch_resnet18_verbose")), HasSubstr("111 nodes, 110 edges"));
}

TEST(Svg, FoldsAGraphThatDotCouldNotLayOut) {
    const std::string text = labels(large_example(20000, {1, 5, 300, 7000}));
    EXPECT_THAT(text, HasSubstr("nodes folded"));
    EXPECT_THAT(text, HasSubstr("op19999"));
}

TEST(Svg, SaysWhenThereIsNothingToDraw) { EXPECT_EQ(labels({}), "no graph was captured\n"); }

}  // namespace
}  // namespace graphlens::exporters
