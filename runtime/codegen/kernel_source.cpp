#include "runtime/codegen/kernel_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "runtime/codegen/device_code.hpp"
#include "runtime/ir/loop_nest.hpp"

namespace graphlens::runtime {
namespace {

constexpr int64_t kUsualThreads = 128;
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

/// A caller's bool may be any byte.
std::string_view storage_name(DataType type) {
    return type_name(type == DataType::boolean ? DataType::u8 : type);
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

class Printer {
public:
    explicit Printer(const LoopNest& nest) : nest_(nest) {}

    std::string print(const std::string& name, const ValueInfo& output, int64_t threads) {
        line("namespace graphlens {{\n__global__ void __launch_bounds__({}) {}(", threads, name);
        const bool in_place = std::ranges::count(nest_.sources, &output, &Value::get) > 0;
        const std::string_view qualifier = in_place ? "" : " __restrict__";
        for (size_t i = 0; i < nest_.sources.size(); ++i)
            line("const {}*{} in{},", storage_name(nest_.sources[i]->format.storage), qualifier, i);
        line("{}*{} out) {{", storage_name(nest_.storage), qualifier);
        const LoopNest::Loop& rows = nest_.loops[LoopNest::kRows];
        line("const unsigned row = blockIdx.x * {} + threadIdx.x / {}, lane = threadIdx.x % {};",
             threads / nest_.lanes, nest_.lanes, nest_.lanes);
        line("if (row >= {}) return;\nconst int v{} = row;", rows.extent, rows.counter);
        print_body(LoopNest::kRows);
        open_loop(LoopNest::kColumns, true);
        print_store();
        line("}}\n}}\n}}");
        return std::move(text_);
    }

private:
    template <class... Args>
    void line(fmt::format_string<Args...> format, Args&&... args) {
        text_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
    }

    static std::string result(size_t instruction) { return fmt::format("v{}", instruction); }

    void open_loop(size_t which, bool shared_by_lanes) {
        const LoopNest::Loop& loop = nest_.loops[which];
        line("for (unsigned k{0} = {1}; k{0} < {2}; k{0} += {3}) {{\nconst int v{0} = k{0};", loop.counter,
             shared_by_lanes ? "lane" : "0", loop.extent, shared_by_lanes ? nest_.lanes : 1);
        print_body(which);
    }

    void print_body(size_t loop) {
        for (const size_t which : nest_.loops[loop].body) {
            const LoopNest::Instruction& instruction = nest_.instructions[which];
            if (instruction.expr->op == Op::reduce)
                print_reduction(which, loop == LoopNest::kRows && nest_.lanes > 1);
            const DataType type = register_type(instruction.expr);
            line("const {} v{} = {};", type_name(type), which, as(type, expression(which)));
        }
    }

    void print_reduction(size_t which, bool shared_by_lanes) {
        const auto& [expr, operands, loop] = nest_.instructions[which];
        const std::string_view type = type_name(expr->type);
        line("const auto combine{0} = []({1} a, {1} b) {{ return {2}; }};", which, type,
             as(expr->type, binary_text(expr->combine, expr->type, "a", "b")));
        line("{} total{} = {};", type, which,
             literal_text(identity_of(expr->combine, expr->type), expr->type));
        open_loop(loop, shared_by_lanes);
        line("total{0} = combine{0}(total{0}, v{1});\n}}", which, operands[0]);
        if (shared_by_lanes) line("total{0} = across_lanes<{1}>(total{0}, combine{0});", which, nest_.lanes);
    }

    std::string expression(size_t which) const {
        const auto& [expr, operands, loop] = nest_.instructions[which];
        const auto operand = [this, &list = operands](size_t i) { return result(list[i]); };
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
            case Op::fetch:
                return fmt::format("in{}[{}]",
                                   std::ranges::find(nest_.sources, expr->source) - nest_.sources.begin(),
                                   operand(0));
            default: return binary_text(expr->op, operation_type(expr), operand(0), operand(1));
        }
    }

    static DataType operation_type(const Expr& expr) {
        const DataType type = expr->operands[0]->type;
        const auto is_narrow = [](const Expr& e) { return register_type(e) != DataType::i64; };
        if (type != DataType::i64 || !is_narrow(expr) || !std::ranges::all_of(expr->operands, is_narrow))
            return type;
        const bool divides = expr->op == Op::divide || expr->op == Op::remainder;
        const auto is_natural = [](const Expr& e) { return e->bounds.low >= 0; };
        return divides && std::ranges::all_of(expr->operands, is_natural) ? DataType::u32 : DataType::i32;
    }

    void print_store() {
        if (nest_.guard) line("if (!v{}) continue;", *nest_.guard);
        if (!nest_.combine) {
            line("out[v{}] = v{};", nest_.offset, nest_.element);
            return;
        }
        const DataType type = arithmetic_type(nest_.storage);
        line("update<{}>(out + v{}, [&]({} old) {{ return {}; }});", size_of(type) == 8 ? "u64" : "unsigned",
             nest_.offset, type_name(type),
             as(type, binary_text(*nest_.combine, type, "old", result(nest_.element))));
    }

    const LoopNest& nest_;
    std::string text_{device_code::kPrelude};
};

}  // namespace

KernelSource generate_kernel(const Kernel& kernel, const ValueInfo& output,
                             const std::vector<const Node*>& origins) {
    const LoopNest nest = make_loop_nest(kernel, output);
    // Lanes of more than a warp meet at barriers, so they have a block to themselves.
    const int64_t threads = nest.lanes > 32 ? nest.lanes : kUsualThreads;
    const int64_t rows_per_block = threads / nest.lanes;
    return {Printer(nest).print(kernel_name(origins), output, threads), nest.sources,
            static_cast<unsigned>((nest.loops[LoopNest::kRows].extent + rows_per_block - 1) / rows_per_block),
            static_cast<unsigned>(threads)};
}

}  // namespace graphlens::runtime
