#include "runtime/model.hpp"
#include "tests/runtime/support/backend.hpp"

namespace graphlens::runtime {
namespace {

class ReducedPrecision : public OnBackend, public ::testing::WithParamInterface<std::string> {};

TEST_P(ReducedPrecision, StaysClose) {
    expect_runs_match(sample_case(GetParam()), {.precision = Precision::tf32}, 1e-2);
    expect_runs_match(sample_case(GetParam()), {.precision = Precision::fp16}, 2e-2);
    expect_runs_match(sample_case(GetParam()), {.precision = Precision::bf16}, 1e-1);
}

// The other samples make discrete choices, which rounding can change.
INSTANTIATE_TEST_SUITE_P(Samples, ReducedPrecision,
                         ::testing::Values("bert", "gpt2", "if_gate", "lstm", "mobilenet_v2", "resnet"),
                         [](const auto& tested) { return tested.param; });

class FullSize : public OnBackend, public ::testing::WithParamInterface<std::string> {};

TEST_P(FullSize, MatchesOnnxRuntime) {
    if (!python_has("torch torchvision transformers onnxscript"))
        GTEST_SKIP() << "exporting needs torch, torchvision, transformers and onnxscript";
    const Case network = generated_cases("full_size_cases", {GetParam()}).at(0);
    expect_runs_match(network, {}, 1e-4);
    expect_runs_match(network, {.eager = true}, 1e-4);
    expect_runs_match(network, {.precision = Precision::fp16}, 2e-2);
}

INSTANTIATE_TEST_SUITE_P(Networks, FullSize,
                         ::testing::Values("resnet50", "mobilenet_v2", "efficientnet_b0", "bert_base", "gpt2",
                                           "vit_b16", "llama"),
                         [](const auto& tested) { return tested.param; });

}  // namespace
}  // namespace graphlens::runtime
