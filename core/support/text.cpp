#include "core/support/text.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <memory>

namespace graphlens {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }

/// The length of the printable character that starts `text`, or 0.
size_t printable_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
    uint32_t code = lead & (0x7fU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if (!is_continuation(byte)) return 0;
        code = code << 6U | (static_cast<unsigned char>(byte) & 0x3fU);
    }
    // Two-byte codes below 0xa0 are terminal controls; XML forbids 0xfffe and 0xffff.
    constexpr std::array<uint32_t, 5> kLeast = {0, 0, 0xa0, 0x800, 0x10000};
    const bool forbidden = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
    return code >= kLeast.at(length) && code <= 0x10ffff && !forbidden ? length : 0;
}

size_t offset_of_character(std::string_view text, size_t character) {
    for (size_t offset = 0; offset < text.size(); ++offset) {
        if (!is_continuation(text[offset]) && character-- == 0) return offset;
    }
    return text.size();
}

std::string three_digits(double value) {
    const double size = std::abs(value);
    return fmt::format("{:.{}f}", value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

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

std::string format_bytes(uint64_t bytes) {
    constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto value = static_cast<double>(bytes);
    size_t unit = 0;
    for (; value >= 1024; ++unit) value /= 1024;
    return fmt::format("{:.{}f} {}", value, value == std::floor(value) ? 0 : 1, kUnits.at(unit));
}

std::string format_duration(double nanoseconds) {
    const double size = std::abs(nanoseconds);
    if (size < 999.5) return fmt::format("{:.0f} ns", nanoseconds);
    if (size < 999.5e3) return three_digits(nanoseconds / 1e3) + " µs";
    if (size < 999.5e6) return three_digits(nanoseconds / 1e6) + " ms";
    return three_digits(nanoseconds / 1e9) + " s";
}

std::string count_of(uint64_t count, std::string_view noun) {
    const bool sibilant = noun.ends_with("ch") || noun.ends_with('s');
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : sibilant ? "es" : "s");
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const size_t length = printable_length(text);
        if (length > 0) {
            result += text.substr(0, length);
        } else if (text[0] == '\n') {
            result += "\\n";
        } else if (text[0] == '\t') {
            result += "\\t";
        } else {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        }
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

size_t character_count(std::string_view text) {
    return text.size() - static_cast<size_t>(std::count_if(text.begin(), text.end(), is_continuation));
}

std::string abbreviate(std::string_view text, size_t width) {
    const size_t length = character_count(text);
    if (length <= width) return std::string(text);
    if (width == 0) return {};
    const size_t tail = (width - 1) / 2;
    return fmt::format("{}…{}", text.substr(0, offset_of_character(text, width - 1 - tail)),
                       text.substr(offset_of_character(text, length - tail)));
}

bool contains_any(std::string_view text, Words parts) {
    return std::ranges::any_of(
        parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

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
