#include "core/analysis/timing.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "core/model/graph_queries.hpp"

namespace graphlens::core {
namespace {

using annotations::Category;
using ::testing::_;
using ::testing::DoubleEq;
using ::testing::FieldsAre;

template <class Share>
auto times_are(uint64_t count, Time total, Time median, Time p99, Share share) {
    return FieldsAre(count, total, median, p99, share, _, _, _, _);
}

/// A graph segment of conv, conv and relu, and an eager segment.
class TimingTest : public ::testing::Test {
protected:
    TimingTest() {
        for (const char* name : {"conv", "conv", "relu"}) {
            add_node(trace, graph, {.origin = {.scope = trace.scopes.add({{}, name, Category::op})}});
        }
    }

    Call call(Time start, ScopeId scope, ThreadId on = {0}) {
        return {.order = ++order, .start = start, .end = start, .thread = on, .scope = scope};
    }
    LaunchId launch(GpuSpan gpu, ScopeId scope = {}) {
        return trace.launches.add(
            {.call = call(gpu.start, scope), .graph = graph, .segment = replayed, .gpu = gpu});
    }
    void time_node(LaunchId in, uint32_t node, Time duration) {
        trace.launches[in].nodes_timed = true;
        trace.timings.node.push_back({node});
        trace.timings.launch.push_back(in);
        trace.timings.start.push_back(0);
        trace.timings.duration.push_back(duration);
    }
    void work(GpuSpan gpu, ScopeId scope = {}, ThreadId on = {0}) {
        trace.work.add({.call = call(gpu.start, scope, on),
                        .operation = trace.operations.add({}),
                        .segment = eager,
                        .gpu = gpu});
    }

    Trace trace;
    Order order = 0;
    ProcessId process = trace.processes.add({});
    ThreadId first_thread = trace.threads.add({.process = process});
    ThreadId second_thread = trace.threads.add({.process = process});
    GraphId graph = trace.graphs.add({.number = 1});
    SegmentId replayed = trace.segments.add({.graphs = {graph}});
    SegmentId eager = trace.segments.add({.kind = Segment::Kind::eager});
    ScopeId warm_up = trace.scopes.add({{}, "warm-up", Category::warm_up});
};

TEST(Summarize, TakesPercentilesByNearestRank) {
    std::vector<Time> durations(200);
    std::iota(durations.rbegin(), durations.rend(), 1);
    EXPECT_THAT(summarize(durations), times_are(200, 20100, 100, 198, _));
    durations = {30, 10, 20};
    EXPECT_THAT(summarize(durations), times_are(3, 60, 20, 30, _));
    durations = {7};
    EXPECT_THAT(summarize(durations), times_are(1, 7, 7, 7, _));
    EXPECT_FALSE(summarize({}));
}

TEST_F(TimingTest, WhatWasNotTimedHasNoTime) {
    launch({});
    work({});
    const Timing timing = analyze_timing(trace);
    EXPECT_THAT(timing.of(NodeId{0}), times_are(0, 0, 0, 0, 0));
    EXPECT_FALSE(timing.of(graph));
    EXPECT_FALSE(timing.of(eager));
    EXPECT_TRUE(timing.operators.empty());
}

TEST_F(TimingTest, AnOperatorSumsItsNodesWithinEachLaunchEvenWhenLaunchesOverlap) {
    const LaunchId first = launch({100, 200});
    const LaunchId second = launch({110, 410});
    time_node(first, 0, 10);
    time_node(second, 0, 30);
    time_node(first, 1, 20);
    time_node(second, 1, 90);
    time_node(second, 2, 45);
    time_node(first, 2, 5);
    const Timing timing = analyze_timing(trace);
    EXPECT_THAT(timing.of(NodeId{1}), times_are(2, 110, 20, 90, DoubleEq(0.55)));
    EXPECT_THAT(timing.of(graph), times_are(2, 400, 100, 300, DoubleEq(1)));
    ASSERT_EQ(timing.operators.size(), 2);
    EXPECT_THAT(timing.operators[0],
                FieldsAre("conv", replayed, times_are(2, 150, 30, 120, DoubleEq(0.75)), true));
    EXPECT_THAT(timing.operators[1],
                FieldsAre("relu", replayed, times_are(2, 50, 5, 45, DoubleEq(0.25)), true));
}

TEST_F(TimingTest, ANodeInALoopCountsEachPassAndItsOperatorEachLaunch) {
    const GraphId body = trace.graphs.add({.owner = {2}});
    trace.nodes[{2}].bodies = {body};
    trace.nodes[{2}].operation = trace.operations.add({.kind = NodeKind::conditional, .detail = "WHILE"});
    const NodeId inner = add_node(trace, body, {});
    const LaunchId only = launch({100, 200});
    trace.launches[only].nodes_timed = true;
    for (const Time at : {100, 125, 150, 175}) trace.timings.add(inner, only, {at, at + 10});
    const Timing timing = analyze_timing(trace);
    EXPECT_THAT(timing.of(inner), times_are(4, 40, 10, 10, _));
    EXPECT_THAT(timing.bodies.at(0), FieldsAre(body, times_are(4, 40, 10, 10, _), 15, 4));
    EXPECT_THAT(timing.operators.at(0).times, times_are(1, 40, 40, 40, _));
}

TEST_F(TimingTest, WarmUpCountsForNodesAndGraphsOnly) {
    const ScopeId inside = trace.scopes.add({warm_up, "nested"});
    work({1, 900}, inside);
    time_node(launch({1000, 2000}, inside), 2, 800);
    time_node(launch({3000, 3010}), 2, 8);
    const Timing timing = analyze_timing(trace);
    EXPECT_EQ(timing.of(NodeId{2}).count, 2);
    EXPECT_EQ(timing.of(graph).count, 2);
    EXPECT_THAT(timing.of(replayed), times_are(1, 10, 10, 10, DoubleEq(1)));
    EXPECT_FALSE(timing.of(eager));
    ASSERT_EQ(timing.operators.size(), 1);
    EXPECT_EQ(timing.operators[0].times.total, 8);
}

TEST_F(TimingTest, AnInferredEagerSegmentRunsFromLaunchToLaunchOnAnyThread) {
    launch({100, 110});
    work({120, 125});
    work({140, 150}, {}, second_thread);
    launch({200, 210});
    work({220, 270});
    const Timing timing = analyze_timing(trace);
    EXPECT_THAT(timing.of(eager), times_are(2, 80, 30, 50, DoubleEq(0.8)));
    EXPECT_THAT(timing.operators.at(0), FieldsAre("", eager, times_are(2, 65, 15, 50, _), false));
}

TEST_F(TimingTest, ANamedEagerSegmentRunsOnceForEachRange) {
    const ScopeId segment = trace.scopes.add({{}, "segment 1", Category::eager_segment});
    const ScopeId sort = trace.scopes.add({segment, "sort", Category::op});
    trace.ranges = {{segment, first_thread, 200, 299},
                    {segment, first_thread, 100, 199},
                    {segment, second_thread, 105, 199}};
    work({100, 110}, sort);
    work({112, 117}, sort, second_thread);
    work({120, 130}, sort);
    work({200, 240}, sort);
    const Timing timing = analyze_timing(trace);
    EXPECT_THAT(timing.of(eager), times_are(3, 75, 30, 40, _));
    EXPECT_THAT(timing.operators.at(0), FieldsAre("sort", eager, times_are(3, 65, 20, 40, _), true));
}

}  // namespace
}  // namespace graphlens::core
