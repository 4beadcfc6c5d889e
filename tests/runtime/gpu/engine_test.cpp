#include <fmt/format.h>

#include "core/support/files.hpp"
#include "runtime/engines/engine_tag.hpp"
#include "runtime/model.hpp"
#include "tests/runtime/support/backend.hpp"
#include "tests/runtime/support/models.hpp"

namespace graphlens::runtime {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Engines : public OnBackend {
protected:
    /// Runs the case, expects the right result, and returns the choice for the convolution with that label.
    EngineChoice choose(const Case& tested, Options options, double limit = 1e-5,
                        const std::string& label = "") {
        options.cache_folder = folder.path();
        options.own_kernels = false;
        const Model model(tested.model(), options);
        const Case::Run run = tested.runs()[0];
        expect_close(model.run(views_of(run.inputs)), run.outputs, limit);
        for (const EngineChoice& choice : model.statistics().engines) {
            if (choice.operators.find(label) == std::string::npos) continue;
            fmt::print("{}: {}\n", choice.operators, choice.text());
            return choice;
        }
        ADD_FAILURE() << "no convolution went to cuDNN";
        return {};
    }
    EngineChoice choose(const EnginePolicy& policy) {
        return choose(operator_case("conv_wide"), {.engines = policy}, 1e-4);
    }

    /// Errata that block the engine, with more fields for the rule.
    EnginePolicy blocking(const std::string& engine, const std::string& fields) {
        const EngineTag tag = EngineTag::parse(engine);
        write_file(
            folder / "errata.json",
            fmt::format(
                R"({{"version": 1, "rules": [{{"rule_id": "mine", "operation": "{}", "engine": {}, {}}}]}})",
                tag.operation, tag.engine, fields));
        return {.errata = folder / "errata.json"};
    }

    /// Which engines carry a note depends on the card and on cuDNN, so this looks for a convolution that has
    /// one.
    static void expect_filter(bool EnginePolicy::* allow, const std::string& reason) {
        const auto rejects = [&](const Case& tested, const Options& options) {
            const Model model(tested.model(), options);
            const Case::Run run = tested.runs()[0];
            expect_close(model.run(views_of(run.inputs)), run.outputs, 5e-2);
            return std::ranges::any_of(model.statistics().engines, [&](const EngineChoice& choice) {
                return choice.text().find(reason) != std::string::npos;
            });
        };
        for (const Case& tested :
             {sample_case("training_step"), operator_case("conv_wide"), operator_case("conv_3d"),
              operator_case("conv_transposed_1d_3d"), operator_case("conv_grouped"), sample_case("resnet")}) {
            for (const Precision precision : {Precision::model, Precision::tf32, Precision::fp16}) {
                Options options{.precision = precision,
                                .own_kernels = false,
                                .engines = {.autotune = true},
                                .cache_folder = ""};
                if (!rejects(tested, options)) continue;
                fmt::print("{} in precision {} has an engine that {}\n", tested.name(),
                           static_cast<int>(precision), reason);
                options.engines.*allow = true;
                EXPECT_FALSE(rejects(tested, options));
                return;
            }
        }
        ADD_FAILURE() << "no engine was rejected because it " << reason;
    }

