#include "runtime/gpu/compiler.hpp"

#include <set>

#include "runtime/codegen/device_code.hpp"
#include "runtime/codegen/kernel_source.hpp"
#include "runtime/planning/outline.hpp"
#include "tests/runtime/support/cases.hpp"

namespace graphlens::runtime {
namespace {

constexpr int kOldestArchitecture = 75;

void add_sources(const Case& tested, const Options& options, int architecture,
                 std::set<std::string>& sources) {
    std::vector<TensorType> types;
    for (const Tensors inputs = tested.runs().at(0).inputs; const Tensor& input : inputs)
        types.push_back(input.type());
    Planner planner(import_model(tested.model()), options);
    planner.target(architecture);
    const Outline outline(planner, types);
    for (const Outline::Part& part : outline.parts()) {
        for_each_step(part.steps, [&](const Step& step) {
            if (const auto source = generate_kernel(step)) sources.insert(source->text);
        });
    }
}

void expect_compiles(const std::string& source, int architecture) {
    try {
        EXPECT_FALSE(compile_cuda(source, architecture).empty());
    } catch (const MachineError& error) {
        ADD_FAILURE() << error.what() << source;
    }
}

TEST(Compiler, CompilesTheWrittenKernels) {
    for (const std::string_view source : {device_code::kCopy, device_code::kSetCondition})
        for (const int architecture : {kOldestArchitecture, kHopper})
            expect_compiles(std::string(device_code::kOverlap).append(source), architecture);
}

TEST(Compiler, CompilesTheKernelsOfTheOperatorCasesForOldAndNewCards) {
    const std::vector<Case> cases = generated_cases("operator_cases");
    constexpr std::array kOthers{kOldestArchitecture, 80, kOldestArchitecture, 120};
    std::map<int, std::set<std::string>> sources;
    for (size_t i = 0; i < cases.size(); ++i)
        for (const int architecture : {kHopper, kOthers.at(i % kOthers.size())})
            add_sources(cases[i], {.precision = Precision::fp16}, architecture, sources[architecture]);
    EXPECT_GT(sources[kHopper].size(), 50);
    for (const auto& [architecture, texts] : sources)
        for (const std::string& source : texts) expect_compiles(source, architecture);
}

}  // namespace
}  // namespace graphlens::runtime
