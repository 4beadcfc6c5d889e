#pragma once

#include <functional>

#include "runtime/ir/kernel.hpp"

/// Evaluates kernels on the host, which is how constants are folded.
namespace graphlens::runtime {

void interpret(const Kernel& kernel, const ValueInfo& output, void* destination,
               const std::function<const void*(const Value&)>& address_of);

/// The elements of a constant, in storage order. Throws InputError when that is too much work.
Tensor evaluate(const ValueInfo& constant);

}  // namespace graphlens::runtime
