// Each timing has to reach its own node. The program's kernels watch the GPU's clock, so their times are
// known.
#include <algorithm>
#include <map>

#include "tests/profiler/recorded.hpp"

namespace graphlens::testing {
namespace {

using namespace core;

size_t count_launches(const Trace& trace, bool (*matches)(const Launch&)) {
    return std::ranges::count_if(trace.launches, matches);
}
bool is_traced(const Launch& launch) { return launch.nodes_timed; }
bool is_timed(const Launch& launch) { return static_cast<bool>(launch.gpu); }

/// Other processes can take the GPU away from a kernel, so only its shortest time has an upper limit.
void expect_known_times(const Trace& trace, size_t timed_nodes) {
    constexpr Time kUnit = 20'000;
    std::map<NodeId, Time> shortest;
    for (size_t row = 0; row < trace.timings.size(); ++row) {
        Time& time = shortest.try_emplace(trace.timings.node[row], INT64_MAX).first->second;
        time = std::min(time, trace.timings.duration[row]);
    }
    EXPECT_EQ(shortest.size(), timed_nodes);
    for (const auto& [node, time] : shortest)
        EXPECT_NEAR(time, trace.operations[trace.nodes[node].operation].block[0] * kUnit, kUnit / 4.0);
    // Launches on one stream follow each other.
    Time previous_end = 0;
    for (const Launch& launch : trace.launches) {
        if (!launch.gpu) continue;
        ASSERT_GE(launch.gpu.start + kUnit / 4, previous_end)
            << "launch " << &launch - &*trace.launches.begin();
        previous_end = launch.gpu.end;
    }
}

using Timing = ::testing::TestWithParam<const char*>;

TEST_P(Timing, IsSampledByDefault) {
    SKIP_WITHOUT_GPU();
    const Recorded recorded({}, test_program({"known_times", GetParam(), "400"}));
    ASSERT_EQ(recorded.result.status, 0) << recorded.result.err;
    expect_known_times(recorded.trace, 8);
    EXPECT_GE(count_launches(recorded.trace, is_traced), 2 * 12);
    EXPECT_LE(count_launches(recorded.trace, is_traced), 2 * 14);
    EXPECT_GE(count_launches(recorded.trace, is_timed), 2 * 392);
}

TEST_P(Timing, ReachesAGraphThatIsLaunchedOnce) {
    SKIP_WITHOUT_GPU();
    expect_known_times(Recorded({}, test_program({"known_times", GetParam(), "1"})).trace, 8);
}

TEST_P(Timing, CoversEveryLaunchOnRequest) {
    SKIP_WITHOUT_GPU();
    const Recorded recorded({"--every-node"}, test_program({"known_times", GetParam(), "50"}));
    expect_known_times(recorded.trace, 8);
    EXPECT_EQ(recorded.trace.timings.size(), 50 * 8);
}

TEST_P(Timing, CoversARangeOfLaunchesInLightMode) {
    SKIP_WITHOUT_GPU();
    const Recorded recorded({"--light", "--time-launches", "11-30"},
                            test_program({"known_times", GetParam(), "50"}));
    ASSERT_EQ(recorded.result.status, 0) << recorded.result.err;
    expect_known_times(recorded.trace, 4);
    EXPECT_EQ(count_launches(recorded.trace, is_traced), 20);
    EXPECT_TRUE(recorded.trace.launches[LaunchId{10}].nodes_timed);
}

INSTANTIATE_TEST_SUITE_P(, Timing, ::testing::Values("waiting", "back_to_back"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace graphlens::testing
