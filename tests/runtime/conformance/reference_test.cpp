#include "tests/runtime/support/backend.hpp"

namespace graphlens::runtime {
namespace {

class OperatorCases : public OnBackend, public ::testing::WithParamInterface<size_t> {};

TEST_P(OperatorCases, MatchOnnxRuntime) {
    const size_t few = backend::is_gpu() ? SIZE_MAX : 1;
    for (const Case& tested : shard_of(generated_cases("operator_cases"), GetParam())) {
        expect_runs_match(tested, {.verify = backend::is_gpu()}, 1e-5);
        expect_runs_match(tested, {.eager = true, .fuse = false}, 1e-5, few);
        expect_runs_match(tested, {.precision = Precision::fp16}, 1e-2, few);
        if (backend::is_gpu())
            expect_runs_match(tested, {.precision = Precision::fp16, .own_kernels = false}, 1e-2);
    }
}

INSTANTIATE_TEST_SUITE_P(Shard, OperatorCases, ::testing::Range<size_t>(0, kShards));

class SampleModels : public OnBackend, public ::testing::WithParamInterface<std::string> {};

TEST_P(SampleModels, MatchOnnxRuntimeWithFreshInputs) {
    expect_runs_match(sample_case(GetParam()), {}, 1e-4, backend::is_gpu() ? SIZE_MAX : 2);
    if (backend::is_gpu()) expect_runs_match(sample_case(GetParam()), {.eager = true}, 1e-4);
}

INSTANTIATE_TEST_SUITE_P(All, SampleModels,
                         ::testing::Values("bert", "detector", "gpt2", "if_gate", "loop_decoder", "lstm",
                                           "mobilenet_v2", "resnet", "training_step"),
                         [](const auto& tested) { return tested.param; });

}  // namespace
}  // namespace graphlens::runtime
