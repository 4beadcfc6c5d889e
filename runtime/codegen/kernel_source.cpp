#include "runtime/codegen/kernel_source.hpp"

#include "runtime/codegen/printer.hpp"

namespace graphlens::runtime {

KernelSource generate_kernel(const Kernel& kernel, const ValueInfo& output,
                             const std::vector<const Node*>& origins) {
    constexpr int64_t kUsualThreads = 256;
    const LoopNest nest = make_loop_nest(kernel, output);
    const int64_t rows = nest.loops[LoopNest::kRows].extent;
    // Lanes of more than a warp meet at barriers, so they have a block to themselves.
    const int64_t threads = nest.lanes > 32             ? nest.lanes
                            : rows * nest.lanes > 32768 ? kUsualThreads
                                                        : kUsualThreads / 2;
    const int64_t rows_per_block = threads / nest.lanes;
    Printer printer;
    printer.line("const unsigned row = blockIdx.x * {0} + threadIdx.x / {1}, lane = threadIdx.x % {1};",
                 rows_per_block, nest.lanes);
    printer.line("await_inputs();\nif (row >= {}) return;", rows);
    printer.print_row(nest, "out");
    return printer.finish({.blocks = static_cast<unsigned>(divide_up(rows, rows_per_block)),
                           .threads = static_cast<unsigned>(threads)},
                          output, origins);
}

}  // namespace graphlens::runtime
