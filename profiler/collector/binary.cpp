#include "profiler/collector/binary.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <utility>

#include "core/support/symbols.hpp"
#include "core/support/text.hpp"

namespace graphlens::profiler {
namespace {

const Dwfl_Callbacks kCallbacks = {nullptr, dwfl_standard_find_debuginfo, dwfl_offline_section_address,
                                   nullptr};

template <class Spans, class Value>
void add_code(Spans& spans, Dwarf_Die die, const Value& value) {
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
        if (begin != 0 && begin < end) spans.insert({begin, {end, value}});  // Discarded code sits at 0.
    }
}

template <class Spans>
auto* find_code(Spans& spans, uint64_t address) {
    const auto next = spans.upper_bound(address);
    return next != spans.begin() && address < std::prev(next)->second.end ? &std::prev(next)->second.value
                                                                          : nullptr;
}

std::string readable_name(std::string_view symbol) {
    return short_function_name(demangle(std::string(symbol)));
}

std::string function_name(Dwarf_Die function) {
    const std::string_view symbol = string_attribute(function, DW_AT_linkage_name);
    return readable_name(symbol.empty() ? string_attribute(function, DW_AT_name) : symbol);
}

std::string source_path(Dwarf_Die unit, const char* file) {
    if (file == nullptr) return {};
    const std::filesystem::path folder = string_attribute(unit, DW_AT_comp_dir);
    return (folder.is_absolute() ? folder / file : file).lexically_normal();
}

/// Appends the inlined calls around an address, outermost first.
void add_inlined_calls(Dwarf_Die scope, uint64_t address, std::vector<Dwarf_Die>& calls) {
    for_each_child(scope, [&](Dwarf_Die& child) {
        const int tag = dwarf_tag(&child);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) return;
        if (dwarf_haspc(&child, address) != 1) return;
        if (tag == DW_TAG_inlined_subroutine) calls.push_back(child);
        add_inlined_calls(child, address, calls);
    });
}

}  // namespace

std::string_view string_attribute(Dwarf_Die die, unsigned name) {
    Dwarf_Attribute attribute;
    const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
    return text != nullptr ? text : "";
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) == 0 ? std::optional(value)
                                                                            : std::nullopt;
}

Binary::Binary(const std::string& path) : session_(dwfl_begin(&kCallbacks), dwfl_end) {
    std::error_code ignored;
    if (!session_ || !std::filesystem::is_regular_file(path, ignored)) return;
    Dwfl_Module* module = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    if (module == nullptr) return;
    read_symbols(module);
    // The lines of the system's own libraries are slow to load, and are never shown.
    if (!path.starts_with("/lib") && !path.starts_with("/usr/lib")) read_units(module);
}

// libdw's own look-up reads the whole table for each address, and a framework has millions of symbols.
void Binary::read_symbols(Dwfl_Module* module) {
    const int count = dwfl_module_getsymtab(module);
    for (int i = 1; i < count; ++i) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char* name = dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
        if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0) {
            symbols_.push_back({address, address + symbol.st_size, name});
        }
    }
    std::ranges::stable_sort(symbols_, {}, &Symbol::begin);
}

// Clang writes no index of addresses, which libdw's own look-up needs.
void Binary::read_units(Dwfl_Module* module) {
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias_)) != nullptr;) {
        add_code(unit_code_, *unit, units_.size());
        units_.push_back({*unit});
    }
}

std::string Binary::symbol_at(uint64_t address) const {
    const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::begin);
    return next != symbols_.begin() && address < std::prev(next)->end ? readable_name(std::prev(next)->name)
                                                                      : std::string();
}

Binary::Unit* Binary::unit_at(uint64_t address) {
    const size_t* position = find_code(unit_code_, address - bias_);
    if (position == nullptr) return nullptr;
    Unit& unit = units_[*position];
    if (std::exchange(unit.indexed, true)) return &unit;
    std::vector<Dwarf_Die> pending = {unit.die};
    while (!pending.empty()) {
        const Dwarf_Die parent = pending.back();
        pending.pop_back();
        for_each_child(parent, [&](Dwarf_Die& child) {
            if (dwarf_haschildren(&child) > 0) pending.push_back(child);
            if (dwarf_tag(&child) != DW_TAG_subprogram) return;
            add_code(unit.code, child, child);
            const std::string_view name = string_attribute(child, DW_AT_name);
            unit.functions.emplace(name.substr(0, name.find('<')), child);
        });
    }
    return &unit;
}

std::vector<Location> Binary::locate(uint64_t address) {
    Location place{symbol_at(address)};
    Unit* unit = unit_at(address);
    Dwarf_Line* line = unit != nullptr ? dwarf_getsrc_die(&unit->die, address - bias_) : nullptr;
    if (line == nullptr) return place.function.empty() ? std::vector<Location>() : std::vector{place};
    const std::string outermost = place.function;
    int number = 0;
    dwarf_lineno(line, &number);
    place.file = source_path(unit->die, dwarf_linesrc(line, nullptr, nullptr));
    place.line = static_cast<uint32_t>(number);

    std::vector<Dwarf_Die> inlined;
    if (const Dwarf_Die* function = find_code(unit->code, address - bias_))
        add_inlined_calls(*function, address - bias_, inlined);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit->die, &files, nullptr);
    std::vector<Location> locations;
    for (const Dwarf_Die& call : std::views::reverse(inlined)) {
        place.function = function_name(call);
        locations.push_back(place);
        place = {
            outermost,
            source_path(unit->die, dwarf_filesrc(files, number_attribute(call, DW_AT_call_file).value_or(0),
                                                 nullptr, nullptr)),
            static_cast<uint32_t>(number_attribute(call, DW_AT_call_line).value_or(0))};
    }
    locations.push_back(place);
    return locations;
}

std::vector<Dwarf_Die> Binary::functions_beside(uint64_t address, const std::string& name) {
    std::vector<Dwarf_Die> functions;
    if (const Unit* unit = unit_at(address)) {
        const auto [first, last] = unit->functions.equal_range(name);
        for (auto next = first; next != last; ++next) functions.push_back(next->second);
    }
    return functions;
}

}  // namespace graphlens::profiler