    TemporaryFolder folder;
};

TEST_F(Engines, Float32KeepsOffTensorCoresUnlessAsked) {
    EXPECT_THAT(choose({}).engine, StartsWith("ConvFwd_eng"));
    EXPECT_FALSE(choose({}).uses_tensor_cores);
    EXPECT_TRUE(choose(operator_case("conv_wide"), {.precision = Precision::tf32}, 1e-2).uses_tensor_cores);
}

TEST_F(Engines, AutotuningRejectsTheSlower) {
    EXPECT_THAT(choose({}).rejections, Not(Contains(HasSubstr("µs against"))));
    EXPECT_THAT(choose({.autotune = true}).rejections, Contains(HasSubstr("µs against")));
}

TEST_F(Engines, AutotunedMatrixProductsAreRightAndKeptOnDisk) {
    for (int load = 0; load < 2; ++load)
        expect_runs_match(
            sample_case("bert"),
            {.own_kernels = false, .engines = {.autotune = true}, .cache_folder = folder.path()}, 1e-4);
}

TEST_F(Engines, AChoiceIsKeptOnDiskForItsPolicy) {
    const EngineChoice first = choose({.autotune = true});
    const EngineChoice second = choose({.autotune = true});
    EXPECT_FALSE(first.from_cache);
    EXPECT_TRUE(second.from_cache);
    EXPECT_EQ(second.text(), first.text());
    EXPECT_FALSE(choose({}).from_cache);
}

TEST_F(Engines, NondeterministicOnesNeedPermission) {
    expect_filter(&EnginePolicy::allow_nondeterministic, "is not deterministic");
}

TEST_F(Engines, ReducedPrecisionReductionsNeedPermission) {
    expect_filter(&EnginePolicy::allow_reduced_precision_reduction, "reduces in a lower precision");
}

TEST_F(Engines, TheWorkspaceLimitRejectsThoseThatNeedMore) {
    EXPECT_THAT(choose({.autotune = true, .workspace_limit = 0}).rejections,
                Contains(HasSubstr("needs a workspace of")));
}

TEST_F(Engines, APinnedOneIsUsedWithItsKnobs) {
    const std::string usual = choose({}).engine;
    const std::string other = choose(blocking(usual, R"("cudnn_version_start": 9000)")).engine;
    ASSERT_NE(other, usual);
    EXPECT_EQ(choose({.pinned = {{"y", other}}}).engine, other);
    EXPECT_THAT(refusal_of([&] { choose({.pinned = {{"*", "eng9999"}}}); }),
                HasSubstr("cannot run on the pinned engine"));
}

TEST_F(Engines, ErrataBlockOneForTheirVersionsAndShapes) {
    const std::string usual = choose({}).engine;
    const EngineChoice blocked = choose(blocking(
        usual,
        R"("cudnn_version_start": 90000, "cudnn_version_end": -1, "shape_format": "NCHW", "input_shape": [-1, 64, -1, -1])"));
    EXPECT_NE(blocked.engine, usual);
    EXPECT_THAT(blocked.rejections, Contains(usual + ": blocked by errata rule mine"));
    EXPECT_EQ(choose(blocking(usual, R"("cudnn_version_end": 90000)")).engine, usual);
    EXPECT_EQ(choose(blocking(usual, R"("shape_format": "NCHW", "input_shape": [-1, 65, -1, -1])")).engine,
              usual);
}

TEST_F(Engines, WithEveryHeuristicChoiceBlockedTheFallbackListServes) {
    std::string rules;
    for (int round = 0; round < 40; ++round) {
        write_file(folder / "errata.json", R"({"rules": [)" + rules + "]}");
        const EngineChoice choice = choose({.errata = folder / "errata.json"});
        if (choice.is_fallback) return;
        ASSERT_NE(choice.engine, "");
        const EngineTag tag = EngineTag::parse(choice.engine);
        rules += fmt::format(R"({}{{"operation": "ConvFwd", "engine": {}, "knob": [)",
                             rules.empty() ? "" : ",", tag.engine);
        for (const auto& [knob, value] : tag.knobs)
            rules += fmt::format(R"({}"k{}={}")", rules.ends_with('[') ? "" : ",", knob, value);
        rules += "]}";
    }
    ADD_FAILURE() << "the heuristics never ran out";
}

TEST_F(Engines, OneEngineDoesTheScaledAddBiasAndActivation) {
    const Case fused = operator_case("conv_bias_residual_relu");
    for (const Precision precision : {Precision::model, Precision::fp16})
        EXPECT_THAT(
            choose(fused, {.precision = precision}, precision == Precision::model ? 1e-5 : 1e-2, "(Relu)")
                .engine,
            StartsWith("ConvFwd_ADD_ADD_RELU_FWD_eng"));
    EXPECT_THAT(choose(fused, {.fuse = false}).engine, StartsWith("ConvFwd_eng"));
}

TEST_F(Engines, OneEngineDoesABatchNormalization) {
    EXPECT_THAT(choose(operator_case("conv_batch_norm_pool"), {}, 1e-5, "(BatchNormalization)").engine,
                StartsWith("ConvFwd_ADD_RELU_FWD_eng"));
}

TEST_F(Engines, ATrainingStepUsesBothBackwardPasses) {
    EXPECT_THAT(choose(sample_case("training_step"), {}, 1e-5, "ConvTranspose").engine,
                StartsWith("ConvBwdData_eng"));
    EXPECT_THAT(choose(sample_case("training_step"), {}, 1e-5, "ConvBackwardFilter").engine,
                StartsWith("ConvBwdFilter_eng"));
}

TEST_F(Engines, Int8RunsWithAndWithoutTensorCores) {
    for (const Case& tested : {operator_case("conv_integer"), operator_case("conv_quantized")}) {
        EXPECT_TRUE(choose(tested, {}).uses_tensor_cores);
        const EngineChoice vectorized = choose(tested, {.engines = {.allow_tensor_cores = false}});
        EXPECT_THAT(vectorized.engine, StartsWith("ConvFwd_eng"));
        EXPECT_FALSE(vectorized.uses_tensor_cores);
    }
}

}  // namespace
}  // namespace graphlens::runtime
