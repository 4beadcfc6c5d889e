#include "runtime/gpu/cuda.hpp"
#include "runtime/model.hpp"
#include "tests/runtime/support/backend.hpp"
#include "tests/runtime/support/models.hpp"

namespace graphlens::runtime {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Call = GpuOperator::Call;
using CustomOperators = OnBackend;

/// The operator "Mine", which copies its input and then does `more`.
Options copying_then(const std::function<void(const Call&)>& more,
                     const std::string& why_not_capturable = {}) {
    const auto submit = [more](const Call& call) {
        cudaMemcpyAsync(call.outputs[0].data, call.inputs[0].data, call.inputs[0].type.bytes(),
                        cudaMemcpyDeviceToDevice, call.stream);
        more(call);
    };
    return {.gpu_operators = {{"Mine",
                               {[](const Node&, const std::vector<TensorType>& types) { return types; },
                                submit,
                                {},
                                why_not_capturable}}}};
}

void wait(const Call& call) { cudaStreamSynchronize(call.stream); }

std::vector<Node> quadrupling(const std::string& from, const std::string& to) {
    return {{"Add", {from, from}, {"twice"}},
            {"Mine", {"twice"}, {"copy"}, {}, "mine"},
            {"Add", {"copy", "copy"}, {to}}};
}

Statistics run_three_times(const Options& options, int64_t loops = 0) {
    const Model model(
        loops > 0 ? loop_of(loops, {2}, quadrupling("a", "b")) : model_of({2}, quadrupling("x", "y")),
        options);
    const double factor = 1U << (2 * std::max<int64_t>(loops, 1));
    for (const double first : {1, 2, 3})
        EXPECT_THAT(model.run({floats({first, -1}).view()})[0].reals(), ElementsAre(factor * first, -factor));
    return model.statistics();
}

TEST_F(CustomOperators, ACapturableOneIsCalledOnceAndNeverForWarmUp) {
    int calls = 0;
    EXPECT_EQ(run_three_times(copying_then([&](const Call&) { ++calls; })).graph_launches, 3);
    EXPECT_EQ(calls, 1);
}

TEST_F(CustomOperators, AnUncapturableOneRunsBetweenTwoGraphs) {
    const Statistics statistics = run_three_times(copying_then(wait, "it waits"));
    EXPECT_EQ(statistics.graph_launches, 6);
    EXPECT_THAT(statistics.isolations, IsEmpty());
}

TEST_F(CustomOperators, AnUncapturableOneSplitsALoopsBody) {
    EXPECT_EQ(run_three_times(copying_then(wait, "it waits"), 3).captures, 3);
}

TEST_F(CustomOperators, OneThatBreaksTheCaptureIsIsolated) {
    const Statistics statistics = run_three_times(copying_then(wait));
    EXPECT_EQ(statistics.graph_launches, 6);
    EXPECT_THAT(statistics.isolations, ElementsAre(HasSubstr("mine (Mine) broke the capture")));
}

TEST_F(CustomOperators, OneThatBreaksTheCaptureOfALoopsBodyIsIsolated) {
    EXPECT_THAT(run_three_times(copying_then(wait), 3).isolations,
                ElementsAre(HasSubstr("broke the capture")));
}

TEST_F(CustomOperators, OneThatLeavesAStreamUnjoinedIsIsolated) {
    const OwnedStream side = make_stream();
    const OwnedEvent fork = make_event(cudaEventDisableTiming);
    const DeviceMemory scratch = allocate_on_device(4);
    const auto forget_to_join = [&](const Call& call) {
        cudaEventRecord(fork.get(), call.stream);
        cudaStreamWaitEvent(side.get(), fork.get());
        cudaMemsetAsync(scratch.get(), 0, 4, side.get());
    };
    EXPECT_THAT(run_three_times(copying_then(forget_to_join)).isolations,
                ElementsAre(HasSubstr("mine (Mine) broke the capture")));
}

TEST_F(CustomOperators, AHostOneRunsBetweenTwoGraphs) {
    const HostOperator identity = [](const Node&, const Tensors& inputs) { return inputs; };
    EXPECT_EQ(run_three_times({.host_operators = {{"Mine", identity}}}).graph_launches, 6);
}

TEST_F(CustomOperators, VerifyNamesOneWhoseArgumentWasFrozen) {
    int calls = 0;
    Options options = copying_then(
        [&](const Call& call) { cudaMemsetAsync(call.outputs[0].data, 0x40 + ++calls, 4, call.stream); });
    options.verify = true;
    const Model model(model_of({2}, quadrupling("x", "y")), options);
    EXPECT_THAT([&] { model.run({floats({1, 2}).view()}); },
                ::testing::ThrowsMessage<VerifyError>(HasSubstr("at mine (Mine)")));
}

}  // namespace
}  // namespace graphlens::runtime
