#include <bit>
#include <numeric>

#include "runtime/codegen/attention_code.hpp"
#include "runtime/codegen/printer.hpp"
#include "runtime/codegen/thread_mapping.hpp"
#include "runtime/codegen/tiled_code.hpp"
#include "runtime/codegen/tiled_product_code.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

constexpr int64_t kUnit = 8;
/// What memory delivers while a small product runs.
constexpr size_t kMostBytesAhead = 8U << 20U;

bool reads_memory(const Expr& expr) {
    bool reads = false;
    visit({expr}, [&](const Expr& part) { reads = reads || part->source; });
    return reads;
}

/// The lambdas `gather` and `finish`, for sums that lie in rows of `columns`. They count in vectors of
/// `width`.
void print_finish(Printer& printer, const TiledKernel& kernel, int64_t columns, int64_t width) {
    const Kernel& finish = kernel.finish();
    const Expr row = make_variable(kernel.sums()->size() / columns);
    const Expr column = make_variable(columns / width);
    const Expr position = make_variable(width);
    const auto* product = std::get_if<TiledProduct>(&kernel.form);
    const Value moments = product != nullptr ? product->moments : Value();
    const std::string stored_moments =
        moments && product->stores_moments ? printer.name_of_source(moments) : "";
    const auto from_chip = [&](const Expr& expr) {
        if (moments && expr->source == moments) return fetch(moments, expr->operands[1]);
        return expr->source == kernel.sums() ? fetch(expr->source, position) : expr;
    };
    const std::vector<Expr> results =
        rewrite({finish.element, offset_in(*finish.output, *finish.scatter)}, from_chip);
    const Index index = index_at(kernel.sums(), row * columns + column * width + position);
    LoopNest nest = make_loop_nest(row, column, substitute(results, finish.domain, index), position);
    nest.storage = finish.output->format.storage;
    printer.on_chip[kernel.sums()] = "sums.elements";
    if (moments) printer.on_chip[moments] = "moments.elements";
    std::map<size_t, std::string> gathered;
    std::string members;
    std::string fetches;
    for (size_t which = 0; which < nest.instructions.size(); ++which) {
        const Expr& expr = nest.instructions[which].expr;
        if (expr->op != Op::fetch || printer.on_chip.contains(expr->source) ||
            reads_memory(expr->operands[0]))
            continue;
        gathered[which] = fmt::format("gathered.v{}", which);
        members += fmt::format("Vector<{}, {}> v{}; ", storage_name(expr->source->format.storage),
                               nest.width(which), which);
        fetches += printer.fetch_text(nest, which) + ", ";
    }
    // The compiler drops the instructions that each of the two does not need.
    printer.line(
        "struct Gathered {{ {}}};\nconst auto gather = [&](int row, int column) {{\nconst Vector<float, {}> "
        "sums{{}};\nconst Vector<float, 2> moments{{}};",
        members, width);
    printer.print_point(nest);
    printer.line("return Gathered{{{}}};\n}};", fetches);
    printer.line(
        "const auto finish = [&](int row, int column, Gathered gathered, Vector<float, {}> sums, "
        "Vector<float, 2> moments = {{}}) {{",
        width);
    if (!stored_moments.empty())
        printer.line("if (column == 0) store_vector({} + 2 * row, moments);", stored_moments);
    printer.print_point(nest, gathered);
    printer.print_store(nest, "out");
    printer.line("}};");
}

/// Where a unit of a row of the left operand lies, or -1 in a convolution's padding.
Expr locate(const Contraction& problem, const Expr& row, const Expr& unit) {
    const MatrixProduct product = as_matrix_product(problem);
    const auto* convolution = std::get_if<Convolution>(&problem);
    const Expr k = unit * product.elements_per_unit();
    if (convolution == nullptr) return row * product.k + k;
    const Index output = index_at(convolution->y, row * product.n);
    const Index tap = index_at(convolution->w, k);
    Index input{output[0], tap[1]};
    Expr exists = literal({.integer = 1}, DataType::boolean);
    for (size_t axis = 0; axis < convolution->strides.size(); ++axis) {
        input.push_back(output[2 + axis] * convolution->strides[axis] +
                        tap[2 + axis] * convolution->dilations[axis] - convolution->padding[axis]);
        exists = exists && in_range(input.back(), convolution->x->shape[2 + axis]);
    }
    return select(exists, offset_in(*convolution->x, input), -1);
}

