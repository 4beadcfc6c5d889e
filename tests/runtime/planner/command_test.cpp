#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "core/model/graph_queries.hpp"
#include "core/support/files.hpp"
#include "runtime/onnx/import.hpp"
#include "runtime/plan_trace.hpp"
#include "tests/support/environment.hpp"

namespace graphlens::runtime {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using testing::run_graphlens;

std::string sample(const std::string& name, const std::string& file = "model.onnx") {
    return testing::source_file("sample_models/onnx") / name / file;
}

void expect_refusal(const std::vector<std::string>& arguments, const std::string& message) {
    const testing::CommandResult result = run_graphlens(arguments);
    EXPECT_EQ(result.status, 2) << message;
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result.err;
}

TEST(PlanCommand, ListsSegmentsWithReasonsAndOperators) {
    const auto segments = nlohmann::json::parse(
        run_graphlens({"plan", sample("detector"), "--format", "json"}).out)["segments"];
    std::string kinds;
    for (const auto& segment : segments) kinds += segment["kind"].get<std::string>() + " ";
    EXPECT_EQ(kinds, "graph eager graph eager graph ");
    EXPECT_THAT(segments[1]["reason"].get<std::string>(), HasSubstr("NonZero"));
    EXPECT_THAT(segments[3]["operators"].get<std::vector<std::string>>(),
                Contains(HasSubstr("NonMaxSuppression")));
}

TEST(PlanCommand, SaysWhatShapeItAssumedAndWhereWeightsLie) {
    EXPECT_THAT(run_graphlens({"plan", sample("bert")}).out, HasSubstr("--shape chooses another"));
    EXPECT_THAT(run_graphlens({"plan", sample("bert"), "--shape", "input_0=1x9"}).out,
                ::testing::Not(HasSubstr("note:")));
    EXPECT_THAT(run_graphlens({"plan", sample("loop_decoder")}).out,
                ::testing::ContainsRegex("device .* inside .*\\(If\\)"));
}

TEST(RecordedDetector, GivesEveryNodeATimeAndItsOperatorsName) {
    const auto result = run_graphlens(
        {"report", testing::source_file("sample_models/recordings/detector.glens"), "--format", "json"});
    const auto report = nlohmann::json::parse(result.out);
    EXPECT_TRUE(report["findings"].empty());
    EXPECT_THAT(report["segments"][1]["reason"].get<std::string>(), HasSubstr("NonZero"));
    ASSERT_EQ(report["graphs"].size(), 3);
    std::set<std::string> labels{"inputs (Copy)", "outputs (Copy)"};
    for (const ModelDefinition model = import_model(sample("detector")); const Node& node : model.graph.nodes)
        labels.insert(node.label());
    for (const auto& graph : report["graphs"]) {
        EXPECT_EQ(graph["node_list"].size(), graph["nodes"].get<size_t>());
        for (const auto& node : graph["node_list"]) {
            const auto fused = node["operator"].get<std::string>();
            EXPECT_THAT(labels, Contains(fused.substr(0, fused.find(" + "))));
            EXPECT_GT(node["time"]["median_ns"].get<double>(), 0) << fused;
        }
    }
}

TEST(RecordedResnet, ReportsChosenAndRejectedEngines) {
    EXPECT_THAT(
        run_graphlens({"report", testing::source_file("sample_models/recordings/runtime/resnet.glens")}).out,
        ::testing::ContainsRegex("cuDNN engine ConvFwd_ADD_RELU_FWD_eng.*rejected .*uses TF32"));
}

TEST(PlanTrace, HoldsSegmentsAndBodies) {
    EXPECT_EQ(plan_as_trace(sample("detector")).segments.size(), 5);
    const core::Trace trace = plan_as_trace(sample("loop_decoder"));
    const core::GraphId graph = trace.segments.begin()->graphs.at(0);
    EXPECT_GT(core::all_nodes(trace, graph).size(), trace.graphs[graph].nodes.size());
}

TEST(ModelCommands, RefuseWhatIsNotAModel) {
    const TemporaryFolder folder;
    write_file(folder / "cut.onnx", read_file(sample("resnet")).substr(0, 5000));
    std::filesystem::copy(sample("gpt2"), folder / "alone.onnx");
    for (const char* command : {"plan", "run"}) {
        expect_refusal({command, folder / "missing.onnx"}, "missing.onnx");
        expect_refusal({command, sample("resnet", "input_0.npy")}, "it is not an ONNX model");
        expect_refusal({command, folder / "cut.onnx"}, "it is not an ONNX model");
        expect_refusal({command, folder / "alone.onnx"}, "external data file 'model.onnx.data' is missing");
    }
}

TEST(ModelCommands, RefuseExternalDataOutsideTheModelsFolder) {
    const TemporaryFolder folder;
    std::filesystem::create_directory(folder / "inner");
    std::filesystem::copy(sample("gpt2", "model.onnx.data"), folder / "weights.data");
    std::string model = read_file(sample("gpt2"));
    for (size_t at = 0; (at = model.find("model.onnx.data", at)) != std::string::npos;)
        model.replace(at, 15, "../weights.data");
    write_file(folder / "inner/model.onnx", model);
    expect_refusal({"plan", folder / "inner/model.onnx"}, "outside the model's folder");
}

TEST(ModelCommands, RefuseInputsThatDoNotFit) {
    expect_refusal({"plan", sample("resnet"), "--shape", "input_0=1x3"}, "not float32 1x3");
    expect_refusal({"run", sample("resnet"), "--input", "input_0=" + sample("lstm", "input_0.npy")},
                   "input 'input_0' must be float32");
    expect_refusal({"run", sample("resnet"), "--input", "image=x.npy"}, "its inputs are: input_0");
    expect_refusal({"run", sample("resnet"), "--input", "x.npy"}, "--input NAME=FILE");
    expect_refusal({"run", sample("resnet"), "--iterations", "0"}, "whole number from 1");
    expect_refusal({"run", sample("resnet"), "--precision", "fp8"}, "model|tf32|fp16|bf16");
    expect_refusal({"run", sample("resnet"), "--eager", "--verify"}, "cannot go with --eager");
}

TEST(RunCommand, WithoutAGpuSaysSoAndKeepsAnEarlierTrace) {
    const TemporaryFolder folder;
    write_file(folder / "old.glens", "earlier");
    const auto result =
        testing::run_command({"env", "CUDA_VISIBLE_DEVICES=", install_prefix() / "bin/graphlens", "run",
                              sample("resnet"), "-o", folder / "old.glens"});
    EXPECT_EQ(result.status, 3);
    EXPECT_THAT(result.err, HasSubstr("running a model needs a GPU"));
    EXPECT_EQ(read_file(folder / "old.glens"), "earlier");
}

}  // namespace
}  // namespace graphlens::runtime
