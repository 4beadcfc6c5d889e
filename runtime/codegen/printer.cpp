#include "runtime/codegen/printer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "runtime/codegen/device_code.hpp"
#include "runtime/codegen/thread_mapping.hpp"

namespace graphlens::runtime {
namespace {

constexpr int64_t kMostUnrolledInstructions = 1200;
/// Larger constants are tables, of which a kernel reads little.
constexpr size_t kMostPrefetchedBytes = 4U << 20U;
constexpr size_t kMaxNameLength = 60;

std::string_view type_name(DataType type) {
    static const std::map<DataType, std::string_view> names{
        {DataType::f32, "float"},        {DataType::f64, "double"},   {DataType::f16, "Half"},
        {DataType::bf16, "BFloat"},      {DataType::boolean, "bool"}, {DataType::i8, "signed char"},
        {DataType::u8, "unsigned char"}, {DataType::i16, "short"},    {DataType::u16, "unsigned short"},
        {DataType::i32, "int"},          {DataType::u32, "unsigned"}, {DataType::i64, "i64"},
        {DataType::u64, "u64"}};
    return names.at(type);
}

std::string as(DataType type, std::string_view text) {
    return fmt::format("({})({})", type_name(type), text);
}

/// Indices that are known to fit take 32 bits, which is much quicker to divide.
DataType register_type(const Expr& expr) {
    return expr->type == DataType::i64 && expr->bounds.within(INT32_MIN, INT32_MAX) ? DataType::i32
                                                                                    : expr->type;
}

std::string literal_text(Scalar number, DataType type) {
    if (type == DataType::f32)
        return fmt::format("__uint_as_float({:#x}u)",
                           std::bit_cast<uint32_t>(static_cast<float>(number.real)));
    if (type == DataType::f64)
        return fmt::format("__longlong_as_double({:#x}ull)", std::bit_cast<uint64_t>(number.real));
    return as(type, fmt::format("{}ull", static_cast<uint64_t>(number.integer)));
}

std::string binary_text(Op op, DataType type, const std::string& a, const std::string& b) {
    static const std::map<Op, std::string_view> symbols{
        {Op::add, "+"},         {Op::subtract, "-"}, {Op::multiply, "*"}, {Op::divide, "/"},
        {Op::bit_and, "&"},     {Op::bit_or, "|"},   {Op::bit_xor, "^"},  {Op::less, "<"},
        {Op::less_equal, "<="}, {Op::equal, "=="}};
    static const std::map<Op, std::string_view> helpers{{Op::min, "least"},
                                                        {Op::max, "most"},
                                                        {Op::divide, "divide"},
                                                        {Op::remainder, "rest"},
                                                        {Op::power, "raise"},
                                                        {Op::shift_left, "shift_left"},
                                                        {Op::shift_right, "shift_right"}};
    if (is_real(type) && (op == Op::power || op == Op::remainder))
        return fmt::format("{}{}({}, {})", op == Op::power ? "pow" : "fmod", type == DataType::f32 ? "f" : "",
                           a, b);
    if (helpers.contains(op) && (op != Op::divide || !is_real(type)))
        return fmt::format("{}<{}>({}, {})", helpers.at(op), type_name(type), a, b);
    // Unsigned arithmetic wraps, where signed overflow would be undefined.
    if (!is_real(type) && !is_comparison(op)) type = size_of(type) == 8 ? DataType::u64 : DataType::u32;
    return fmt::format("{} {} {}", as(type, a), symbols.at(op), as(type, b));
}

std::string cast_text(const Expr& node, const std::string& operand) {
    const DataType from = node->operands[0]->type;
    if (node->to == DataType::boolean) return operand + " != 0";
    if (is_real(from) && !is_real(node->to))
        return fmt::format("saturate_{}({})", node->to == DataType::u64 ? "unsigned" : "signed", operand);
    return node->to == node->type ? operand : as(node->to, as(node->type, operand));
}

std::string kernel_name(const std::vector<const Node*>& origins) {
    std::string name;
    for (const Node* node : origins)
        if (name.size() < kMaxNameLength && !name.ends_with(node->type)) name += "_" + node->type;
    std::erase_if(name, [](unsigned char c) { return c != '_' && (c > 'z' || std::isalnum(c) == 0); });
    return name.empty() ? "convert" : "op" + name;
}

DataType operation_type(const Expr& expr) {
    const DataType type = expr->operands[0]->type;
    const auto is_narrow = [](const Expr& e) { return register_type(e) != DataType::i64; };
    if (type != DataType::i64 || !is_narrow(expr) || !std::ranges::all_of(expr->operands, is_narrow))
        return type;
    const bool divides = expr->op == Op::divide || expr->op == Op::remainder;
    const auto is_natural = [](const Expr& e) { return e->bounds.low >= 0; };
    return divides && std::ranges::all_of(expr->operands, is_natural) ? DataType::u32 : DataType::i32;
}

std::string expression(const LoopNest& nest, size_t which, int64_t position, bool approximates_softmax) {
    const auto& [expr, operands, loop] = nest.instructions[which];
    const auto operand = [&, &list = operands](size_t i) { return result_name(nest, list[i], position); };
    if (approximates_softmax && expr->type == DataType::f32) {
        if (expr->op == Op::function && expr->function->name == "exp")
            return fmt::format("quick_exp({})", operand(0));
        if (expr->op == Op::divide && expr->operands[1]->op == Op::reduce)
            return fmt::format("{} * quick_inverse({})", operand(0), operand(1));
    }
    // These are most of the work in a GELU, and float16 keeps few of their digits.
    if (nest.storage == DataType::f16 && expr->type == DataType::f32 && expr->op == Op::function &&
        (expr->function->name == "erf" || expr->function->name == "tanh"))
        return fmt::format("quick_{}({})", expr->function->name, operand(0));
    switch (expr->op) {
        case Op::literal: return literal_text(expr->number, expr->type);
        case Op::variable: return std::to_string(position);
        case Op::reduce: return fmt::format("total{}_{}", which, position);
        case Op::fetch: return fmt::format("fetched{}.elements[{}]", which, position);
        case Op::select: return fmt::format("{} ? {} : {}", operand(0), operand(1), operand(2));
        case Op::cast: return cast_text(expr, operand(0));
        case Op::bit_cast:
            return fmt::format("bits_as<{}>({})", storage_name(expr->to), as(expr->from, operand(0)));
        case Op::function:
            return fmt::format("{}{}({})", expr->function->name, expr->type == DataType::f32 ? "f" : "",
                               operand(0));
        default: return binary_text(expr->op, operation_type(expr), operand(0), operand(1));
    }
}

std::string vector_of(DataType storage, int64_t width, const std::function<std::string(int64_t)>& element) {
    std::string list;
    for (int64_t position = 0; position < width; ++position)
        list += fmt::format("({})({}), ", storage_name(storage), element(position));
    return fmt::format("Vector<{}, {}>{{{{{}}}}}", storage_name(storage), width, list);
}

}  // namespace

/// A caller's bool may be any byte.
std::string_view storage_name(DataType type) {
    return type_name(type == DataType::boolean ? DataType::u8 : type);
}

std::string result_name(const LoopNest& nest, size_t instruction, int64_t position) {
    return nest.width(instruction) > 1 ? fmt::format("v{}_{}", instruction, position)
                                       : fmt::format("v{}", instruction);
}

std::string result_as_vector(const LoopNest& nest, size_t instruction, DataType storage, int64_t width) {
    const Expr& expr = nest.expr(instruction);
    if (expr->op == Op::fetch && expr->source->format.storage == storage &&
        nest.width(instruction) == width && storage != DataType::boolean)
        return fmt::format("fetched{}", instruction);
    return vector_of(storage, width,
                     [&](int64_t position) { return result_name(nest, instruction, position); });
}

std::string Printer::name_of_source(const Value& source) {
    if (on_chip.contains(source)) return on_chip.at(source);
    if (std::ranges::count(sources_, source) == 0) sources_.push_back(source);
    return fmt::format("in{}", std::ranges::find(sources_, source) - sources_.begin());
}

std::string Printer::fetch_text(const LoopNest& nest, size_t which) {
    const Value& source = nest.expr(which)->source;
    const std::string name = name_of_source(source);
    const size_t offset = nest.instructions[which].operands[0];
    const int64_t width = nest.width(which);
    if (is_in_registers && on_chip.contains(source))
        return fmt::format("Vector<float, 1>{{{{{}[trip{}]}}}}", name, offset);
    if (width > 1 && !on_chip.contains(source) && is_contiguous(nest.expr(offset), nest.position))
        return fmt::format("load_vector<{}>({} + {})", width, name, result_name(nest, offset));
    return vector_of(source->format.storage, width, [&](int64_t position) {
        return fmt::format("{}[{}]", name, result_name(nest, offset, position));
    });
}

void Printer::print_body(const LoopNest& nest, size_t loop, const std::map<size_t, std::string>& given) {
    for (const size_t which : nest.loops[loop].body) {
        const Expr& expr = nest.expr(which);
        if (expr->op == Op::reduce) print_reduction(nest, which, loop == LoopNest::kRows ? nest.lanes : 1);
        if (expr->op == Op::fetch)
            line("const auto fetched{} = {};", which,
                 given.contains(which) ? given.at(which) : fetch_text(nest, which));
        const DataType type = register_type(expr);
        for (int64_t position = 0; position < nest.width(which); ++position)
            line("const {} {} = {};", type_name(type), result_name(nest, which, position),
                 as(type, expression(nest, which, position, approximates_softmax)));
    }
}

void Printer::open_loop(const LoopNest& nest, size_t which, int64_t lanes) {
    // A count of trips that is the same for all lanes lets the compiler issue the loads of several at once.
    const auto& [extent, counter, body] = nest.loops[which];
    const int64_t trips = divide_up(extent, lanes);
    const bool is_innermost =
        std::ranges::none_of(body, [&](size_t i) { return nest.instructions[i].expr->op == Op::reduce; });
    int64_t size = 1;
    for (const size_t instruction : body)
        size += nest.expr(instruction)->type == DataType::i64 ? 1 : nest.width(instruction);
    const int64_t room = is_innermost ? kMostUnrolledInstructions / size : 1;
    // Most of a window's instructions work out places, and fold away once it is unrolled whole.
    const int64_t whole = std::min<int64_t>(lanes == 1 ? 3 * room : room, 49);
    line("#pragma unroll {}",
         is_in_registers || (is_innermost && trips <= whole) ? trips : std::clamp<int64_t>(room, 1, 8));
    line("for (unsigned trip{0} = 0; trip{0} < {1}; ++trip{0}) {{", counter, trips);
    line("const unsigned k{0} = trip{0} * {1} + {2};", counter, lanes, lanes > 1 ? "lane" : "0");
    line("const bool inside{0} = {1} || k{0} < {2};", counter, extent % lanes == 0, extent);
    line("const int v{0} = inside{0} ? k{0} : 0;", counter);
    print_body(nest, which);
}

void Printer::print_reduction(const LoopNest& nest, size_t which, int64_t lanes) {
    const auto& [expr, operands, loop] = nest.instructions[which];
    const std::string_view type = type_name(expr->type);
    line("const auto combine{0} = []({1} a, {1} b) {{ return {2}; }};", which, type,
         as(expr->type, binary_text(expr->combine, expr->type, "a", "b")));
    const int64_t width = nest.width(which);
    for (int64_t position = 0; position < width; ++position)
        line("{} total{}_{} = {};", type, which, position,
             literal_text(identity_of(expr->combine, expr->type), expr->type));
    if (expr->operands[0].same_as(nest.position)) {
        // From the totals themselves: that of a lane with no term is outside the bounds of their results.
        for (int64_t position = 0; position < extent_of(nest.position); ++position)
            line("total{0}_0 = combine{0}(total{0}_0, total{1}_{2});", which, operands[0], position);
    } else {
        open_loop(nest, loop, lanes);
        for (int64_t position = 0; position < width; ++position)
            line("total{0}_{1} = inside{2} ? combine{0}(total{0}_{1}, {3}) : total{0}_{1};", which, position,
                 nest.loops[loop].counter, result_name(nest, operands[0], position));
        line("}}");
    }
    // The lanes share a vector of totals only once it has been reduced to one.
    if (lanes > 1 && width == 1)
        line("total{0}_0 = across_lanes<{1}>(total{0}_0, combine{0});", which, lanes);
}

void Printer::print_store(const LoopNest& nest, std::string_view out) {
    const int64_t width = nest.width(nest.offset());
    const std::string offset = result_name(nest, nest.offset());
    const DataType type = arithmetic_type(nest.storage);
    if (nest.combine) {
        line("update<{}>({} + {}, [&]({} old) {{ return {}; }});", size_of(type) == 8 ? "u64" : "unsigned",
             out, offset, type_name(type),
             as(type, binary_text(*nest.combine, type, "old", result_name(nest, nest.element()))));
    } else if (is_in_registers) {
        line("{}[trip{}] = {};", out, nest.offset(), result_name(nest, nest.element()));
    } else if (width > 1 && is_contiguous(nest.expr(nest.offset()), nest.position)) {
        line("store_vector({} + {}, {});", out, offset,
             result_as_vector(nest, nest.element(), nest.storage, width));
    } else {
        for (int64_t position = 0; position < width; ++position)
            line("{}[{}] = {};", out, result_name(nest, nest.offset(), position),
                 result_name(nest, nest.element(), position));
    }
}

void Printer::print_row(const LoopNest& nest, std::string_view out) {
    line("const int v{} = row;", nest.loops[LoopNest::kRows].counter);
    print_body(nest, LoopNest::kRows);
    open_loop(nest, LoopNest::kColumns, nest.lanes);
    line("if (inside{}{}) {{", nest.loops[LoopNest::kColumns].counter,
         nest.guard() ? " && " + result_name(nest, *nest.guard()) : "");
    print_store(nest, out);
    line("}}\n}}");
}

void Printer::print_point(const LoopNest& nest, const std::map<size_t, std::string>& given) {
    line("const int v{} = row, v{} = column;", nest.loops[LoopNest::kRows].counter,
         nest.loops[LoopNest::kColumns].counter);
    print_body(nest, LoopNest::kRows, given);
    print_body(nest, LoopNest::kColumns, given);
}

KernelSource Printer::finish(KernelSource launch, const ValueInfo& output,
                             const std::vector<const Node*>& origins) {
    const std::string body =
        std::exchange(text_, std::string(device_code::kOverlap).append(device_code::kPrelude) + launch.text);
    line("namespace graphlens {{\n__global__ void __launch_bounds__({}) {} {}(", launch.threads, attributes,
         kernel_name(origins));
    // A restricted input might be loaded before await_inputs().
    for (size_t i = 0; i < sources_.size(); ++i)
        line("{0}{1}*{2} in{3},", sources_[i]->is_constant() ? "const " : "",
             storage_name(sources_[i]->format.storage), sources_[i]->is_constant() ? " __restrict__" : "", i);
    const bool in_place = std::ranges::count(sources_, &output, &Value::get) > 0 || writes_sources;
    line("{}*{} out) {{", storage_name(output.format.storage), in_place ? "" : " __restrict__");

    for (size_t i = 0; i < sources_.size(); ++i) {
        if (sources_[i]->is_constant() && sources_[i]->bytes() <= kMostPrefetchedBytes &&
            !loaded_early.contains(sources_[i]))
            line("prefetch<{}, {}>(in{});", divide_up(sources_[i]->bytes(), 128),
                 launch.blocks * launch.threads, i);
    }
    launch.text = text_ + body + "}\n}\n";
    launch.inputs = sources_;
    return launch;
}

}  // namespace graphlens::runtime
