// The linked recorder, as far as it goes with no GPU. examples/test_rig tests the rest.
#include "core/support/files.hpp"
#include "profiler/matchers.hpp"
#include "tests/support/environment.hpp"

namespace graphlens::profiler {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TEST(LinkedRecorder, AnEmptyRecordingPassesNoMatcher) {
    const Recording recording = Recorder().stop();
    EXPECT_THAT(recording, Not(HasNoFindings()));
    EXPECT_THAT(recording, Not(HasAtMostSegments(5)));
    EXPECT_THAT(recording, Not(HasNoRecapture()));
    EXPECT_THAT(recording.problems.at(0), HasSubstr("no CUDA work"));
}

TEST(LinkedRecorder, MatchersJudgeWhatWasRecorded) {
    Recording recording{.findings = {{"small-graphs", Recording::Finding::Severity::note}},
                        .segments = {{}, {}}};
    EXPECT_THAT(recording, ::testing::AllOf(HasNoFindings(), HasAtMostSegments(2), HasNoRecapture()));
    recording.findings.push_back({"moved-address", Recording::Finding::Severity::warning});
    recording.recaptures = 1;
    EXPECT_THAT(recording, Not(::testing::AnyOf(HasNoFindings(), HasAtMostSegments(1), HasNoRecapture())));
    EXPECT_THAT(recording, HasFinding("moved-address"));
}

TEST(LinkedRecorder, RecordsOneScopeAtATime) {
    {
        const Recorder abandoned;
        EXPECT_THAT([] { Recorder().stop(); },
                    ThrowsMessage<std::runtime_error>(HasSubstr("another Recorder")));
    }
    Recorder recorder;
    recorder.stop();
    EXPECT_THAT([&] { recorder.stop(); }, ThrowsMessage<std::runtime_error>(HasSubstr("stopped already")));
}

TEST(LinkedRecorder, KeepsATraceOfItsOwnScopeOnly) {
    const TemporaryFolder folder;
    const std::string program = install_prefix() / "bin/test_programs/without_gpu";
    testing::run_command({program, "abort"});
    Recorder recorder({.trace = folder / "scope.glens"});
    EXPECT_THAT(recorder.stop().report, Not(HasSubstr("SIGABRT")));
    Recorder second({.trace = folder / "scope.glens"});
    testing::run_command({program, "abort"});
    EXPECT_THAT(second.stop().report, HasSubstr("SIGABRT"));
    EXPECT_THAT(testing::run_graphlens({"report", folder / "scope.glens"}).out, HasSubstr("SIGABRT"));
}

}  // namespace
}  // namespace graphlens::profiler
