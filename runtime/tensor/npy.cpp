#include "runtime/tensor/npy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace graphlens::runtime {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLengthOffset = 8;

/// The text between `open` and `close` that follows a key of the header's dictionary.
std::string_view field(std::string_view header, std::string_view key, char open, char close) {
    const size_t at = header.find(fmt::format("'{}':", key));
    const size_t begin = at == std::string_view::npos ? at : header.find(open, at + key.size() + 2);
    const size_t end = begin == std::string_view::npos ? begin : header.find(close, begin + 1);
    if (end == std::string_view::npos) throw InputError("the .npy header lacks '{}'", key);
    return header.substr(begin + 1, end - begin - 1);
}

Shape parse_tuple(std::string_view tuple) {
    std::string text(tuple);
    std::erase(text, ' ');
    if (text.ends_with(',')) text.pop_back();
    std::ranges::replace(text, ',', 'x');
    return text.empty() ? Shape{} : parse_shape(text);
}

}  // namespace

bool looks_like_npy(std::string_view bytes) { return bytes.starts_with(kMagic); }

Tensor parse_npy(std::string_view bytes) {
    if (!looks_like_npy(bytes) || bytes.size() < kLengthOffset + 4) throw InputError("it is not a .npy file");
    const DataType length_type = bytes[kMagic.size()] == 1 ? DataType::u16 : DataType::u32;
    const size_t start = kLengthOffset + size_of(length_type);
    const size_t length = read_element(bytes.data() + kLengthOffset, length_type, 0).integer;
    if (length > bytes.size() - start) throw InputError("the .npy header is cut short");
    const std::string_view header = bytes.substr(start, length);

    const std::string_view code = field(header, "descr", '\'', '\'');
    const auto element =
        code.starts_with('<') || code.starts_with('|') ? data_type_from_numpy(code.substr(1)) : std::nullopt;
    if (!element) throw InputError("the .npy element type '{}' is not supported", printable(code));
    if (field(header, "fortran_order", ':', ',').find("False") == std::string_view::npos)
        throw InputError("the array is in Fortran order: save numpy.ascontiguousarray(array) instead");
    return Tensor({*element, parse_tuple(field(header, "shape", '(', ')'))},
                  std::string(bytes.substr(start + length)));
}

std::string format_npy(const Tensor& tensor) {
    const DataType element = tensor.type().element;
    if (numpy_code(element).empty()) return format_npy(tensor.converted(DataType::f32));
    std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                     size_of(element) == 1 ? '|' : '<', numpy_code(element),
                                     fmt::join(tensor.shape(), ", "), tensor.shape().size() == 1 ? "," : "");
    header.append(63 - (kLengthOffset + 2 + header.size()) % 64, ' ').push_back('\n');
    std::string file(kMagic);
    file += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
    return file + header + tensor.bytes();
}

}  // namespace graphlens::runtime
