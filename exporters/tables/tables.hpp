#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/analysis/analysis.hpp"
#include "exporters/subject.hpp"

/// A trace and its analysis as plain tables, for CSV, SQLite and HTML. docs/exports.md lists their columns.
namespace graphlens::exporters {

struct Cell {
    enum class Type : uint8_t { null, integer, real, text };
    Type type = Type::null;
    int64_t integer = 0;
    double real = 0;
    std::string text;  ///< printable().

    // A row is written as a list of plain values.
    Cell() = default;
    template <std::integral Integer>
    Cell(Integer value) : type(Type::integer), integer(static_cast<int64_t>(value)) {}
    Cell(double value) : type(Type::real), real(value) {}
    Cell(std::string_view value);
    Cell(const std::string& value) : Cell(std::string_view(value)) {}
};

using Row = std::vector<Cell>;
using RowSink = std::function<void(const Row&)>;

struct TableSource {
    const Subject& subject;
    const core::Analysis& analysis;
};

struct DataTable {
    std::string_view name;
    std::string_view definition;  ///< The columns, as in SQL: "graph INTEGER, place TEXT".
    bool timed = false;           ///< The columns of a time follow those.
    void (*rows)(const TableSource& source, const RowSink& add);

    std::string full_definition() const;
    std::vector<std::string> columns() const;
};

std::span<const DataTable> data_tables();

/// Throws InputError if there is none of that name.
const DataTable& data_table(std::string_view name);

}  // namespace graphlens::exporters
