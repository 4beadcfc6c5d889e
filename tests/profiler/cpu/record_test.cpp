// The whole way from a watched program to a trace. NVTX reaches the recorder with no GPU.
#include <gmock/gmock.h>

#include <csignal>

#include "core/analysis/outcome.hpp"
#include "core/format/trace_file.hpp"
#include "core/model/stack_queries.hpp"
#include "tests/profiler/recorded.hpp"

namespace graphlens::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Strings steps(Strings words) {
    words.insert(words.begin(), "without_gpu");
    return test_program(words);
}

Strings graphlens_with(Strings arguments, const Strings& command) {
    arguments.insert(arguments.begin(), install_prefix() / "bin/graphlens");
    arguments.emplace_back("--");
    arguments.insert(arguments.end(), command.begin(), command.end());
    return arguments;
}

TEST(Record, ResolvesLinesAndRanges) {
    const core::Trace trace = Recorded({}, steps({"block"})).trace;
    ASSERT_EQ(trace.buffers.size(), 1);
    const core::Buffer& block = *trace.buffers.begin();
    EXPECT_EQ(block.bytes, 256);
    EXPECT_EQ(trace.frames[shown_frame(trace, block.allocated)].source_text,
              "nvtxMemRegionsRegister(nullptr, &made);");
    EXPECT_EQ(trace.frames[shown_frame(trace, block.freed)].source_text,
              "nvtxMemRegionsUnregister(nullptr, &gone);");
    EXPECT_EQ(trace.scopes[block.allocated.scope].name, "whole \"run\"");
}

TEST(Record, EndsARangeThatIsPoppedWithAPayload) {
    const core::Trace trace = Recorded({}, steps({"payload", "block"})).trace;
    ASSERT_EQ(trace.buffers.size(), 1);
    EXPECT_FALSE(trace.buffers.begin()->allocated.scope);
}

TEST(Record, PassesOnStatusAndStreams) {
    const Recorded recorded({}, {"sh", "-c", "echo out; echo err >&2; exit 42"});
    EXPECT_EQ(recorded.result.status, 42);
    EXPECT_EQ(recorded.result.out, "out\n");
    EXPECT_EQ(recorded.result.err, "err\n");
    EXPECT_THAT(gap_messages(recorded.trace), Contains(HasSubstr("no work with CUDA")));
}

TEST(Record, StoresNoEnvironmentOrArguments) {
    const Recorded recorded({}, {"env", "SECRET=hunter2", steps({})[0], "block", "--password=hunter2"});
    format::TraceReader reader(recorded.path);
    size_t bytes = 0;
    for (format::Chunk chunk; reader.next(chunk); bytes += chunk.records.size())
        EXPECT_EQ(chunk.records.find("hunter2"), std::string::npos);
    EXPECT_GT(bytes, 500);
}

TEST(Record, LosesNothingOfManyThreads) {
    const core::Trace trace = Recorded({}, steps({"threads"})).trace;
    EXPECT_EQ(trace.ranges.size(), 1 + 8 * 2000);
    EXPECT_EQ(trace.buffers.size(), 8);
}

TEST(Record, KeepsWhatCameBeforeDeath) {
    for (const auto& [ending, status] : {std::pair{"kill", 137}, {"abort", 134}, {"fail", 7}}) {
        const Recorded recorded({}, steps({"block", ending}));
        EXPECT_EQ(recorded.result.status, status);
        EXPECT_EQ(recorded.trace.buffers.size(), 1);
        EXPECT_EQ(core::failed_outcomes(recorded.trace).size(), 1);
    }
}

TEST(Record, NamesTheLineOfACrash) {
    const core::Trace trace = Recorded({}, steps({"abort"})).trace;
    const core::Process& process = *trace.processes.begin();
    EXPECT_EQ(process.crash_signal, SIGABRT);
    EXPECT_THAT(trace.frames[shown_frame(trace, process.crash)].source_text, HasSubstr("std::abort()"));
}

TEST(Record, ForwardsARequestToStopWhichIsNoFailure) {
    const Recorded recorded({}, steps({"block", "stop_parent", "pause"}));
    EXPECT_EQ(recorded.result.status, 128 + SIGTERM);
    EXPECT_EQ(run_graphlens({"check", recorded.path}).status, 0);
}

TEST(Record, WaitsForWorkers) {
    const core::Trace trace = Recorded({}, steps({"worker"})).trace;
    EXPECT_EQ(trace.processes.size(), 2);
    EXPECT_EQ(trace.buffers.size(), 1);
    EXPECT_THAT(gap_messages(trace), IsEmpty());
}

TEST(Record, WhenKilledLeavesAReadableTraceAndARunningProgram) {
    const TemporaryFolder folder;
    Strings command = graphlens_with({"record", "-o", folder / "trace.glens"},
                                     steps({"block", "nap", "nap", "kill_parent", "flood", "print"}));
    command.insert(command.begin(),
                   {"env", "TMPDIR=" + folder.path().string(), "sh", "-c", R"("$@" | cat)", "sh"});
    EXPECT_EQ(run_command(command).out, "done\n");
    const core::Trace trace = core::load_trace(folder / "trace.glens");
    ASSERT_EQ(trace.buffers.size(), 1);
    EXPECT_THAT(place_of(trace, trace.buffers.begin()->allocated), HasSubstr("without_gpu.cpp:"));
    EXPECT_THAT(gap_messages(trace), Contains(HasSubstr("cut short")));
}

