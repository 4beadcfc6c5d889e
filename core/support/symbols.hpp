#pragma once

#include <string>
#include <string_view>

/// The names of C++ functions, for people.
namespace graphlens {

/// The C++ name behind a symbol, or the symbol itself.
std::string demangle(const std::string& symbol);

/// A demangled function without its return type, template arguments and parameters: "at::native::fill".
std::string short_function_name(std::string_view demangled);

/// The same for a kernel. One of a library's all-purpose kernels keeps the template argument that says what
/// it does: "elementwise_kernel<MulFunctor>".
std::string short_kernel_name(std::string_view demangled);

}  // namespace graphlens
