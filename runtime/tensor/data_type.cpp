#include "runtime/tensor/data_type.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/support/error.hpp"

namespace graphlens::runtime {
namespace {

struct Traits {
    std::string_view name;
    std::string_view numpy;
    size_t size = 0;  ///< 0 for ONNX types that the runtime lacks.
};

constexpr std::array<Traits, 17> kTraits{{
    {"undefined"},
    {"float32", "f4", 4},
    {"uint8", "u1", 1},
    {"int8", "i1", 1},
    {"uint16", "u2", 2},
    {"int16", "i2", 2},
    {"int32", "i4", 4},
    {"int64", "i8", 8},
    {"string"},
    {"bool", "b1", 1},
    {"float16", "f2", 2},
    {"float64", "f8", 8},
    {"uint32", "u4", 4},
    {"uint64", "u8", 8},
    {"complex64"},
    {"complex128"},
    {"bfloat16", "", 2},
}};
constexpr double kInfinity = std::numeric_limits<double>::infinity();

const Traits& traits(DataType type) { return kTraits.at(static_cast<size_t>(type)); }

/// Rounds to the nearest even number of a binary format with that many significant bits.
double round_to_format(double value, int digits, int least_exponent, double largest) {
    if (!std::isfinite(value) || value == 0) return value;
    const int last_place = std::max(std::ilogb(value), least_exponent) - (digits - 1);
    const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
    return std::abs(rounded) > largest ? std::copysign(kInfinity, value) : rounded;
}

double decode_half(uint64_t bits) {
    const int exponent = static_cast<int>(bits >> 10U & 31U);
    const auto fraction = static_cast<double>(bits & 1023U);
    double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31) magnitude = fraction == 0 ? kInfinity : std::nan("");
    return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

/// `value` must already be one that f16 can hold.
uint64_t encode_half(double value) {
    const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isnan(value)) return 0x7e00;
    if (std::isinf(value)) return sign | 0x7c00U;
    const int exponent = std::max(std::ilogb(value), -14);
    const auto significand = static_cast<uint64_t>(std::ldexp(std::abs(value), 10 - exponent));
    return sign | ((static_cast<uint64_t>(exponent + 14) << 10U) + significand);
}

int64_t saturate(double value, bool to_unsigned) {
    if (std::isnan(value)) return 0;
    if (to_unsigned) {
        if (value >= 0x1p64) return -1;
        return static_cast<int64_t>(static_cast<uint64_t>(std::max(value, 0.0)));
    }
    if (value >= 0x1p63) return std::numeric_limits<int64_t>::max();
    return static_cast<int64_t>(std::max(value, -0x1p63));
}

}  // namespace

DataType data_type_from_onnx(int64_t code) {
    if (code < 0 || code >= std::ssize(kTraits))
        throw InputError("element type {} (8-bit float or narrower) is not supported", code);
    if (kTraits.at(code).size == 0)
        throw InputError("element type {} is not supported", kTraits.at(code).name);
    return static_cast<DataType>(code);
}

std::optional<DataType> data_type_from_numpy(std::string_view code) {
    const auto* found = std::ranges::find(kTraits, code, &Traits::numpy);
    if (code.empty() || found == kTraits.end()) return std::nullopt;
    return static_cast<DataType>(found - kTraits.begin());
}

std::string_view name_of(DataType type) { return traits(type).name; }
std::string_view numpy_code(DataType type) { return traits(type).numpy; }
size_t size_of(DataType type) { return traits(type).size; }

bool is_real(DataType type) { return type == DataType::f64 || arithmetic_type(type) == DataType::f32; }

bool is_signed(DataType type) {
    return is_real(type) || type == DataType::i8 || type == DataType::i16 || type == DataType::i32 ||
           type == DataType::i64;
}

DataType arithmetic_type(DataType type) {
    return type == DataType::f16 || type == DataType::bf16 ? DataType::f32 : type;
}

Scalar narrow(Scalar value, DataType type) {
    switch (type) {
        case DataType::f64: return {.real = value.real};
        case DataType::f32: return {.real = static_cast<float>(value.real)};
        case DataType::f16: return {.real = round_to_format(value.real, 11, -14, 65504)};
        case DataType::bf16: return {.real = round_to_format(value.real, 8, -126, 0x1.fep127)};
        case DataType::boolean: return {.integer = value.integer != 0 ? 1 : 0};
        default: break;
    }
    const size_t spare_bits = 64 - 8 * size_of(type);
    const uint64_t top = static_cast<uint64_t>(value.integer) << spare_bits;
    return {.integer = is_signed(type) ? static_cast<int64_t>(top) >> spare_bits
                                       : static_cast<int64_t>(top >> spare_bits)};
}

Scalar convert(Scalar value, DataType from, DataType to) {
    if (is_real(from) && to == DataType::boolean) {
        value.integer = value.real != 0 ? 1 : 0;
    } else if (is_real(from) && !is_real(to)) {
        value.integer = saturate(value.real, to == DataType::u64);
    } else if (!is_real(from)) {
        value.real = from == DataType::u64 ? static_cast<double>(static_cast<uint64_t>(value.integer))
                                           : static_cast<double>(value.integer);
    }
    return narrow(value, to);
}

Scalar lowest(DataType type) {
    const uint64_t sign_bit = is_signed(type) ? uint64_t{1} << (8 * size_of(type) - 1) : 0;
    return narrow({-kInfinity, static_cast<int64_t>(sign_bit)}, type);
}

Scalar highest(DataType type) { return narrow({kInfinity, ~lowest(type).integer}, type); }

Scalar read_element(const void* data, DataType type, int64_t index) {
    uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const char*>(data) + index * size_of(type), size_of(type));
    switch (type) {
        case DataType::f64: return {.real = std::bit_cast<double>(bits)};
        case DataType::f32: return {.real = std::bit_cast<float>(static_cast<uint32_t>(bits))};
        case DataType::bf16: return {.real = std::bit_cast<float>(static_cast<uint32_t>(bits << 16U))};
        case DataType::f16: return {.real = decode_half(bits)};
        default: return narrow({.integer = static_cast<int64_t>(bits)}, type);
    }
}

void write_element(void* data, DataType type, int64_t index, Scalar value) {
    value = narrow(value, type);
    auto bits = static_cast<uint64_t>(value.integer);
    const auto single = std::bit_cast<uint32_t>(static_cast<float>(value.real));
    switch (type) {
        case DataType::f64: bits = std::bit_cast<uint64_t>(value.real); break;
        case DataType::f32: bits = single; break;
        case DataType::bf16: bits = single >> 16U; break;
        case DataType::f16: bits = encode_half(value.real); break;
        default: break;
    }
    std::memcpy(static_cast<char*>(data) + index * size_of(type), &bits, size_of(type));
}

}  // namespace graphlens::runtime
