#include <cmath>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "tests/runtime/support/backend.hpp"

namespace graphlens::runtime {
namespace {

struct About {
    std::string operator_type;
    bool is_eligible = false;
    double relative = 0;
    double absolute = 0;
};

/// ONNX's references round after every step, and add in another order. So its tolerance is widened by a few
/// units in the last place of the largest element.
double rounding_allowance(const Tensor& expected) {
    double largest = 0;
    for (const double element : expected.reals())
        if (std::isfinite(element)) largest = std::max(largest, std::abs(element));
    const DataType type = expected.type().element;
    return largest * (type == DataType::bf16 ? 0x1p-6 : type == DataType::f16 ? 0x1p-9 : 0x1p-20);
}

std::string mismatch(const Tensor& actual, const Tensor& expected, const About& about) {
    if (actual.type() != expected.type()) return actual.type().text() + " is not " + expected.type().text();
    if (!is_real(expected.type().element))
        return actual.bytes() == expected.bytes() ? "" : "the integers differ";
    const double absolute = about.absolute + rounding_allowance(expected);
    for (int64_t i = 0; i < actual.size(); ++i) {
        const double got = actual.real(i);
        const double wanted = expected.real(i);
        const bool is_close =
            std::isfinite(wanted) && std::abs(got - wanted) <= absolute + about.relative * std::abs(wanted);
        if (!is_close && got != wanted && (!std::isnan(got) || !std::isnan(wanted)))
            return fmt::format("element {} is {}, not {}", i, got, wanted);
    }
    return "";
}

/// "passed", or "refused", "wrong" or "failed" with the cause.
std::string verdict_on(const Case& tested, const About& about) try {
    const backend::Runner run = backend::load(import_model(tested.model()), {});
    if (!about.is_eligible) return "loaded";
    for (const auto& [inputs, expected] : tested.runs()) {
        const Tensors actual = run(inputs);
        for (size_t i = 0; i < expected.size(); ++i)
            if (const std::string cause = mismatch(actual.at(i), expected[i], about); !cause.empty())
                return fmt::format("wrong: output {}: {}", i, cause);
    }
    return "passed";
} catch (const InputError& error) {
    return fmt::format("refused: {}", error.what());
} catch (const std::exception& error) {
    return fmt::format("failed: {}", error.what());
}

class OnnxNodeTests : public OnBackendWith<size_t> {};

TEST_P(OnnxNodeTests, NineInTenPassAndTheRestAreRefused) {
    size_t eligible = 0;
    size_t passed = 0;
    for (const Case& tested : shard_of(generated_cases("node_cases"), GetParam())) {
        About about;
        open_file(tested.folder / "about") >> about.operator_type >> about.is_eligible >> about.relative >>
            about.absolute;
        const std::string verdict = verdict_on(tested, about);
        EXPECT_FALSE(verdict.starts_with("wrong") || verdict.starts_with("failed"))
            << tested.name() << ": " << verdict;
        if (!about.is_eligible) continue;
        // sample_models/generators/operator_table.py reads these lines.
        fmt::print("node test\t{}\t{}\t{}\n", about.operator_type, tested.name(), verdict);
        ++eligible;
        passed += verdict == "passed" ? 1 : 0;
    }
    EXPECT_GT(eligible, 0);
    EXPECT_GE(10 * passed, 9 * eligible);
}

INSTANTIATE_TEST_SUITE_P(Shard, OnnxNodeTests, ::testing::Range<size_t>(0, kShards));

}  // namespace
}  // namespace graphlens::runtime
