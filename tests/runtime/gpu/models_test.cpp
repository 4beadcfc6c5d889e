#include "tests/runtime/support/models.hpp"

#include <cmath>

#include "runtime/model.hpp"
#include "tests/runtime/support/backend.hpp"

namespace graphlens::runtime {
namespace {

class ReducedPrecision : public OnBackendWith<std::string> {};

TEST_P(ReducedPrecision, StaysClose) {
    expect_runs_match(sample_case(GetParam()), {.precision = Precision::tf32}, 1e-2);
    expect_runs_match(sample_case(GetParam()), {.precision = Precision::fp16}, 2e-2);
    expect_runs_match(sample_case(GetParam()), {.precision = Precision::bf16}, 1e-1);
}

// The other samples make discrete choices, which rounding can change.
INSTANTIATE_TEST_SUITE_P(Samples, ReducedPrecision,
                         ::testing::Values("bert", "gpt2", "if_gate", "lstm", "mobilenet_v2", "resnet"),
                         [](const auto& tested) { return tested.param; });

class OwnKernels : public OnBackend {
protected:
    static void expect_same_as_libraries(const ModelDefinition& definition, const Shape& shape) {
        SCOPED_TRACE(format_shape(shape));
        const Tensors inputs{seeded_tensor({DataType::f32, shape}, 1)};
        const Tensors plain = backend::load(definition, {.eager = true, .fuse = false})(inputs);
        expect_close(backend::load(definition, {})(inputs), plain, 1e-5);
        expect_close(backend::load(definition, {.precision = Precision::fp16})(inputs), plain, 5e-3);
        expect_close(backend::load(definition, {.precision = Precision::bf16})(inputs), plain, 5e-2);
    }
};

TEST_F(OwnKernels, AttentionMatchesTheLibraries) {
    const ModelDefinition attention =
        model_of({-1, -1, -1, -1}, {{"Sin", {"x"}, {"k"}},
                                    {"Cos", {"x"}, {"v"}},
                                    {"Attention", {"x", "k", "v"}, {"y"}, {{"is_causal", int64_t{1}}}}});
    for (const Shape& shape : {Shape{1, 12, 197, 64}, {70, 4, 70, 24}, {200, 1, 5, 128}, {1, 2, 300, 64}})
        expect_same_as_libraries(attention, shape);
}

TEST_F(OwnKernels, ProductsMatchTheLibraries) {
    const ModelDefinition layer = model_of({-1, 768}, {{"MatMul", {"x", "w"}, {"p"}}, {"Gelu", {"p"}, {"y"}}},
                                           {{"w", seeded_tensor({DataType::f32, {768, 2312}}, 2)}});
    for (const int64_t rows : {1, 7, 128, 197, 700}) expect_same_as_libraries(layer, {rows, 768});
}

TEST_F(OwnKernels, FoldedNormalizationsMatchTheLibraries) {
    for (const Shape& shape : {Shape{1, 576}, {32, 384}, {128, 768}, {197, 768}, {700, 104}})
        expect_same_as_libraries(normalizing_layer(shape[1]), shape);
}

TEST_F(OwnKernels, ErfAndTanhAreAsExactAsFloat16) {
    std::vector<double> points{0, 65000, -65000, INFINITY, -INFINITY, NAN};
    for (int i = -6000; i <= 6000; ++i) points.push_back(i / 1024.0);
    const Tensor input = Tensor::of_reals({DataType::f16, {std::ssize(points)}}, points);
    const Tensors outputs = backend::load({{{port("x", input.shape(), DataType::f16)},
                                            {"e", "t"},
                                            {{"Erf", {"x"}, {"e"}}, {"Tanh", {"x"}, {"t"}}}}},
                                          {})({input});
    for (int64_t i = 0; i < input.size(); ++i) {
        const std::array exact{std::erf(input.real(i)), std::tanh(input.real(i))};
        for (size_t k = 0; k < exact.size(); ++k)
            ASSERT_THAT(outputs[k].real(i),
                        ::testing::NanSensitiveDoubleNear(
                            exact.at(k), std::isnan(exact.at(k)) ? 0 : 1e-6 + std::abs(exact.at(k)) / 2048));
    }
}

TEST_F(OwnKernels, AHugeUnalignedSliceIsWhole) {
    const Tensor three = Tensor::of_integers({DataType::i64, {1}}, {3});
    const Tensor end = Tensor::of_integers({DataType::i64, {1}}, {1'100'002});
    const Tensor last = Tensor::of_integers({DataType::i64, {1}}, {1});
    const Tensor input = seeded_tensor({DataType::f32, {4, 1'100'002}}, 0);
    const Tensor output =
        backend::load(model_of(input.shape(), {{"Slice", {"x", "three", "end", "last"}, {"y"}}},
                               {{"three", three}, {"end", end}, {"last", last}}),
                      {})({input})[0];
    std::string expected;
    for (size_t row = 0; row < 4; ++row)
        expected += input.bytes().substr(4 * (row * 1'100'002 + 3), 4 * 1'099'999);
    EXPECT_TRUE(output.bytes() == expected);
}

class FullSize : public OnBackendWith<std::string> {};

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
