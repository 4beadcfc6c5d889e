// A test rig that keeps its own CUDA code, and a model, free of capture faults. Run it from the project's
// root.
#include <cuda_runtime_api.h>

#include "core/support/files.hpp"
#include "profiler/matchers.hpp"
#include "runtime/model.hpp"
#include "runtime/tensor/npy.hpp"

namespace {

using namespace graphlens::profiler;

constexpr size_t kBytes = 4096;

class Rig : public ::testing::Test {
protected:
    void SetUp() override {
        if (cudaStreamCreate(&stream_) != cudaSuccess) GTEST_SKIP() << "no GPU";
        ASSERT_EQ(cudaMalloc(&input_, kBytes), cudaSuccess);
        ASSERT_EQ(cudaMalloc(&output_, kBytes), cudaSuccess);
    }

    /// The code under test: it captures a step, and replays it.
    void capture() {
        cudaGraph_t graph = nullptr;
        cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal);
        cudaMemsetAsync(input_, 1, kBytes, stream_);
        cudaMemcpyAsync(output_, input_, kBytes, cudaMemcpyDeviceToDevice, stream_);
        cudaStreamEndCapture(stream_, &graph);
        cudaGraphInstantiate(&step_, graph);
        cudaGraphDestroy(graph);
    }
    void replay() { cudaGraphLaunch(step_, stream_); }
    void release_input() { cudaFree(input_); }

private:
    cudaStream_t stream_ = nullptr;
    void* input_ = nullptr;
    void* output_ = nullptr;
    cudaGraphExec_t step_ = nullptr;
};

TEST_F(Rig, ReplaysOneCleanGraph) {
    capture();
    Recorder recorder;
    for (int i = 0; i < 20; ++i) replay();
    const Recording recording = recorder.stop();

    EXPECT_THAT(recording, HasNoFindings());
    EXPECT_THAT(recording, HasAtMostSegments(1));
    EXPECT_THAT(recording, HasNoRecapture());
    ASSERT_EQ(recording.graphs.size(), 1U);
    EXPECT_EQ(recording.graphs[0].launches, 20U);
    EXPECT_GT(recording.graphs[0].nodes.at(1).times.median.count(), 0);
}

TEST_F(Rig, NoticesCapturingForEveryStep) {
    Recorder recorder;
    for (int i = 0; i < 3; ++i) {
        capture();
        replay();
    }
    EXPECT_EQ(recorder.stop().recaptures, 2U);
}

TEST_F(Rig, RunsTheModelAsOneGraph) {
    const graphlens::runtime::Model model("sample_models/onnx/resnet/model.onnx");
    const graphlens::runtime::Tensor image =
        graphlens::runtime::parse_npy(graphlens::read_file("sample_models/onnx/resnet/input_0.npy"));
    model.run({image.view()});

    Recorder recorder;
    for (int i = 0; i < 5; ++i) model.run({image.view()});
    const Recording recording = recorder.stop();

    EXPECT_THAT(recording, HasNoFindings());
    EXPECT_THAT(recording, HasNoRecapture());
    EXPECT_EQ(recording.graphs.size(), 1U);
}

TEST_F(Rig, NamesTheLineThatFreedACapturedBuffer) {
    capture();
    Recorder recorder;
    release_input();
    replay();
    const Recording recording = recorder.stop();

    ASSERT_THAT(recording, HasFinding("freed-address"));
    EXPECT_THAT(recording.findings[0].text, ::testing::HasSubstr("rig_test.cpp"));
}

}  // namespace
