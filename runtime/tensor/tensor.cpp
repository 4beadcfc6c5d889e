#include "runtime/tensor/tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <random>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace graphlens::runtime {

int64_t element_count(std::span<const int64_t> shape) {
    if (shape.size() > kMaxRank)
        throw InputError("a tensor has {} dimensions, and the limit is {}", shape.size(), kMaxRank);
    int64_t count = 1;
    for (const int64_t extent : shape) {
        if (extent < 0) throw InputError("the shape {} has a negative dimension", format_shape(shape));
        if (extent > kMaxElements / count)
            throw InputError("the shape {} is past the limit of {} elements", format_shape(shape),
                             kMaxElements);
        count *= std::max<int64_t>(extent, 1);
    }
    return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

std::string format_shape(std::span<const int64_t> shape) {
    return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

Shape parse_shape(std::string_view text) {
    Shape shape;
    if (text == "scalar") return shape;
    for (size_t start = 0; start <= text.size();) {
        const size_t end = std::min(text.find('x', start), text.size());
        const auto [last, error] =
            std::from_chars(text.data() + start, text.data() + end, shape.emplace_back());
        if (error != std::errc() || last != text.data() + end)
            throw InputError("'{}' is not a shape: write it like 1x128", printable(text));
        start = end + 1;
    }
    element_count(shape);
    return shape;
}

std::string TensorType::text() const { return fmt::format("{} {}", name_of(element), format_shape(shape)); }

Tensor::Tensor(TensorType type) : type_(std::move(type)), bytes_(type_.bytes(), '\0') {}

Tensor::Tensor(TensorType type, std::string bytes) : type_(std::move(type)), bytes_(std::move(bytes)) {
    if (bytes_.size() != type_.bytes())
        throw InputError("{} takes {} bytes, but {} were given", type_.text(), type_.bytes(), bytes_.size());
    if (type_.element == DataType::boolean)
        for (char& byte : bytes_) byte = byte != 0 ? 1 : 0;
}

Tensor Tensor::of_reals(TensorType type, const std::vector<double>& elements) {
    std::string bytes(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(double));
    return Tensor({DataType::f64, std::move(type.shape)}, std::move(bytes)).converted(type.element);
}

Tensor Tensor::of_integers(TensorType type, const std::vector<int64_t>& elements) {
    std::string bytes(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(int64_t));
    return Tensor({DataType::i64, std::move(type.shape)}, std::move(bytes)).converted(type.element);
}

Scalar Tensor::element_as(DataType wanted, int64_t index) const {
    if (index < 0 || index >= size()) throw InputError("{} has no element {}", type_.text(), index);
    return convert(read_element(bytes_.data(), type_.element, index), type_.element, wanted);
}

std::vector<double> Tensor::reals() const {
    std::vector<double> elements(size());
    for (int64_t i = 0; i < size(); ++i) elements[i] = real(i);
    return elements;
}

std::vector<int64_t> Tensor::integers() const {
    std::vector<int64_t> elements(size());
    for (int64_t i = 0; i < size(); ++i) elements[i] = integer(i);
    return elements;
}

Tensor Tensor::converted(DataType element) const {
    Tensor result({element, shape()});
    for (int64_t i = 0; i < size(); ++i) write_element(result.data(), element, i, element_as(element, i));
    return result;
}

std::vector<TensorView> views_of(const std::vector<Tensor>& tensors) {
    std::vector<TensorView> views(tensors.size());
    std::ranges::transform(tensors, views.begin(), &Tensor::view);
    return views;
}

double relative_error(const Tensor& actual, const Tensor& expected) {
    constexpr double kUnequal = std::numeric_limits<double>::infinity();
    if (actual.shape() != expected.shape()) return kUnequal;
    double difference = 0;
    double norm = 0;
    for (int64_t i = 0; i < actual.size(); ++i) {
        const double got = actual.real(i);
        const double wanted = expected.real(i);
        if (std::isfinite(got) && std::isfinite(wanted)) {
            difference += (got - wanted) * (got - wanted);
            norm += wanted * wanted;
        } else if (got != wanted && (!std::isnan(got) || !std::isnan(wanted))) {
            return kUnequal;
        }
    }
    return difference == 0 ? 0 : std::sqrt(difference / norm);
}

Tensor seeded_tensor(const TensorType& type, uint64_t seed) {
    std::mt19937_64 random(seed);
    std::normal_distribution<double> normal;
    Tensor tensor(type);
    for (int64_t i = 0; i < tensor.size(); ++i) {
        const double value = normal(random);
        write_element(tensor.data(), type.element, i, {value, value > 0 || i == 0 ? 1 : 0});
    }
    return tensor;
}

}  // namespace graphlens::runtime
