#pragma once

#include <cstddef>
#include <cstdint>

/// Each fuzzer defines it. Bad input may throw InputError inside, and nothing else may go wrong.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data,
                                      size_t size);  // NOLINT(readability-identifier-naming)
