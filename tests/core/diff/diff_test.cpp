#include "core/diff/diff.hpp"

#include <gmock/gmock.h>

#include "tests/core/analysis/program.hpp"

namespace graphlens::core {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Optional;
using Verdict = TimeChange::Verdict;

constexpr GraphId kGraph{0};

/// "2 is new".
std::vector<std::string> changes(const Program& before, const Program& after, GraphId second = kGraph) {
    std::vector<std::string> lines;
    for (const NodeDiff& node : diff_nodes(before.trace, kGraph, after.trace, second)) {
        const uint32_t index = node.nodes.after ? after.trace.nodes[node.nodes.after].index
                                                : before.trace.nodes[node.nodes.before].index;
        for (const Change& change : node.changes) lines.push_back(std::to_string(index) + " " + change.words);
    }
    return lines;
}

Program chain(std::string_view kernels) {
    Program program;
    program.graph(kernels);
    return program;
}

TEST(NodeMatching, FindsFewEditsAmongRepeatedLayers) {
    EXPECT_THAT(changes(chain("abcabcabc"), chain("abcabcabc")), IsEmpty());
    EXPECT_THAT(changes(chain("abcabcabcabc"), chain("abxcabcacabc")), ElementsAre("2 is new", "7 is gone"));
    EXPECT_THAT(changes(chain("abcd"), chain("axyd")),
                ElementsAre("1 takes the place of b", "2 takes the place of c"));
    EXPECT_THAT(changes(chain(""), chain("a")), ElementsAre("0 is new"));
}

TEST(NodeMatching, ListsEachNodeOnceHoweverMuchDiffers) {
    std::string before;
    std::string after;
    for (int i = 0; i < 3000; ++i) {
        before += static_cast<char>('a' + i * 7 % 13);
        after += static_cast<char>('c' + i * i % 17);
    }
    std::vector<int> seen(6000);
    for (const Match<NodeId>& match : match_nodes(chain(before).trace, kGraph, chain(after).trace, kGraph)) {
        if (match.before) ++seen[match.before.index];
        if (match.after) ++seen[3000 + match.after.index];
    }
    EXPECT_THAT(seen, ::testing::Each(1));
}

TEST(NodeMatching, IgnoresTheOrderOfCaptureButNotEdges) {
    Program before;
    Program after;
    before.graph("abcxx", false);
    after.graph("acxbx", false);
    for (const auto& [from, to] : {std::pair{0, 1}, {0, 2}, {1, 3}, {2, 4}}) before.edge(kGraph, from, to);
    for (const auto& [from, to] : {std::pair{0, 3}, {0, 1}, {3, 4}, {1, 2}}) after.edge(kGraph, from, to);
    EXPECT_THAT(changes(before, after), IsEmpty());
    after.edge(kGraph, 1, 3);
    EXPECT_THAT(changes(before, after), ::testing::Contains("3 now waits for node 1"));
}

/// Gives a node the arguments (pointer, int).
void set_arguments(Program& program, GraphId graph, size_t node, uint64_t address, uint64_t offset,
                   int32_t number) {
    Trace& trace = program.trace;
    Operation& operation = program.operation(graph, node);
    trace.kernels[operation.kernel].parameters = {{0, 8, ParameterType::pointer},
                                                  {8, 4, ParameterType::integer}};
    const auto known = std::ranges::find(trace.buffers, address, &Buffer::address);
    const BufferId buffer{static_cast<uint32_t>(known - trace.buffers.begin())};
    if (known == trace.buffers.end()) trace.buffers.add({.address = address, .bytes = 4096});
    const std::array words = {address + offset, static_cast<uint64_t>(number)};
    operation.arguments.assign(reinterpret_cast<const char*>(words.data()), 12);
    operation.uses = {{buffer, address + offset}};
}

TEST(Arguments, AreShownAsTheirTypeReadsThem) {
    const Kernel kernel = make_kernel("_Z1kjimsfPf", {{0, 4}, {4, 4}, {8, 8}, {16, 2}, {20, 4}, {24, 8}});
    const Operation operation{.arguments = std::string(20, '\xff') + std::string("\0\0\0\x3f\x10", 5)};
    std::vector<std::string> values;
    values.reserve(kernel.parameters.size());
    for (const Parameter& slot : kernel.parameters)
        values.push_back(value_text(argument_at(operation, slot.offset, slot.size), slot));
    EXPECT_THAT(values,
                ::testing::ElementsAre("4294967295", "-1", "18446744073709551615", "-1", "0.5", "0x10"));
}

TEST(NodeChanges, AddressesOfTwoRunsDifferOnlyInWhatTheyMean) {
    Program before = chain("ab");
    Program after = chain("ab");
    for (const size_t node : {0, 1}) {
        set_arguments(before, kGraph, node, 0x7f0000000000, 16, 3);
        set_arguments(after, kGraph, node, 0x7e0000000000, 16, 3);
    }
    EXPECT_THAT(changes(before, after), IsEmpty());
    set_arguments(after, kGraph, 1, 0x7e0000000000, 32, -4);
    EXPECT_THAT(changes(before, after),
                ElementsAre("1 has another address in argument 0: offset 32 of its buffer, not 16",
                            "1 has another value in argument 1: -4, not 3"));
    set_arguments(after, kGraph, 1, 0x7d0000000000, 16, 3);
    EXPECT_THAT(changes(before, after), ElementsAre(HasSubstr("shares its buffer with other nodes")));
}

TEST(NodeChanges, WithinOneRunEveryAddressAndSizeCounts) {
    Program program = chain("a");
    const GraphId second = program.graph("a");
    set_arguments(program, kGraph, 0, 0x7f0000000000, 0, 3);
    set_arguments(program, second, 0, 0x7e0000000000, 0, 3);
    program.operation(kGraph, 0).grid = {4, 1, 1};
    program.operation(second, 0).grid = {8, 1, 1};
    EXPECT_THAT(
        changes(program, program, second),
        ElementsAre("0 has a grid of 8×1×1, not 4×1×1", HasSubstr("0x7e0000000000, not 0x7f0000000000")));
}

TEST(GraphMatching, GoesByWorkNotByNumber) {
    Program before = chain("abcd");
    before.graph("wxyz");
    Program after = chain("pq");
    after.graph("wxyz");
    after.graph("abed");
    std::vector<std::pair<uint32_t, uint32_t>> pairs;
    for (const auto& match : match_graphs(before.trace, after.trace))
        pairs.emplace_back(match.before.index, match.after.index);
    EXPECT_THAT(pairs, ElementsAre(std::pair(GraphId::kNone, 0), std::pair(1, 1), std::pair(0, 2)));
}

/// Runs that are spread evenly.
Times runs(Time least, Time step, size_t count = 21) {
    std::vector<Time> durations(count);
    for (size_t i = 0; i < count; ++i) durations[i] = least + step * static_cast<Time>(i);
    return summarize(durations);
}

TEST(TimeChanges, AreRealOnlyBeyondTheNoise) {
    EXPECT_EQ(compare_times(runs(100'000, 100), runs(110'000, 100)).verdict, Verdict::slower);
    EXPECT_EQ(compare_times(runs(110'000, 100), runs(100'000, 100)).verdict, Verdict::faster);
    EXPECT_EQ(compare_times(runs(100'000, 5000), runs(120'000, 5000)).verdict, Verdict::same);
    EXPECT_EQ(compare_times(runs(100'000, 0), runs(102'000, 0)).verdict, Verdict::same);
    EXPECT_EQ(compare_times(runs(1000, 0), runs(1400, 0)).verdict, Verdict::same);
    EXPECT_EQ(compare_times(runs(100'000, 0, 4), runs(200'000, 0)).verdict, Verdict::unknown);
}

TEST(TimeChanges, TracedRunsAreComparedOnlyWithTracedOnes) {
    Program sampled = chain("a");
    Program traced = chain("a");
    sampled.trace.exit_status = traced.trace.exit_status = 0;
    for (Time at = 1; at < 2'000'000; at += 100'000) {
        sampled.launch(kGraph, at, {at, at + 10'000});
        traced.launch(kGraph, at, {at, at + 20'000}, {{at, at + 20'000}});
    }
    const auto failure = [&] {
        return diff_failure(sampled.trace, traced.trace, diff_traces(sampled.trace, traced.trace), {0.05});
    };
    EXPECT_THAT(failure(), Optional(HasSubstr("cannot be compared")));
    for (Time at = 3'000'000; at < 4'000'000; at += 100'000)
        sampled.launch(kGraph, at, {at, at + 20'000}, {{at, at + 20'000}});
    EXPECT_EQ(failure(), std::nullopt);
}

}  // namespace
}  // namespace graphlens::core
