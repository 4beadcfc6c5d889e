#include "runtime/codegen/kernel_source.hpp"

#include <algorithm>
#include <set>

#include "runtime/codegen/printer.hpp"
#include "runtime/codegen/thread_mapping.hpp"

namespace graphlens::runtime {

KernelSource generate_kernel(const Kernel& kernel, const ValueInfo& output,
                             const std::vector<const Node*>& origins) {
    constexpr int64_t kUsualThreads = 256;
    const LoopNest nest = map_to_threads(kernel, output);
    const int64_t rows = nest.loops[LoopNest::kRows].extent;
    // Lanes of more than a warp meet at barriers, so they have a block to themselves.
    const int64_t threads = nest.lanes > kWarp          ? nest.lanes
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

KernelSource generate_kernel(const KernelSequence& sequence, const std::vector<const Node*>& origins) {
    constexpr int64_t kThreads = KernelSequence::kThreads;
    Printer printer;
    printer.writes_sources = true;
    printer.line("await_inputs();");
    std::set<Value> read;  // Since the last barrier.
    std::set<Value> written;
    int64_t first_thread = 0;
    for (const Kernel& kernel : sequence.kernels) {
        std::vector<Value> sources = kernel.sources();
        std::ranges::transform(sources, sources.begin(), owner_of);
        if (read.contains(kernel.output) || written.contains(kernel.output) ||
            std::ranges::any_of(sources, [&](const Value& source) { return written.contains(source); })) {
            printer.line("__syncthreads();");
            read.clear();
            written.clear();
        }
        read.insert(sources.begin(), sources.end());
        written.insert(kernel.output);

        // Kernels between two barriers start on different warps, so that their loads are in flight together.
        const LoopNest nest = map_to_threads(kernel, *kernel.output, kThreads);
        const int64_t rows = nest.loops[LoopNest::kRows].extent;
        printer.line(
            "for (unsigned row = (threadIdx.x + {0}) % {1} / {2}, lane = threadIdx.x % {2}; row < {3}; row "
            "+= {4}) {{",
            kThreads - first_thread, kThreads, nest.lanes, rows, kThreads / nest.lanes);
        printer.print_row(
            nest, &kernel == &sequence.kernels.back() ? "out" : printer.name_of_source(kernel.output));
        printer.line("}}");
        first_thread = (first_thread + divide_up(rows * nest.lanes, kWarp) * kWarp) % kThreads;
    }
    return printer.finish({.threads = kThreads}, *sequence.kernels.back().output, origins);
}

std::optional<KernelSource> generate_kernel(const Step& step) {
    if (const auto* kernel = std::get_if<Kernel>(&step.action))
        return generate_kernel(*kernel, *kernel->output, step.origins);
    if (const auto* kernel = std::get_if<TiledKernel>(&step.action))
        return generate_kernel(*kernel, step.origins);
    if (const auto* sequence = std::get_if<KernelSequence>(&step.action))
        return generate_kernel(*sequence, step.origins);
    return std::nullopt;
}

}  // namespace graphlens::runtime
