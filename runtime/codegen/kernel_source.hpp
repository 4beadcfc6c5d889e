#pragma once

#include <string>
#include <vector>

#include "runtime/ir/step.hpp"

namespace graphlens::runtime {

/// CUDA C++ for one kernel, which needs no header. Its arguments are `inputs`, then the output.
struct KernelSource {
    std::string text;
    std::vector<Value> inputs;
    unsigned blocks = 1;
    unsigned threads = 1;
    unsigned shared_bytes = 0;
};

/// The kernel is named after the types of `origins`. No other text of the model reaches the source.
KernelSource generate_kernel(const Kernel& kernel, const ValueInfo& output,
                             const std::vector<const Node*>& origins);
KernelSource generate_kernel(const TiledKernel& kernel, const std::vector<const Node*>& origins);
/// Its output is the last kernel's. Those of the others count among its inputs.
KernelSource generate_kernel(const KernelSequence& sequence, const std::vector<const Node*>& origins);
/// Nothing for a step that is not one kernel of our own. Its output is the last value that the step writes.
std::optional<KernelSource> generate_kernel(const Step& step);

}  // namespace graphlens::runtime
