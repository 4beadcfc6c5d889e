#include "profiler/collector/kernel_layout.hpp"

#include <dwarf.h>
#include <fmt/core.h>

#include <algorithm>

#include "profiler/collector/binary.hpp"

namespace graphlens::profiler {
namespace {

using format::ParameterType;

/// A type without its aliases and qualifiers.
struct Type {
    Dwarf_Die die{};
    int tag = 0;  ///< 0 for void.
    uint32_t size = 0;
    bool is_const = false;
    bool is_device_address = false;
};

Type type_of(Dwarf_Die owner) {
    constexpr int kMostAliases = 64;
    Type type{owner};
    for (int step = 0; step < kMostAliases; ++step) {
        Dwarf_Attribute attribute;
        if (dwarf_formref_die(dwarf_attr_integrate(&type.die, DW_AT_type, &attribute), &type.die) == nullptr)
            break;
        const int tag = dwarf_tag(&type.die);
        type.is_const = type.is_const || tag == DW_TAG_const_type;
        type.is_device_address =
            type.is_device_address || string_attribute(type.die, DW_AT_name) == "CUdeviceptr";
        if (tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
            tag == DW_TAG_restrict_type)
            continue;
        Dwarf_Word size = 0;
        dwarf_aggregate_size(&type.die, &size);
        type.tag = tag;
        type.size = static_cast<uint32_t>(size);
        break;
    }
    return type;
}

ParameterType classify(const Type& type) {
    if (type.is_device_address) return ParameterType::pointer;
    switch (type.tag) {
        case DW_TAG_pointer_type:
        case DW_TAG_reference_type:
            return type_of(type.die).is_const ? ParameterType::const_pointer : ParameterType::pointer;
        case DW_TAG_base_type:
            return number_attribute(type.die, DW_AT_encoding) == DW_ATE_float ? ParameterType::floating
                                                                              : ParameterType::integer;
        case DW_TAG_enumeration_type: return ParameterType::integer;
        default: return ParameterType::aggregate;
    }
}

bool is_unsigned(const Type& type) {
    const Dwarf_Word encoding = number_attribute(type.die, DW_AT_encoding).value_or(0);
    return encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char;
}

bool names_padding(std::string_view name) {
    return std::ranges::any_of(std::array{"pad", "reserved", "unused"},
                               [&](const char* word) { return name.find(word) != std::string_view::npos; });
}

void add_fields(const Type& type, uint32_t offset, const std::string& name, std::vector<Field>& fields) {
    const bool is_struct = type.tag == DW_TAG_structure_type || type.tag == DW_TAG_class_type;
    const Type element = type.tag == DW_TAG_array_type ? type_of(type.die) : Type();
    // Arrays of bytes and of words are how opaque types, such as tensor maps, hide their pointers.
    const bool opaque =
        classify(element) == ParameterType::integer && (element.size == 1 || element.size == 8);
    if (is_struct && type.size != 0) {
        for_each_child(type.die, [&](Dwarf_Die& member) {
            const auto position = number_attribute(member, DW_AT_data_member_location);
            if (!position || dwarf_hasattr(&member, DW_AT_bit_size) != 0) return;
            const std::string_view own_name = string_attribute(member, DW_AT_name);
            add_fields(type_of(member), offset + *position,
                       own_name.empty() ? name : fmt::format("{}.{}", name, own_name), fields);
        });
    } else if (element.size != 0 && !opaque) {
        for (uint32_t i = 0; i < type.size / element.size; ++i) {
            add_fields(element, offset + i * element.size, fmt::format("{}[{}]", name, i), fields);
        }
    } else if (!opaque || !names_padding(name.substr(name.rfind('.') + 1))) {
        fields.push_back({offset, type.size, classify(type), name, is_unsigned(type)});
    }
}

std::optional<KernelLayout> layout_of(Dwarf_Die function, const std::vector<Field>& slots) {
    std::vector<Dwarf_Die> parameters;
    for_each_child(function, [&](Dwarf_Die& child) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter) parameters.push_back(child);
    });
    if (parameters.size() != slots.size()) return std::nullopt;
    KernelLayout layout{slots};
    for (size_t i = 0; i < slots.size(); ++i) {
        const Type type = type_of(parameters[i]);
        if (type.size != slots[i].size) return std::nullopt;
        Field& parameter = layout.parameters[i];
        parameter.type = classify(type);
        parameter.is_unsigned = is_unsigned(type);
        parameter.name = string_attribute(parameters[i], DW_AT_name);
        add_fields(type, parameter.offset, parameter.name, layout.fields);
    }
    return layout;
}

}  // namespace

std::optional<KernelLayout> read_kernel_layout(std::span<const Dwarf_Die> candidates, std::string_view symbol,
                                               const std::vector<Field>& slots) {
    std::optional<KernelLayout> agreed;
    bool ambiguous = false;
    for (const Dwarf_Die& function : candidates) {
        auto layout = layout_of(function, slots);
        if (!layout) continue;
        if (string_attribute(function, DW_AT_linkage_name) == symbol) return layout;
        ambiguous = ambiguous || (agreed && agreed != layout);
        agreed = std::move(layout);
    }
    return ambiguous ? std::nullopt : agreed;
}

}  // namespace graphlens::profiler
