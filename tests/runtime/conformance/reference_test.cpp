#include "tests/runtime/support/backend.hpp"
#include "tests/runtime/support/models.hpp"
#include "tests/runtime/support/random_models.hpp"

namespace graphlens::runtime {
namespace {

class OperatorCases : public OnBackendWith<size_t> {};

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

class RandomModels : public OnBackendWith<size_t> {};

TEST_P(RandomModels, GiveTheSameFusedAndUnfusedEagerAndReplayed) {
    for (size_t round = 0; round < 3; ++round) {
        SCOPED_TRACE(round);
        // Vectors and tensor cores are only for tensors too large to interpret.
        const RandomModel model =
            random_model(GetParam() + round * kShards, backend::is_gpu() && round > 0 ? 300'000 : 600);
        const auto run = [&](const Options& options) {
            return backend::load(model.definition, options)(model.inputs);
        };
        const Tensors plain = run({.eager = true, .fuse = false});
        expect_close(run({}), plain, 1e-4);
        expect_close(run({.precision = Precision::fp16}), plain, 2e-2);
    }
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomModels, ::testing::Range<size_t>(0, kShards));

using Fusions = OnBackend;

TEST_F(Fusions, AFoldedNormalizationSurvivesRowsThatBarelyVary) {
    constexpr size_t kWidth = 64;
    ModelDefinition layer = normalizing_layer(kWidth);
    std::vector<double> identity(kWidth * kWidth);
    for (size_t i = 0; i < kWidth; ++i) identity[i * kWidth + i] = 1;
    layer.graph.initializers["w0"] = Tensor::of_reals({DataType::f32, {kWidth, kWidth}}, identity);
    // A row of zeros, one of equal numbers, and one whose mean is 60 times its deviation.
    std::vector<double> rows(kWidth);
    rows.resize(2 * kWidth, 7.3125);
    for (size_t i = 0; i < kWidth; ++i) rows.push_back(i % 3 == 0 ? 61 : 59);
    const Tensors inputs{Tensor::of_reals({DataType::f32, {3, kWidth}}, rows)};
    expect_close(backend::load(layer, {.precision = Precision::fp16})(inputs),
                 backend::load(layer, {.fuse = false})(inputs), 5e-3);
}

TEST_F(Fusions, ATableIsReadFromTheProductThatSharesIt) {
    const ModelDefinition tied = tied_embedding();
    const Tensors inputs{Tensor::of_integers({DataType::i64, {3}}, {0, 4098, 1234})};
    for (const bool own_kernels : {true, false})
        expect_close(backend::load(tied, {.precision = Precision::fp16, .own_kernels = own_kernels})(inputs),
                     backend::load(tied, {.fuse = false})(inputs), 2e-3);
}

using Indices = OnBackend;

TEST_F(Indices, OutOfRangeOnesReadTheNearestElementAndWriteNothing) {
    const ModelDefinition definition{{{port("x", {3}), port("i", {4}, DataType::i64)},
                                      {"gathered", "elements", "scattered"},
                                      {{"Gather", {"x", "i"}, {"gathered"}},
                                       {"GatherElements", {"x", "i"}, {"elements"}},
                                       {"ScatterElements", {"x", "i", "updates"}, {"scattered"}}},
                                      {{"updates", floats({5, 6, 7, 8})}}}};
    const Tensor indices = Tensor::of_integers({DataType::i64, {4}}, {INT64_MAX, INT64_MIN, 3, -2});
    expect_close(backend::load(definition, {})({floats({1, 2, 3}), indices}),
                 {floats({3, 1, 3, 2}), floats({3, 1, 3, 2}), floats({1, 8, 3})}, 0);
}

TEST_F(Indices, NegativeOnesCountFromTheEndInOneHotFromOpset11) {
    ModelDefinition definition = model_of({1}, {{"OneHot", {"x", "depth", "values"}, {"y"}}},
                                          {{"depth", floats({2})}, {"values", floats({0, 1})}});
    EXPECT_THAT(backend::load(definition, {})({floats({-1})})[0].reals(), ::testing::ElementsAre(0, 1));
    definition.opset = 10;
    EXPECT_THAT(backend::load(definition, {})({floats({-1})})[0].reals(), ::testing::ElementsAre(0, 0));
}

class SampleModels : public OnBackendWith<std::string> {};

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
