#include "exporters/picture/fold.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "tests/exporters/example.hpp"

namespace graphlens::exporters {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::StartsWith;

Cluster folded(const Example& example, size_t most_boxes) {
    Cluster diagram = make_diagram(example.subject(), core::analyze_timing(example.trace));
    fold(diagram, most_boxes);
    return diagram;
}

size_t nodes_in(const Cluster& cluster) {
    size_t nodes = 0;
    for (const Box& box : cluster.boxes) nodes += std::max<size_t>(box.folded, 1);
    for (const Cluster& inner : cluster.inner) nodes += nodes_in(inner);
    return nodes;
}

TEST(Fold, LeavesWhatFitsAlone) {
    const Cluster graph = folded(large_example(100, {1, 3}), 100).inner.at(0);
    EXPECT_EQ(graph.boxes.size(), 100);
    EXPECT_EQ(graph.arrows.size(), 99 + 97);
}

TEST(Fold, KeepsEveryNodeAndAllTheTimeAndSetsAFindingApart) {
    Example example = large_example(5000, {1, 7});
    example.findings = {{.id = "freed-address", .evidence = {{}}, .graph = {0}, .nodes = {{1234}}}};
    const Cluster graph = folded(example, 100).inner.at(0);
    EXPECT_LE(graph.boxes.size(), 100);
    EXPECT_EQ(nodes_in(graph), 5000);
    core::Time total = 0;
    for (const Box& box : graph.boxes) total += box.median;
    EXPECT_EQ(total, 5000 * 5001 / 2);
    EXPECT_THAT(graph.boxes, Contains(AllOf(Field(&Box::title, "1234  op1234"), Field(&Box::folded, 0))));
    for (const Arrow& arrow : graph.arrows) EXPECT_LT(arrow.from, arrow.to);
}

TEST(Fold, StaysSmallWhenAFindingMarksEveryOtherNode) {
    Example example = large_example(5000);
    example.findings = {{.evidence = {{}}, .graph = {0}}};
    for (uint32_t node = 1; node < 5000; node += 2) example.findings[0].nodes.push_back({node});
    EXPECT_LE(folded(example, 100).inner.at(0).boxes.size(), 100);
}

TEST(Fold, PutsBodiesIntoTheirNodes) {
    const Cluster graph = folded(dump_example("node_kinds_plain"), 12).inner.at(0);
    EXPECT_TRUE(graph.inner.empty());
    EXPECT_EQ(graph.boxes.size(), 12);
    EXPECT_EQ(nodes_in(graph), 15);
}

TEST(Fold, SaysThatItLeftEdgesOut) {
    std::vector<uint32_t> every_step(99);
    std::iota(every_step.begin(), every_step.end(), 1);
    const Cluster graph = folded(large_example(100, every_step), 100).inner.at(0);
    EXPECT_LT(graph.arrows.size(), 600);
    EXPECT_THAT(graph.heading,
                Contains("not drawn: " + std::to_string(4950 - graph.arrows.size()) + " edges"));
}

TEST(Fold, OfManySegmentsKeepsThoseWithFindingsThenTheCostliest) {
    Example example = large_example(1);
    for (uint32_t nodes = 2; nodes <= 50; ++nodes) add_timed_graph(example.trace, nodes);
    example.findings = {{.evidence = {{}}, .graph = {0}}};
    const Cluster diagram = folded(example, 100);
    ASSERT_EQ(diagram.inner.size(), 10);
    EXPECT_THAT(diagram.inner[0].heading[0], StartsWith("segment 1 "));
    EXPECT_THAT(diagram.inner[1].heading[0], StartsWith("segment 42 "));
    EXPECT_THAT(diagram.heading, Contains(StartsWith("not drawn: 40 ")));
}

}  // namespace
}  // namespace graphlens::exporters
