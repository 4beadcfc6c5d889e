#include "core/support/symbols.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>

#include "core/support/text.hpp"

namespace graphlens {
namespace {

/// The first name in template arguments that is no namespace, plain type or wrapper of PyTorch's.
std::string_view telling_argument(std::string_view arguments) {
    const auto in_name = [](char next) {
        return std::isalnum(static_cast<unsigned char>(next)) != 0 || next == '_';
    };
    const Words plain = {"anonymous",    "namespace", "bool",           "char",          "short",
                         "int",          "long",      "signed",         "unsigned",      "float",
                         "double",       "Half",      "BFloat16",       "complex",       "true",
                         "false",        "ReduceOp",  "func_wrapper_t", "BinaryFunctor", "AUnaryFunctor",
                         "BUnaryFunctor"};
    while (!arguments.empty()) {
        const std::string_view name(arguments.begin(), std::ranges::find_if_not(arguments, in_name));
        arguments.remove_prefix(std::max<size_t>(name.size(), 1));
        if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
            arguments.starts_with("::"))
            continue;
        if (std::ranges::count(plain, name) == 0 &&
            !contains_any(name, {"gpu_kernel_impl", "ListMetadata", "aryOp", "PointwiseOp"}))
            return name;
    }
    return {};
}

}  // namespace

std::string demangle(const std::string& symbol) {
    if (!symbol.starts_with("_Z")) return symbol;
    const std::unique_ptr<char, decltype(&std::free)> name(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
    return name ? name.get() : symbol;
}

std::string short_function_name(std::string_view demangled) {
    constexpr std::string_view kAnonymous = "(anonymous namespace)::";
    constexpr std::string_view kOperator = "operator";
    if (demangled.find('(') == std::string_view::npos && demangled.find("::") == std::string_view::npos &&
        !demangled.ends_with('>')) {
        return std::string(demangled);
    }
    std::string name;
    int depth = 0;
    bool after_parameters = false;
    for (std::string_view rest = demangled; !rest.empty(); rest.remove_prefix(1)) {
        while (rest.starts_with(kAnonymous)) rest.remove_prefix(kAnonymous.size());
        if (rest.empty()) break;
        const char next = rest[0];
        if (depth == 0 && name.ends_with(kOperator)) {
            return name + std::string(rest.substr(0, rest.find('(', 1)));
        }
        if (depth == 0 && rest.starts_with("{lambda")) return name + "lambda";
        if (next == '<' || next == '(' || next == '[') {
            after_parameters = after_parameters || (depth == 0 && next == '(');
            ++depth;
        } else if (next == '>' || next == ')' || next == ']') {
            depth = std::max(depth - 1, 0);
        } else if (depth == 0 && next == ' ') {
            if (after_parameters) break;
            name.clear();  // That was the return type.
        } else if (depth == 0) {
            name += next;
        }
    }
    return name.empty() ? std::string(demangled) : name;
}

std::string short_kernel_name(std::string_view demangled) {
    constexpr std::string_view kTorch = "at::native::";
    std::string name = short_function_name(demangled);
    const bool torch = name.starts_with(kTorch);
    if (torch) name.erase(0, kTorch.size());
    const bool all_purpose = torch ? name.ends_with("elementwise_kernel") || name == "reduce_kernel" ||
                                         name == "multi_tensor_apply_kernel"
                                   : starts_with_any(name, {"cutlass::Kernel", "cutlass::device_kernel"});
    const std::string_view argument =
        all_purpose ? telling_argument(demangled.substr(std::min(demangled.find('<'), demangled.size())))
                    : "";
    return argument.empty() ? name : fmt::format("{}<{}>", name, argument);
}

}  // namespace graphlens