/// The lambda `multiply`. Its instruction names each sum, so it cannot be a template. Float32 needs none.
void print_multiply(Printer& printer, DataType storage, int64_t columns) {
    if (storage == DataType::f32) {
        printer.line("const auto multiply = nullptr;");
        return;
    }
    const int64_t count = columns / 2;
    std::string names;
    std::string sums;
    for (int64_t i = 0; i < count; ++i) {
        names += fmt::format("{}%{}", i > 0 ? "," : "", i);
        sums += fmt::format(R"({}"+f"(sums[{}]))", i > 0 ? "," : "", i);
    }
    printer.line(
        "const auto multiply = [](float* sums, unsigned a0, unsigned a1, unsigned a2, unsigned a3, u64 b, "
        "int adds) {{");
    printer.line(R"(asm volatile("{{.reg .pred p; setp.ne.b32 p, %{}, 0;")", count + 5);
    printer.line(R"("wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} {{{2}}},")", columns,
                 storage == DataType::f16 ? "f16" : "bf16", names);
    printer.line(R"("{{%{},%{},%{},%{}}}, %{}, p, 1, 1, 0;}}")", count, count + 1, count + 2, count + 3,
                 count + 4);
    printer.line(R"(: {} : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "l"(b), "r"(adds)); }};)", sums);
}

KernelSource print_product(Printer& printer, const TiledKernel& kernel, const TiledProduct& form) {
    const MatrixProduct product = as_matrix_product(form.problem);
    const Tiling& tiling = form.tiling;
    const Expr row = make_variable(product.m);
    const Expr unit = make_variable(product.k / product.elements_per_unit());
    const LoopNest nest = make_loop_nest(row, unit, {locate(form.problem, row, unit)});
    const std::string a = printer.name_of_source(product.a);
    const std::string w = printer.name_of_source(form.packed_weights);
    printer.loaded_early = {form.packed_weights, form.next_weights};
    print_multiply(printer, product.a->format.storage, tiling.columns());
    printer.line("const auto locate = [](int row, int column) {{");
    printer.print_point(nest);
    printer.line("return v{};\n}};", nest.results[0]);
    const int64_t sums_per_thread =
        divide_up(tiling.rows() * tiling.columns(), tiling.splits * tiling.threads());
    const auto width = std::gcd<int64_t, int64_t>(
        std::min<uint64_t>(std::bit_ceil<uint64_t>(sums_per_thread), kUnit), product.n);
    print_finish(printer, kernel, product.n, width);
    const bool is_padded = nest.expr(nest.element())->bounds.low < 0;
    KernelSource launch{std::string(device_code::kTiledProduct),
                        {},
                        static_cast<unsigned>(tiling.blocks(product)),
                        static_cast<unsigned>(tiling.threads()),
                        static_cast<unsigned>(tiling.shared_bytes(product))};
    printer.line("const auto prefetch_next = [&] {{");
    if (form.next_weights)
        printer.line("prefetch_in_bulk<{}, {}>({});", std::min(form.next_weights->bytes(), kMostBytesAhead),
                     launch.blocks, printer.name_of_source(form.next_weights));
    printer.line(
        "}};\ntiled_product<{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}>({}, {}, multiply, locate, "
        "gather, "
        "finish, prefetch_next);",
        product.m, product.n, product.k, tiling.row_groups, tiling.column_tiles, tiling.depth_groups,
        tiling.splits, tiling.sharers, tiling.chunks(product), width, is_padded, form.moments != nullptr, a,
        w);
    if (const int64_t cluster = tiling.splits * tiling.sharers; cluster > 1)
        printer.attributes = fmt::format("__cluster_dims__({}, 1, 1)", cluster);
    return launch;
}

