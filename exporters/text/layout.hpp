#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "exporters/text/style.hpp"

/// Paragraphs and tables that fit the width. They take any bytes, and print them as text.
namespace graphlens::exporters {

/// Words that start a paragraph, such as "fix: ".
struct Lead {
    std::string text;
    Ink ink = Ink::plain;
};

/// Writes `lead`, then `text`. Further lines are indented by `indent`.
void write_paragraph(std::ostream& out, const TextStyle& style, const Lead& lead, std::string_view text,
                     size_t indent, Ink ink = Ink::plain);

/// A blank line, then a title.
void write_heading(std::ostream& out, const TextStyle& style, std::string_view title);

/// A faint line under a table.
void write_hint(std::ostream& out, const TextStyle& style, std::string_view text);

/// Says how many rows were cut from a list, if any.
void write_left_out(std::ostream& out, const TextStyle& style, size_t count, std::string_view noun);

/// `text` with spaces after it, up to `width` characters.
std::string padded(std::string text, size_t width);

class TextTable {
public:
    /// Numbers are aligned right and never cut. Text is abbreviated when the table is too wide.
    enum class Cells : uint8_t { number, text };
    struct Column {
        std::string heading;
        Cells cells = Cells::number;
    };

    explicit TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {}

    /// `remark` goes below the row, and is never cut.
    void add(std::vector<std::string> cells, std::string remark = {});

    bool empty() const { return rows_.empty(); }

    /// Leaves out the columns that are empty in every row.
    void write(std::ostream& out, const TextStyle& style) const;

private:
    struct Row {
        std::vector<std::string> cells;
        std::string remark;
    };

    std::vector<size_t> column_widths(const TextStyle& style) const;
    std::string line(const std::vector<std::string>& cells, const std::vector<size_t>& widths) const;

    std::vector<Column> columns_;
    std::vector<Row> rows_;
};

}  // namespace graphlens::exporters
