#pragma once

#include "runtime/options.hpp"
#include "tests/runtime/support/cases.hpp"

/// What runs models in the conformance tests. Each test program defines it.
namespace graphlens::runtime::backend {

using Runner = std::function<Tensors(const Tensors& inputs)>;

Runner load(ModelDefinition definition, Options options);
std::optional<std::string> why_unavailable();
bool is_gpu();

}  // namespace graphlens::runtime::backend

namespace graphlens::runtime {

template <class Base>
class NeedingBackend : public Base {
protected:
    void SetUp() override {
        if (const auto reason = backend::why_unavailable()) GTEST_SKIP() << "no GPU: " << *reason;
    }
};

using OnBackend = NeedingBackend<::testing::Test>;
template <class Parameter>
using OnBackendWith = NeedingBackend<::testing::TestWithParam<Parameter>>;

/// Loads the case's model once, and expects its runs to match in turn. Prints the largest error.
void expect_runs_match(const Case& tested, const Options& options, double limit, size_t most_runs = SIZE_MAX);

}  // namespace graphlens::runtime
