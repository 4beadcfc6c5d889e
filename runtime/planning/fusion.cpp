#include "runtime/planning/fusion.hpp"

#include <algorithm>

#include "runtime/planning/epilogues.hpp"
#include "runtime/planning/folded_norms.hpp"
#include "runtime/planning/own_kernels.hpp"
#include "runtime/planning/parallel_products.hpp"
#include "runtime/planning/sequences.hpp"
#include "runtime/planning/weights.hpp"

namespace graphlens::runtime {
namespace {

/// Keeps compilation quick, and a kernel's parameters within CUDA's limit.
constexpr size_t kMaxKernelNodes = 400;
/// Repeated work that costs less than launching one more kernel.
constexpr double kFreeWork = 20'000;
constexpr int64_t kColumnsForOneBlock = 8192;

void remove_dead_steps(Block& block, std::set<Value>& needed) {
    Block kept;
    for (auto step = block.rbegin(); step != block.rend(); ++step) {
        const bool is_transfer = std::holds_alternative<Transfer>(step->action);
        if (!is_transfer &&
            std::ranges::none_of(step->writes(), [&](const Value& v) { return needed.contains(v); }))
            continue;
        if (auto* conditional = std::get_if<Conditional>(&step->action)) {
            // The next iteration reads what this one writes.
            for (const Value& value : step->reads())
                if (value->is_variable) needed.insert(value);
            for (Block& body : conditional->bodies) remove_dead_steps(body, needed);
        }
        for (const Value& value : step->reads()) needed.insert(value);
        kept.push_back(std::move(*step));
    }
    block.assign(std::move_iterator(kept.rbegin()), std::move_iterator(kept.rend()));
}

/// A kernel that only picks elements, by index arithmetic: a reshape, transpose, slice or broadcast.
bool is_view(const Kernel& kernel) { return kernel.element->op == Op::load && kernel.sources().size() == 1; }

/// Each thread may read the element that it is about to overwrite, and no other.
bool races_with_itself(const Kernel& kernel) {
    bool races = false;
    visit(kernel.expressions(), [&](const Expr& expr) {
        if (expr->source != kernel.output) return;
        races = races || kernel.scatter || cost_of(kernel).longest_reduction > 0 ||
                !std::ranges::equal(expr->operands, kernel.domain, &Expr::same_as);
    });
    return races;
}

/// A copy into the layout that a convolution asked for, whose windows would otherwise read far and wide.
bool arranges_channels(const Kernel& kernel) {
    return kernel.output->format_is_fixed && kernel.output->format.layout == Layout::channels_last &&
           std::ranges::none_of(kernel.sources(), [](const Value& source) {
               return source->format.layout == Layout::channels_last;
           });
}

bool pays_to_merge(const Kernel& producer, const Kernel& consumer, const Kernel& merged) {
    const KernelCost first = cost_of(producer);
    const KernelCost second = cost_of(consumer);
    const KernelCost both = cost_of(merged);
    if (both.nodes > kMaxKernelNodes || both.work > 2 * (first.work + second.work) + kFreeWork) return false;
    if (second.longest_reduction > 0 && arranges_channels(producer)) return false;
    if (first.longest_reduction == 0) return true;
    // A reduction is shared by the threads of one block, and one inside another runs on a single thread.
    return !both.has_inner_reduction &&
           both.columns <= std::max(kColumnsForOneBlock, 4 * both.longest_reduction);
}

void inline_into_readers(Uses& uses, size_t position) {
    const Kernel producer = std::get<Kernel>(uses.step(position).action);
    const std::set<size_t> readers = uses.readers(producer.output);
    if (!is_view(producer) && (readers.size() > 1 || uses.is_result(producer.output))) return;
    for (const size_t reader : readers) {
        const auto* consumer = std::get_if<Kernel>(&uses.step(reader).action);
        if (consumer == nullptr || !uses.can_move(position, reader)) continue;
        Kernel merged = consumer->inlining(producer);
        if (races_with_itself(merged) || !pays_to_merge(producer, *consumer, merged)) continue;
        uses.replace(reader, std::move(merged));
        uses.step(reader).absorb_origins(uses.step(position));
    }
}

/// A copy that leaves every byte where it was needs no step.
void share_memory_of_source(Uses& uses, size_t position) {
    const Kernel& kernel = std::get<Kernel>(uses.step(position).action);
    if (!is_view(kernel)) return;
    const Value& source = kernel.element->source;
    if (source->is_variable || source->format.storage != kernel.output->format.storage ||
        source->size() != kernel.output->size() ||
        !offset_in(*source, kernel.element->operands).same_as(offset_in(*kernel.output, kernel.domain)))
        return;
    kernel.output->alias_of = source;
    source->format_is_fixed = true;
    const std::set<size_t> readers = uses.readers(kernel.output);
    if (!readers.empty()) uses.step(*readers.begin()).absorb_origins(uses.step(position));
    uses.remove(position);
}

bool defines_value(const Step& step) {
    const auto* kernel = std::get_if<Kernel>(&step.action);
    return kernel != nullptr && !kernel->output->is_variable;
}

void inline_kernels(Uses& uses) {
    // From the back, so that readers which end up in one kernel count as one.
    for (size_t position = uses.size(); position-- > 0;) {
        if (uses.is_removed(position) || !defines_value(uses.step(position))) continue;
        inline_into_readers(uses, position);
        if (!uses.is_needed(std::get<Kernel>(uses.step(position).action).output)) uses.remove(position);
    }
}

void fuse_block(Block& block, const Values& results, const Planner& planner) {
    for (Step& step : block)
        if (auto* conditional = std::get_if<Conditional>(&step.action))
            for (Block& body : conditional->bodies) fuse_block(body, {}, planner);
    fuse_epilogues(block, results);
    merge_parallel_products(block, planner.tiles_small_products());
    Uses uses(block, results);
    inline_kernels(uses);
    // Products that became plain kernels may now merge with their neighbours.
    if (planner.options().own_kernels && choose_own_kernels(uses, planner)) inline_kernels(uses);
    fold_normalizations(uses);
    share_tables_with_products(uses);
    for (size_t position = 0; position < block.size(); ++position)
        if (!uses.is_removed(position) && defines_value(block[position]))
            share_memory_of_source(uses, position);
    uses.compact();
    if (planner.options().overlap_kernels) prefetch_next_weights(block);
    sequence_small_kernels(block);
}

}  // namespace

void optimize(Block& steps, const Values& results, const Planner& planner) {
    std::set<Value> needed(results.begin(), results.end());
    remove_dead_steps(steps, needed);
    if (planner.options().fuse) fuse_block(steps, results, planner);
}

}  // namespace graphlens::runtime
