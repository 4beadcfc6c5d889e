#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/ir/digest.hpp"
#include "runtime/tensor/tensor.hpp"

namespace graphlens::runtime {

struct Kernel;
struct ValueInfo;

/// A tensor of a plan. Values are compared by identity.
using Value = std::shared_ptr<ValueInfo>;

enum class Layout : uint8_t { row_major, channels_last };

/// How a value lies in memory, which operators never see.
struct Format {
    DataType storage = DataType::f32;  ///< Narrower than the value's own type under a reduced precision.
    Layout layout = Layout::row_major;
    auto operator<=>(const Format&) const = default;
};

struct ValueInfo {
    DataType type = DataType::f32;
    Shape shape;
    Format format;
    bool format_is_fixed = true;  ///< Until then, the first library call that reads it may choose its format.
    bool is_variable = false;     ///< Written by several steps, so reads cannot move past writes.
    Value alias_of;               ///< The value whose bytes it shares.

    // A constant has one of these two. Constants never change, so plans and threads share them.
    std::optional<Tensor> data;            ///< In storage order.
    std::shared_ptr<const Kernel> recipe;  ///< Too large to fold on the host: the device computes it once.
    Digest content;                        ///< Of `data`.
    bool is_uniform =
        false;         ///< `data` was folded, and repeats one element, as a mask that hides nothing does.
    std::string name;  ///< Of the initializer that it comes from.

    bool is_constant() const { return data || recipe; }
    int64_t rank() const { return std::ssize(shape); }
    int64_t size() const { return element_count(shape); }
    size_t bytes() const { return size() * size_of(format.storage); }
    TensorType tensor_type() const { return {type, shape}; }
    bool is_plain() const { return format == Format{type}; }
    /// The axes from outermost to innermost in memory.
    Shape axis_order() const;
    Shape strides() const;
};

Value make_value(const TensorType& type);
/// A new value of the same type and shape, which lies in memory as `format` says.
Value stand_in(const ValueInfo& value, Format format);
Value make_constant(Tensor data, std::string name = {});

/// The value that owns the bytes of `value`.
Value owner_of(const Value& value);

}  // namespace graphlens::runtime
