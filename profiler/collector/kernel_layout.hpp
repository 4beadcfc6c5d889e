#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/format/records.hpp"

namespace graphlens::profiler {

struct Field {
    uint32_t offset = 0;
    uint32_t size = 0;
    format::ParameterType type = format::ParameterType::unknown;
    std::string name;
    bool is_unsigned = false;

    bool operator==(const Field&) const = default;
};

struct KernelLayout {
    std::vector<Field> parameters;
    std::vector<Field> fields;  ///< Structs taken apart. What lies between them is padding.

    bool operator==(const KernelLayout&) const = default;
};

/// Reads a kernel's parameter types from its host stub, which has the same signature. `candidates` have the
/// kernel's name. Gives nothing unless those that fit `symbol` and the driver's `slots` agree.
std::optional<KernelLayout> read_kernel_layout(std::span<const Dwarf_Die> candidates, std::string_view symbol,
                                               const std::vector<Field>& slots);

}  // namespace graphlens::profiler
