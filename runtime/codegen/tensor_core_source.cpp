#include "runtime/codegen/printer.hpp"
#include "runtime/codegen/tensor_core_code.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

constexpr int64_t kUnit = 8;

/// The index of the element at `offset` in the memory of `value`.
Index index_at(const Value& value, const Expr& offset) {
    const Shape strides = value->strides();
    Index index;
    for (size_t axis = 0; axis < strides.size(); ++axis)
        index.push_back(offset / strides[axis] % value->shape[axis]);
    return index;
}

bool reads_memory(const Expr& expr) {
    bool reads = false;
    visit({expr}, [&](const Expr& part) { reads = reads || part->source; });
    return reads;
}

/// The lambdas `gather` and `finish`, for sums that lie in rows of `columns`.
void print_finish(Printer& printer, const TensorCoreKernel& kernel, int64_t columns) {
    const Kernel& finish = kernel.finish();
    const Expr row = make_variable(kernel.sums()->size() / columns);
    const Expr column = make_variable(columns);
    const auto is_sum = [&](const Expr& expr) {
        return expr->source == kernel.sums() ? fetch(expr->source, 0) : expr;
    };
    const std::vector<Expr> results =
        rewrite({finish.element, offset_in(*finish.output, *finish.scatter)}, is_sum);
    const LoopNest nest = make_loop_nest(
        row, column, substitute(results, finish.domain, index_at(kernel.sums(), row * columns + column)));
    printer.on_chip[kernel.sums()] = "(&sum)";

    std::map<size_t, std::string> gathered;
    std::string members;
    std::string fetches;
    for (size_t which = 0; which < nest.instructions.size(); ++which) {
        const Expr& expr = nest.instructions[which].expr;
        if (expr->op != Op::fetch || expr->source == kernel.sums() || reads_memory(expr->operands[0]))
            continue;
        gathered[which] = fmt::format("gathered.v{}", which);
        members += fmt::format("{} v{}; ", storage_name(expr->source->format.storage), which);
        fetches += printer.fetch_text(nest, which) + ", ";
    }
    // The compiler drops the instructions that each of the two does not need.
    printer.line(
        "struct Gathered {{ {}}};\nconst auto gather = [&](int row, int column) {{\nconst float sum = 0;",
        members);
    printer.print_point(nest);
    printer.line("return Gathered{{{}}};\n}};", fetches);
    printer.line("const auto finish = [&](int row, int column, Gathered gathered, float sum) {{");
    printer.print_point(nest, gathered);
    printer.line("out[v{}] = v{};\n}};", nest.offset(), nest.element());
}

/// Where a unit of a row of the left operand lies, or -1 in a convolution's padding.
Expr locate(const Contraction& problem, const Expr& row, const Expr& unit) {
    const MatrixProduct product = as_matrix_product(problem);
    const auto* convolution = std::get_if<Convolution>(&problem);
    if (convolution == nullptr) return row * product.k + unit * kUnit;
    const Index output = index_at(convolution->y, row * product.n);
    const Index tap = index_at(convolution->w, unit * kUnit);
    Index input{output[0], tap[1]};
    Expr exists = literal({.integer = 1}, DataType::boolean);
    for (size_t axis = 0; axis < convolution->strides.size(); ++axis) {
        input.push_back(output[2 + axis] * convolution->strides[axis] +
                        tap[2 + axis] * convolution->dilations[axis] - convolution->padding[axis]);
        exists = exists && in_range(input.back(), convolution->x->shape[2 + axis]);
    }
    return select(exists, offset_in(*convolution->x, input), -1);
}

KernelSource print_product(Printer& printer, const TensorCoreKernel& kernel, const TiledProduct& form) {
    const MatrixProduct product = as_matrix_product(form.problem);
    const Tiling& tiling = form.tiling;
    const Expr row = make_variable(product.m);
    const Expr unit = make_variable(product.k / kUnit);
    const LoopNest nest = make_loop_nest(row, unit, {locate(form.problem, row, unit)});
    const std::string a = printer.name_of_source(product.a);
    const std::string w = printer.name_of_source(printer.loaded_early = product.b);
    printer.line("const auto locate = [](int row, int column) {{");
    printer.print_point(nest);
    printer.line("return v{};\n}};", nest.results[0]);
    print_finish(printer, kernel, product.n);
    printer.line("tiled_product<{}, {}, {}, {}, {}, {}, {}, {}, {}, {}>({}, {}, locate, gather, finish);",
                 storage_name(product.a->format.storage), product.m, product.n, product.k, tiling.row_tiles,
                 tiling.column_tiles, tiling.row_warps, tiling.depth_warps, tiling.splits,
                 tiling.chunks(product.k), a, w);
    if (tiling.splits > 1) printer.attributes = fmt::format("__cluster_dims__({}, 1, 1)", tiling.splits);
    return {std::string(device_code::kTiledProduct),
            {},
            static_cast<unsigned>(tiling.blocks(product.m, product.n)),
            static_cast<unsigned>(tiling.threads()),
            static_cast<unsigned>(tiling.shared_bytes(product.k))};
}

