#pragma once

#include "runtime/onnx/import.hpp"
#include "tests/support/environment.hpp"

/// Models with inputs and expected outputs, laid out as sample_models/generators/cases.py says.
namespace graphlens::runtime {

using Tensors = std::vector<Tensor>;

struct Case {
    struct Run {
        Tensors inputs;
        Tensors outputs;
    };
    std::filesystem::path folder;

    std::string name() const { return folder.filename(); }
    std::filesystem::path model() const { return folder / "model.onnx"; }
    std::vector<Run> runs() const;
};

/// The cases that a script of sample_models/generators writes. They are kept in the build folder until a
/// generator changes. Throws if the script fails.
std::vector<Case> generated_cases(const std::string& script, const std::vector<std::string>& arguments = {});
bool python_has(const std::string& modules);

/// One of sample_models/onnx, with fresh inputs after its shipped ones.
Case sample_case(const std::string& name);
Case operator_case(const std::string& name);

/// A long list of cases is dealt out to this many tests, so that they can run side by side.
inline constexpr size_t kShards = 16;
std::vector<Case> shard_of(const std::vector<Case>& cases, size_t shard);

/// Expects equal types, and a relative L2 error within `limit` for reals and of 0 for the rest.
/// Returns the largest error.
double expect_close(const Tensors& actual, const Tensors& expected, double limit);

}  // namespace graphlens::runtime
