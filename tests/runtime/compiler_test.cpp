#include "runtime/gpu/compiler.hpp"

#include <set>

#include "runtime/codegen/device_code.hpp"
#include "runtime/codegen/kernel_source.hpp"
#include "runtime/planning/outline.hpp"
#include "tests/runtime/support/cases.hpp"

namespace graphlens::runtime {
namespace {

constexpr int kOldestArchitecture = 75;

void add_sources(const Case& tested, const Options& options, std::set<std::string>& sources) {
    std::vector<TensorType> types;
    for (const Tensors inputs = tested.runs().at(0).inputs; const Tensor& input : inputs)
        types.push_back(input.type());
    const Planner planner(import_model(tested.model()), options);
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

TEST(Compiler, CompilesTheKernelsOfTheOperatorCases) {
    std::set<std::string> sources;
    for (const Case& tested : generated_cases("operator_cases"))
        add_sources(tested, {.precision = Precision::fp16}, sources);
    EXPECT_GT(sources.size(), 50);
    bool is_odd = false;
    for (const std::string& source : sources)
        expect_compiles(source, (is_odd = !is_odd) || source.find("mma.sync") != std::string::npos
                                    ? kHopper
                                    : kOldestArchitecture);
}

/// It takes a minute, and the GPU tests run these kernels anyway.
TEST(Compiler, DISABLED_CompilesTheKernelsOfTheNodeTests) {
    std::set<std::string> sources;
    for (const Case& tested : generated_cases("node_cases")) {
        try {
            if (!tested.runs().empty()) add_sources(tested, {}, sources);
        } catch (const InputError&) {
            continue;
        }
    }
    EXPECT_GT(sources.size(), 500);
    for (const std::string& source : sources) expect_compiles(source, kHopper);
}

}  // namespace
}  // namespace graphlens::runtime
