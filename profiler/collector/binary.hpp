#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace graphlens::profiler {

struct Location {
    std::string function;
    std::string file;
    uint32_t line = 0;
};

/// The symbols and debug information of one program or library. One that cannot be read knows nothing.
class Binary {
public:
    explicit Binary(const std::string& path);

    /// Innermost first, through inlined functions. Empty if nothing is known.
    std::vector<Location> locate(uint64_t address);

    /// The functions with this unqualified name in the source file that `address` was compiled from.
    std::vector<Dwarf_Die> functions_beside(uint64_t address, const std::string& name);

private:
    template <class Value>
    struct Span {
        uint64_t end;
        Value value;
    };
    template <class Value>
    using Spans = std::map<uint64_t, Span<Value>>;

    struct Unit {
        Dwarf_Die die;
        bool indexed = false;
        Spans<Dwarf_Die> code;
        std::unordered_multimap<std::string_view, Dwarf_Die> functions;
    };

    struct Symbol {
        uint64_t begin;
        uint64_t end;
        const char* name;
    };

    void read_symbols(Dwfl_Module* module);
    void read_units(Dwfl_Module* module);
    std::string symbol_at(uint64_t address) const;
    Unit* unit_at(uint64_t address);

    std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
    std::vector<Symbol> symbols_;
    std::vector<Unit> units_;
    Spans<size_t> unit_code_;
    uint64_t bias_ = 0;
};

/// Calls `visit` with each child of a debug information entry.
template <class Visit>
void for_each_child(Dwarf_Die parent, Visit visit) {
    Dwarf_Die child;
    for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child))
        visit(child);
}

/// A string attribute, looked for in the entry's declaration too, or "".
std::string_view string_attribute(Dwarf_Die die, unsigned name);
std::optional<Dwarf_Word> number_attribute(Dwarf_Die die, unsigned name);

}  // namespace graphlens::profiler