TEST(Record, SaysWhenThereWasNoRoomForRecords) {
    const Recorded recorded({}, {"sh", "-c", R"(ulimit -f 100; "$0" block print)", steps({})[0]});
    EXPECT_EQ(recorded.result.out, "done\n");
    EXPECT_THAT(recorded.result.err, HasSubstr("no room"));
    EXPECT_EQ(run_graphlens({"check", recorded.path}).status, 1);
}

TEST(Record, PassesOnTheStatusWhenTheDiskIsFull) {
    const CommandResult result =
        run_command(graphlens_with({"record", "-o", "/dev/full"}, steps({"flood", "fail"})));
    EXPECT_EQ(result.status, 7);
    EXPECT_THAT(result.err, HasSubstr("No space left on device"));
}

TEST(Record, KeepsAnEarlierTraceWhenTheCommandCannotStart) {
    const TemporaryFolder folder;
    write_file(folder / "trace.glens", "earlier");
    const CommandResult result =
        run_graphlens({"record", "-o", folder / "trace.glens", "--", "no-such-command"});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("cannot run no-such-command"));
    EXPECT_EQ(read_file(folder / "trace.glens"), "earlier");
}

TEST(Record, RefusesOptionsThatCannotWork) {
    for (const Strings& options : std::vector<Strings>{{"record", "--light", "--every-node"},
                                                       {"record", "--time-launches", "1-2"},
                                                       {"record", "--light", "--time-launches", "9-2"},
                                                       {"record", "--max-size", "10kB"},
                                                       {"record", "--max-size", "5MB", "-o", "/dev/null"},
                                                       {"record", "-o", "/no/such/folder/trace.glens"}}) {
        const CommandResult result = run_command(graphlens_with(options, {"echo", "ran"}));
        EXPECT_EQ(result.status, 2) << options.back();
        EXPECT_EQ(result.out, "");
    }
}

TEST(Record, NamesLightModeWhenAnotherToolHoldsCupti) {
    const TemporaryFolder folder;
    Strings command = graphlens_with({"record", "-o", folder / "trace.glens"}, {"true"});
    command.insert(command.begin(), {"env", "CUDA_INJECTION64_PATH=libother.so"});
    const CommandResult result = run_command(command);
    EXPECT_EQ(result.status, 3);
    EXPECT_THAT(result.err, HasSubstr("--light"));
}

TEST(Record, InsideAnotherRecordingFeedsBoth) {
    const TemporaryFolder folder;
    const Recorded outer({}, graphlens_with({"record", "-o", folder / "inner.glens"}, steps({"block"})));
    EXPECT_EQ(outer.trace.buffers.size(), 1);
    EXPECT_EQ(core::load_trace(folder / "inner.glens").buffers.size(), 1);
}

TEST(Record, InLightModeLeavesSymbolLookupsAsTheyAre) {
    EXPECT_EQ(run_command(steps({"symbols"})).out, "1\n1\n");
    const Recorded recorded({"--light"}, steps({"symbols", "block"}));
    EXPECT_EQ(recorded.result.out, "1\n1\n");
    EXPECT_EQ(recorded.trace.buffers.size(), 1);
}

TEST(Record, RotatesUnderASizeLimit) {
    // A part may end at any record, so only a block that is still held is sure to be in the last.
    const Recorded recorded({"--max-size", "1MB"}, steps({"flood", "held-block"}));
    EXPECT_THAT(gap_messages(recorded.trace), Contains(HasSubstr("deleted")));
    EXPECT_THAT(gap_messages(recorded.trace), ::testing::Not(Contains(HasSubstr("no work with CUDA"))));
    ASSERT_EQ(recorded.trace.buffers.size(), 1);
    EXPECT_EQ(recorded.trace.scopes[recorded.trace.buffers.begin()->allocated.scope].name, "whole \"run\"");
    EXPECT_FALSE(fs::exists(recorded.folder / "trace.part1.glens"));
    for (const fs::path& part : fs::directory_iterator(recorded.folder.path()))
        EXPECT_EQ(core::load_trace(part).exit_status, 0);
}

TEST(Record, WritesPartsThatOpenAsOneTrace) {
    const Recorded recorded({"--max-size", "8MB"}, steps({"flood", "block"}));
    const std::vector<fs::path> parts(fs::directory_iterator(recorded.folder.path()), {});
    const core::Trace joined = core::load_traces(parts);
    EXPECT_EQ(joined.processes.size(), 1);
    EXPECT_EQ(joined.buffers.size(), 1);
    EXPECT_THAT(gap_messages(joined), ::testing::Not(Contains(HasSubstr("goes on"))));
}

}  // namespace
}  // namespace graphlens::testing
