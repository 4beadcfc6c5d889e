#include "exporters/dot.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "core/dot/graphviz.hpp"
#include "exporters/formats.hpp"
#include "tests/exporters/example.hpp"

namespace graphlens::exporters {
namespace {

using ::testing::HasSubstr;

std::string dot(const Example& example) {
    std::ostringstream out;
    write_dot(example.subject(), out);
    return out.str();
}

Agraph_t* cluster(const core::GraphvizGraph& graph, std::string name) {
    return agsubg(graph.get(), name.data(), 0);
}

std::string attribute(void* object, std::string name) { return agget(object, name.data()); }

TEST(Dot, EachSegmentIsAClusterAndEagerOnesStandApart) {
    const core::GraphvizGraph graph(dot(serving_example()));
    ASSERT_EQ(agnsubg(graph.get()), 2);
    EXPECT_THAT(attribute(cluster(graph, "cluster_1"), "label"), HasSubstr("median 300 ns"));
    Agraph_t* eager = cluster(graph, "cluster_2");
    EXPECT_THAT(attribute(eager, "label"), HasSubstr("conv1 gives a shape that depends on the data"));
    EXPECT_THAT(attribute(eager, "style"), HasSubstr("dashed"));
    EXPECT_EQ(attribute(agfstnode(eager), "label"), "nonzero\\n100 ns, 94.3%");
}

TEST(Dot, AFindingMarksItsNodeAndGetsANote) {
    const core::GraphvizGraph graph(dot(serving_example()));
    Agraph_t* replayed = cluster(graph, "cluster_1");
    EXPECT_EQ(attribute(agfstnode(replayed), "label"),
              "0  conv1\\nscale\\nerror[freed-address]\\n1 ns, 0.9%");
    EXPECT_THAT(attribute(aglstnode(replayed), "label"), HasSubstr("error[freed-address] at serve.py:41"));
}

TEST(Dot, BodiesAreNestedAndTiedToTheirNodes) {
    const core::GraphvizGraph graph(dot(dump_example("node_kinds_plain")));
    EXPECT_EQ(agnnodes(graph.get()), 15);
    EXPECT_EQ(agnedges(graph.get()), 12 + 2);
    EXPECT_EQ(agnsubg(cluster(graph, "cluster_1")), 2);
}

TEST(Dot, AGraphInNoSegmentIsStillDrawn) {
    Example example = large_example(2);
    example.trace.graphs.add({.number = 2, .unfinished = true});
    const core::GraphvizGraph graph(dot(example));
    EXPECT_THAT(attribute(cluster(graph, "cluster_2"), "label"),
                HasSubstr("graph 2: 0 nodes, 0 edges, capture failed"));
    EXPECT_EQ(agnnodes(cluster(graph, "cluster_2")), 1);
}

TEST(Dot, ALargeGraphIsWrittenWhole) {
    const core::GraphvizGraph graph(dot(large_example(2000)));
    EXPECT_EQ(agnnodes(graph.get()), 2000);
    EXPECT_EQ(agnedges(graph.get()), 1999);
}

}  // namespace
}  // namespace graphlens::exporters
