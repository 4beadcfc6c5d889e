#include <gmock/gmock.h>

#include "core/support/files.hpp"
#include "tests/runtime/support/backend.hpp"

namespace graphlens::runtime {
namespace {

using ::testing::HasSubstr;
using testing::run_graphlens;
using RunOnGpu = OnBackend;

std::filesystem::path sample(const std::string& name) {
    return testing::source_file("sample_models/onnx") / name;
}

TEST_F(RunOnGpu, WritesTheOutputsInTheModelsOrder) {
    const auto detector = sample("detector");
    for (const char* mode : {"--eager", "--verify", "--threads=4"}) {
        const TemporaryFolder folder;
        const auto result = run_graphlens({"run", detector / "model.onnx", "--input",
                                           "input_0=" + (detector / "input_0.npy").string(), "--iterations",
                                           "3", "--output-dir", folder / "new", mode});
        ASSERT_EQ(result.status, 0) << result.err;
        for (const char* output : {"output_0.npy", "output_1.npy"})
            expect_close({read_tensor(folder / "new" / output)}, {read_tensor(detector / output)}, 1e-4);
    }
}

TEST_F(RunOnGpu, SaysThatItMadeInputsUp) {
    const auto result = run_graphlens({"run", sample("bert") / "model.onnx", "--shape", "input_0=1x7"});
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.err, HasSubstr("input 'input_0' was not given, so it is filled with seeded values"));
    EXPECT_THAT(result.out, HasSubstr("float32 1x7x"));
}

class RecordedRun : public OnBackend, public ::testing::WithParamInterface<std::string> {};

TEST_P(RecordedRun, HasNoFindingAndNamesItsOperators) {
    const TemporaryFolder folder;
    const auto result = run_graphlens({"run", sample(GetParam()) / "model.onnx", "--iterations", "20",
                                       "--threads", "2", "-o", folder / "run.glens"});
    ASSERT_EQ(result.status, 0) << result.err;
    const auto verdict = run_graphlens({"check", folder / "run.glens"});
    EXPECT_EQ(verdict.status, 0) << verdict.out << verdict.err;
    EXPECT_THAT(run_graphlens({"report", folder / "run.glens"}).out, HasSubstr("outputs (Copy)"));
}

INSTANTIATE_TEST_SUITE_P(Samples, RecordedRun, ::testing::Values("detector", "loop_decoder", "gpt2"),
                         [](const auto& tested) { return tested.param; });

}  // namespace
}  // namespace graphlens::runtime
