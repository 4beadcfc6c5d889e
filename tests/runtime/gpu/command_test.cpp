#include <fmt/format.h>
#include <gmock/gmock.h>

#include <thread>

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

TEST_F(RunOnGpu, ProcessesShareACacheAndRebuildItsDamagedEntries) {
    const TemporaryFolder folder;
    const auto run = [&](const std::string& name) {
        const auto result = run_graphlens({"run", sample("resnet") / "model.onnx", "--input",
                                           "input_0=" + (sample("resnet") / "input_0.npy").string(),
                                           "--cache-dir", folder / "cache", "--output-dir", folder / name});
        ASSERT_EQ(result.status, 0) << result.err;
        expect_close({read_tensor(folder / name / "output_0.npy")},
                     {read_tensor(sample("resnet") / "output_0.npy")}, 1e-4);
    };
    std::jthread other(run, "first");
    run("second");
    other.join();
    for (const auto& entry : std::filesystem::directory_iterator(folder / "cache"))
        std::filesystem::resize_file(entry, entry.file_size() - 1);
    run("third");
}

TEST_F(RunOnGpu, TheEmbeddingExampleDoublesThreeTimes) {
    EXPECT_EQ(testing::run_command({install_prefix() / "bin/examples/embedding_example"}).out,
              "8 0 24 0 from 1 capture and 3 launches\n");
}

struct Recording {
    std::string name;  ///< Under sample_models/recordings, or empty for one that is not kept.
    std::string model;
    std::vector<std::string> options;
};

class RecordedRun : public OnBackendWith<Recording> {};

TEST_P(RecordedRun, HasNoFindingAndNamesItsOperators) {
    const auto& [name, model, options] = GetParam();
    const TemporaryFolder scratch;
    const char* kept = std::getenv("GRAPHLENS_KEEP_RECORDINGS");
    const std::filesystem::path trace =
        (kept != nullptr && !name.empty() ? kept : scratch.path()) / (name + ".glens");
    std::filesystem::create_directories(trace.parent_path());

    // From the top of the tree, so that the recording holds relative paths.
    const std::string folder = "sample_models/onnx/" + model;
    std::vector<std::string> command{"env",
                                     "-C",
                                     testing::source_file("."),
                                     install_prefix() / "bin/graphlens",
                                     "run",
                                     folder + "/model.onnx",
                                     "-o",
                                     trace};
    for (const std::string& option : options)
        command.push_back(
            option.ends_with(".npy")
                ? fmt::format("--input={}={}/{}", option.substr(0, option.size() - 4), folder, option)
                : option);
    const auto result = testing::run_command(command);
    ASSERT_EQ(result.status, 0) << result.err;
    const auto verdict = run_graphlens({"check", trace});
    EXPECT_EQ(verdict.status, 0) << verdict.out << verdict.err;
    EXPECT_THAT(run_graphlens({"report", trace}).out, HasSubstr("outputs (Copy)"));
}

INSTANTIATE_TEST_SUITE_P(
    Samples, RecordedRun,
    ::testing::ValuesIn(std::vector<Recording>{
        {"detector", "detector", {"input_0.npy", "--iterations=50"}},
        {"runtime/resnet", "resnet", {"--iterations=50", "--libraries-only"}},
        {"runtime/resnet_eager", "resnet", {"--iterations=20", "--libraries-only", "--eager"}},
        {"runtime/loop_decoder", "loop_decoder", {"input_0.npy", "input_1.npy", "--iterations=20"}},
        {"runtime/twin_whole", "mobilenet_v2", {"--iterations=300", "--libraries-only", "--no-overlap"}},
        {"runtime/twin_split",
         "mobilenet_v2",
         {"--iterations=300", "--libraries-only", "--no-overlap", "--max-graph-steps=8"}},
        {"", "detector", {"--iterations=20", "--threads=2"}},
        {"", "gpt2", {"--iterations=20", "--threads=2", "--precision=fp16"}}}));

}  // namespace
}  // namespace graphlens::runtime