/// A lambda that computes a unit of `operand`: matrices of `rows` x `depth`, or their transposes.
void print_loader(Printer& printer, std::string_view name, const Kernel& operand, int64_t rows, int64_t depth,
                  bool is_transposed) {
    const Expr row = make_variable(operand.output->size() / depth);
    const Expr unit = make_variable(depth / kUnit);
    const Shape& shape = operand.output->shape;
    std::vector<Expr> elements;
    for (int64_t i = 0; i < kUnit; ++i) {
        const Index matrix =
            is_transposed ? Index{unit * kUnit + i, row % rows} : Index{row % rows, unit * kUnit + i};
        elements.push_back(
            operand.at(joined(unflatten(row / rows, part(shape, 0, std::ssize(shape) - 2)), matrix)));
    }
    const LoopNest nest = make_loop_nest(row, unit, elements);
    printer.line("const auto {} = [&](int row, int column) {{", name);
    printer.print_point(nest);
    std::string list;
    for (const size_t result : nest.results) list += fmt::format("v{}, ", result);
    printer.line("return Unit<{}>{{{{{}}}}};\n}};", storage_name(operand.output->format.storage), list);
}

void print_weighing(Printer& printer, const Kernel& weights, const Value& scores) {
    const int64_t length = scores->shape.back();
    const Expr row = make_variable(scores->size() / length);
    const Expr column = make_variable(length);
    const auto within_row = [&](const Expr& expr) {
        return expr->source == scores ? fetch(scores, offset_in(*scores, expr->operands) % length) : expr;
    };
    const Expr element = weights.at(index_at(weights.output, row * length + column));
    LoopNest nest = make_loop_nest(row, column, rewrite({element, column}, within_row));
    nest.lanes = 32;
    printer.on_chip[scores] = "scores";
    printer.line("const auto weigh = [&](int row, unsigned lane, const float* scores, auto* weights) {{");
    printer.print_row(nest, "weights");
    printer.line("}};");
}

KernelSource print_attention(Printer& printer, const TensorCoreKernel& kernel, const FusedAttention& form) {
    const auto& [scoring, mixing] = form;
    const std::vector<Kernel>& parts = kernel.definition;
    print_loader(printer, "query", parts[FusedAttention::queries], scoring.m, scoring.k,
                 scoring.a_transposed);
    print_loader(printer, "key", parts[FusedAttention::keys], scoring.n, scoring.k, !scoring.b_transposed);
    print_loader(printer, "value", parts[FusedAttention::values], mixing.k, mixing.n, mixing.b_transposed);
    print_weighing(printer, parts[FusedAttention::weights], parts[FusedAttention::scores].output);
    print_finish(printer, kernel, mixing.n);
    printer.line("fused_attention<{}, {}, {}, {}, {}>(query, key, value, weigh, gather, finish);",
                 storage_name(scoring.a->format.storage), scoring.m, scoring.n, scoring.k, mixing.n);
    return {std::string(device_code::kFusedAttention),
            {},
            static_cast<unsigned>(scoring.batch * divide_up(scoring.m, Tiling::kRows)),
            FusedAttention::kThreads,
            static_cast<unsigned>(form.shared_bytes())};
}

}  // namespace

KernelSource generate_kernel(const TensorCoreKernel& kernel, const std::vector<const Node*>& origins) {
    Printer printer;
    const auto* product = std::get_if<TiledProduct>(&kernel.form);
    KernelSource launch = product != nullptr
                              ? print_product(printer, kernel, *product)
                              : print_attention(printer, kernel, std::get<FusedAttention>(kernel.form));
    launch.text.insert(0, device_code::kTensorCores);
    return printer.finish(std::move(launch), *kernel.finish().output, origins);
}

}  // namespace graphlens::runtime
