#include "exporters/text/layout.hpp"

#include <algorithm>

#include "core/support/text.hpp"

namespace graphlens::exporters {
namespace {
constexpr size_t kGap = 2;
constexpr size_t kWidestText = 64;
constexpr size_t kNarrowestText = 8;
}  // namespace

void write_paragraph(std::ostream& out, const TextStyle& style, const Lead& lead, std::string_view text,
                     size_t indent, Ink ink) {
    const auto room_after = [&](size_t used) {
        return style.width == 0 ? SIZE_MAX : style.width - std::min(used, style.width);
    };
    std::string start = paint(lead.text, lead.ink, style);
    for (const std::string& line :
         wrap(printable(text), room_after(character_count(lead.text)), room_after(indent))) {
        out << start << paint(line, ink, style) << '\n';
        start.assign(indent, ' ');
    }
}

void write_heading(std::ostream& out, const TextStyle& style, std::string_view title) {
    out << '\n';
    write_paragraph(out, style, {}, title, 2 * kGap, Ink::bold);
}

void write_hint(std::ostream& out, const TextStyle& style, std::string_view text) {
    write_paragraph(out, style, {std::string(kGap, ' ')}, text, kGap, Ink::faint);
}

void write_left_out(std::ostream& out, const TextStyle& style, size_t count, std::string_view noun) {
    if (count != 0) write_hint(out, style, "… and " + count_of(count, noun) + ": --all lists them");
}

std::string padded(std::string text, size_t width) {
    text.append(width - std::min(width, character_count(text)), ' ');
    return text;
}

void TextTable::add(std::vector<std::string> cells, std::string remark) {
    for (std::string& cell : cells) cell = printable(cell);
    rows_.push_back({std::move(cells), std::move(remark)});
}

std::vector<size_t> TextTable::column_widths(const TextStyle& style) const {
    std::vector<size_t> widths(columns_.size());
    size_t total = 0;
    for (size_t i = 0; i < widths.size(); ++i) {
        for (const Row& row : rows_) widths[i] = std::max(widths[i], character_count(row.cells.at(i)));
        if (widths[i] == 0) continue;
        if (!style.all_rows) widths[i] = std::min(widths[i], kWidestText);
        widths[i] = std::max(widths[i], columns_[i].heading.size());
        total += kGap + widths[i];
    }
    for (; style.width != 0 && total > style.width; --total) {
        size_t* widest = nullptr;
        for (size_t i = 0; i < widths.size(); ++i) {
            const size_t to_beat = widest != nullptr ? *widest : kNarrowestText;
            if (columns_[i].cells == Cells::text && widths[i] > to_beat) widest = &widths[i];
        }
        if (widest == nullptr) break;
        --*widest;
    }
    return widths;
}

std::string TextTable::line(const std::vector<std::string>& cells, const std::vector<size_t>& widths) const {
    std::string text;
    for (size_t i = 0; i < widths.size(); ++i) {
        if (widths[i] == 0) continue;
        text.append(kGap, ' ');
        if (columns_[i].cells == Cells::number) {
            text.append(widths[i] - character_count(cells[i]), ' ').append(cells[i]);
        } else {
            text += padded(abbreviate(cells[i], widths[i]), widths[i]);
        }
    }
    text.erase(text.find_last_not_of(' ') + 1);
    return text;
}

void TextTable::write(std::ostream& out, const TextStyle& style) const {
    constexpr size_t kRemarkIndent = 6;
    if (rows_.empty()) return;
    const std::vector<size_t> widths = column_widths(style);
    std::vector<std::string> headings(columns_.size());
    std::transform(columns_.begin(), columns_.end(), headings.begin(),
                   [](const Column& column) { return column.heading; });
    out << paint(line(headings, widths), Ink::faint, style) << '\n';
    for (const Row& row : rows_) {
        out << line(row.cells, widths) << '\n';
        if (row.remark.empty()) continue;
        write_paragraph(out, style, {std::string(kRemarkIndent, ' ')}, row.remark, kRemarkIndent, Ink::cyan);
    }
}

}  // namespace graphlens::exporters
