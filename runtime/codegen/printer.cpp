#include "runtime/codegen/printer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "runtime/codegen/device_code.hpp"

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

std::string result(size_t instruction) { return fmt::format("v{}", instruction); }

}  // namespace

/// A caller's bool may be any byte.
std::string_view storage_name(DataType type) {
    return type_name(type == DataType::boolean ? DataType::u8 : type);
}

std::string Printer::name_of_source(const Value& source) {
    if (on_chip.contains(source)) return on_chip.at(source);
    if (std::ranges::count(sources_, source) == 0) sources_.push_back(source);
    return fmt::format("in{}", std::ranges::find(sources_, source) - sources_.begin());
}

std::string Printer::fetch_text(const LoopNest& nest, size_t which) {
    const auto& [expr, operands, loop] = nest.instructions[which];
    const std::string source = name_of_source(expr->source);
    // Told that a base is a multiple of 8, the compiler merges loads of its neighbours.
    const LoopNest::Instruction& offset = nest.instructions[operands[0]];
    const bool is_sum = offset.expr->op == Op::add && offset.expr->operands[1]->op == Op::literal;
    const size_t base = is_sum ? offset.operands[0] : operands[0];
    if (on_chip.contains(expr->source) || !(nest.instructions[base].expr % 8).is_literal(0))
        return fmt::format("{}[v{}]", source, operands[0]);
    return fmt::format("aligned({} + v{})[{}]", source, base,
                       is_sum ? offset.expr->operands[1]->number.integer : 0);
}

std::string Printer::expression(const LoopNest& nest, size_t which) {
    const auto& [expr, operands, loop] = nest.instructions[which];
    const auto operand = [&list = operands](size_t i) { return result(list[i]); };
    switch (expr->op) {
        case Op::literal: return literal_text(expr->number, expr->type);
        case Op::reduce: return fmt::format("total{}", which);
        case Op::select: return fmt::format("{} ? {} : {}", operand(0), operand(1), operand(2));
        case Op::cast: return cast_text(expr, operand(0));
        case Op::bit_cast:
            return fmt::format("bits_as<{}>({})", storage_name(expr->to), as(expr->from, operand(0)));
        case Op::function:
            return fmt::format("{}{}({})", expr->function->name, expr->type == DataType::f32 ? "f" : "",
                               operand(0));
        case Op::fetch: return fetch_text(nest, which);
        default: return binary_text(expr->op, operation_type(expr), operand(0), operand(1));
    }
}

void Printer::print_body(const LoopNest& nest, size_t loop, const std::map<size_t, std::string>& given) {
    for (const size_t which : nest.loops[loop].body) {
        const Expr& expr = nest.instructions[which].expr;
        if (expr->op == Op::reduce) print_reduction(nest, which, loop == LoopNest::kRows ? nest.lanes : 1);
        const DataType type = register_type(expr);
        line("const {} v{} = {};", type_name(type), which,
             as(type, given.contains(which) ? given.at(which) : expression(nest, which)));
    }
}

void Printer::open_loop(const LoopNest& nest, size_t which, int64_t lanes) {
    // A count of trips that is the same for all lanes lets the compiler issue the loads of several at once.
    const auto& [extent, counter, body] = nest.loops[which];
    const int64_t trips = divide_up(extent, lanes);
    const bool is_innermost =
        std::ranges::none_of(body, [&](size_t i) { return nest.instructions[i].expr->op == Op::reduce; });
    const int64_t room = is_innermost ? kMostUnrolledInstructions / (std::ssize(body) + 1) : 1;
    line("#pragma unroll {}", trips <= std::min<int64_t>(room, 49) ? trips : std::clamp<int64_t>(room, 1, 8));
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
    line("{} total{} = {};", type, which, literal_text(identity_of(expr->combine, expr->type), expr->type));
    open_loop(nest, loop, lanes);
    line("total{0} = inside{2} ? combine{0}(total{0}, v{1}) : total{0};\n}}", which, operands[0],
         nest.loops[loop].counter);
    if (lanes > 1) line("total{0} = across_lanes<{1}>(total{0}, combine{0});", which, lanes);
}

void Printer::print_row(const LoopNest& nest, std::string_view out) {
    line("const int v{} = row;", nest.loops[LoopNest::kRows].counter);
    print_body(nest, LoopNest::kRows);
    open_loop(nest, LoopNest::kColumns, nest.lanes);
    line("if (inside{}{})", nest.loops[LoopNest::kColumns].counter,
         nest.guard() ? " && " + result(*nest.guard()) : "");
    const DataType type = arithmetic_type(nest.storage);
    if (nest.combine) {
        line("update<{}>({} + v{}, [&]({} old) {{ return {}; }});\n}}",
             size_of(type) == 8 ? "u64" : "unsigned", out, nest.offset(), type_name(type),
             as(type, binary_text(*nest.combine, type, "old", result(nest.element()))));
    } else {
        line("{}[v{}] = v{};\n}}", out, nest.offset(), nest.element());
    }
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
        line("const {}*{} in{},", storage_name(sources_[i]->format.storage),
             sources_[i]->is_constant() ? " __restrict__" : "", i);
    const bool in_place = std::ranges::count(sources_, &output, &Value::get) > 0;
    line("{}*{} out) {{", storage_name(output.format.storage), in_place ? "" : " __restrict__");
    for (size_t i = 0; i < sources_.size(); ++i) {
        if (sources_[i]->is_constant() && sources_[i]->bytes() <= kMostPrefetchedBytes &&
            sources_[i] != loaded_early)
            line("prefetch<{}, {}>(in{});", divide_up(sources_[i]->bytes(), 128),
                 launch.blocks * launch.threads, i);
    }
    launch.text = text_ + body + "}\n}\n";
    launch.inputs = sources_;
    return launch;
}

}  // namespace graphlens::runtime