/// A lambda that computes a unit of `operand`: matrices of `rows` x `depth`, or their transposes.
void print_loader(Printer& printer, std::string_view name, const Kernel& operand, int64_t rows, int64_t depth,
                  bool is_transposed) {
    const Expr row = make_variable(operand.output->size() / depth);
    const Expr unit = make_variable(depth / kUnit);
    const Shape& shape = operand.output->shape;
    const Expr position = make_variable(kUnit);
    const Expr along = unit * kUnit + position;
    const Index matrix = is_transposed ? Index{along, row % rows} : Index{row % rows, along};
    const Expr element =
        operand.at(joined(unflatten(row / rows, part(shape, 0, std::ssize(shape) - 2)), matrix));
    const LoopNest nest = make_loop_nest(row, unit, {element}, position);
    printer.line("const auto {} = [&](int row, int column) {{", name);
    printer.print_point(nest);
    printer.line("return {};\n}};",
                 result_as_vector(nest, nest.element(), operand.output->format.storage, kUnit));
}

void print_weighing(Printer& printer, const Kernel& weights, const Value& scores, bool in_registers) {
    const int64_t length = scores->shape.back();
    const Expr row = make_variable(scores->size() / length);
    const Expr column = make_variable(length);
    const auto within_row = [&](const Expr& expr) {
        return expr->source == scores ? fetch(scores, offset_in(*scores, expr->operands) % length) : expr;
    };
    const Expr element = weights.at(index_at(weights.output, row * length + column));
    LoopNest nest = make_loop_nest(row, column, rewrite({element, column}, within_row));
    nest.lanes = in_registers ? 4 : kWarp;
    printer.is_in_registers = in_registers;
    printer.on_chip[scores] = "scores";
    printer.line("const auto weigh = [&](int row, unsigned lane, const float* scores, auto* weights) {{");
    printer.approximates_softmax = true;
    printer.print_row(nest, "weights");
    printer.approximates_softmax = printer.is_in_registers = false;
    printer.line("}};");
}

KernelSource print_attention(Printer& printer, const TiledKernel& kernel, const FusedAttention& form) {
    const auto& [scoring, mixing, in_registers] = form;
    const std::vector<Kernel>& parts = kernel.definition;
    print_loader(printer, "query", parts[FusedAttention::queries], scoring.m, scoring.k,
                 scoring.a_transposed);
    print_loader(printer, "key", parts[FusedAttention::keys], scoring.n, scoring.k, !scoring.b_transposed);
    print_loader(printer, "value", parts[FusedAttention::values], mixing.k, mixing.n, mixing.b_transposed);
    print_weighing(printer, parts[FusedAttention::weights], parts[FusedAttention::scores].output,
                   in_registers);
    print_finish(printer, kernel, mixing.n, 2);
    printer.line("{}_attention<{}, {}, {}, {}, {}, {}>(query, key, value, weigh, gather, finish);",
                 in_registers ? "register" : "fused", storage_name(scoring.a->format.storage), scoring.m,
                 scoring.n, scoring.k, mixing.n, form.tiles_per_block());
    return {std::string(device_code::kFusedAttention),
            {},
            static_cast<unsigned>(scoring.batch *
                                  divide_up(scoring.m, FusedAttention::kRows * form.tiles_per_block())),
            static_cast<unsigned>(form.threads()),
            static_cast<unsigned>(form.shared_bytes())};
}

}  // namespace

KernelSource generate_kernel(const TiledKernel& kernel, const std::vector<const Node*>& origins) {
    Printer printer;
    const auto* product = std::get_if<TiledProduct>(&kernel.form);
    KernelSource launch = product != nullptr
                              ? print_product(printer, kernel, *product)
                              : print_attention(printer, kernel, std::get<FusedAttention>(kernel.form));
    launch.text.insert(0, device_code::kTiledCommon);
    return printer.finish(std::move(launch), *kernel.finish().output, origins);
}

}  // namespace graphlens::runtime
