#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/tensor/data_type.hpp"

namespace graphlens::runtime {

using Shape = std::vector<int64_t>;

inline constexpr int64_t kMaxElements = (int64_t{1} << 31) - 1;
inline constexpr size_t kMaxRank = 16;

/// Throws InputError for a negative dimension, or a shape past the limits above.
int64_t element_count(std::span<const int64_t> shape);

inline int64_t divide_up(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }

/// "1x3x224x224", or "scalar".
std::string format_shape(std::span<const int64_t> shape);
Shape parse_shape(std::string_view text);

struct TensorType {
    DataType element = DataType::f32;
    Shape shape;

    size_t bytes() const { return element_count(shape) * size_of(element); }
    /// "float32 1x3".
    std::string text() const;
    bool operator==(const TensorType&) const = default;
};

/// Dense row-major elements in memory that belongs to someone else, on the host or on the device.
struct TensorView {
    TensorType type;
    void* data = nullptr;
};

/// Dense row-major elements on the host.
class Tensor {
public:
    Tensor() : Tensor(TensorType{DataType::f32, {0}}) {}
    /// Filled with zeros.
    explicit Tensor(TensorType type);
    /// Throws InputError unless `bytes` is exactly as long as the type says.
    Tensor(TensorType type, std::string bytes);

    static Tensor of_reals(TensorType type, const std::vector<double>& elements);
    static Tensor of_integers(TensorType type, const std::vector<int64_t>& elements);

    const TensorType& type() const { return type_; }
    const Shape& shape() const { return type_.shape; }
    int64_t size() const { return static_cast<int64_t>(bytes_.size() / size_of(type_.element)); }
    const std::string& bytes() const { return bytes_; }
    void* data() { return bytes_.data(); }
    /// For use as an input, which the runtime only reads.
    TensorView view() const { return {type_, const_cast<char*>(bytes_.data())}; }

    double real(int64_t index) const { return element_as(DataType::f64, index).real; }
    int64_t integer(int64_t index) const { return element_as(DataType::i64, index).integer; }
    std::vector<double> reals() const;
    std::vector<int64_t> integers() const;
    Tensor converted(DataType element) const;

private:
    Scalar element_as(DataType wanted, int64_t index) const;

    TensorType type_;
    std::string bytes_;
};

std::vector<TensorView> views_of(const std::vector<Tensor>& tensors);

/// |actual - expected| / |expected| in the L2 norm. Infinite when shapes, or non-finite elements, differ.
double relative_error(const Tensor& actual, const Tensor& expected);

/// Normally distributed reals, or zeros and ones, which are valid as indices and as masks.
Tensor seeded_tensor(const TensorType& type, uint64_t seed);

}  // namespace graphlens::runtime
