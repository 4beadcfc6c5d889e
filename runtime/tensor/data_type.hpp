#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace graphlens::runtime {

/// The values are ONNX's own codes.
enum class DataType : uint8_t {
    f32 = 1,
    u8 = 2,
    i8 = 3,
    u16 = 4,
    i16 = 5,
    i32 = 6,
    i64 = 7,
    boolean = 9,
    f16 = 10,
    f64 = 11,
    u32 = 12,
    u64 = 13,
    bf16 = 16,
};

/// Throws InputError for a type that the runtime lacks.
DataType data_type_from_onnx(int64_t code);
std::optional<DataType> data_type_from_numpy(std::string_view code);

std::string_view name_of(DataType type);
/// NumPy's kind and size, such as "f4". Empty for bf16, which NumPy lacks.
std::string_view numpy_code(DataType type);
size_t size_of(DataType type);
bool is_real(DataType type);
bool is_signed(DataType type);

/// The type that arithmetic on `type` is done in: 16-bit floats compute in f32.
DataType arithmetic_type(DataType type);

/// One element of any type. Floating-point types use `real`; the others `integer` (u64 by its bits).
struct Scalar {
    double real = 0;
    int64_t integer = 0;
};

/// Rounds a real, or wraps an integer, to what `type` can hold.
Scalar narrow(Scalar value, DataType type);

/// As C++ converts, except that a real saturates at the limits of 64 bits and NaN becomes the integer 0.
Scalar convert(Scalar value, DataType from, DataType to);

/// The ends of a type's range: infinities for reals.
Scalar lowest(DataType type);
Scalar highest(DataType type);

Scalar read_element(const void* data, DataType type, int64_t index);
void write_element(void* data, DataType type, int64_t index, Scalar value);

}  // namespace graphlens::runtime
