#include <fmt/core.h>
#include <html_assets.inc>

#include <algorithm>
#include <sstream>

#include "core/support/text.hpp"
#include "exporters/escaping.hpp"
#include "exporters/formats.hpp"
#include "exporters/picture/diagram.hpp"
#include "exporters/svg.hpp"
#include "exporters/tables/tables.hpp"
#include "exporters/text/summary.hpp"
#include "exporters/text_report.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

constexpr size_t kMostRows = 2000;
constexpr TextStyle kStyle{.width = 150};

std::string cell_html(const Cell& cell, std::string_view column) {
    constexpr size_t kLongestShown = 60;
    if (cell.type == Cell::Type::null) return "<td></td>";
    if (cell.type == Cell::Type::text) {
        const std::string shown = abbreviate(cell.text, kLongestShown);
        return fmt::format("<td{}>{}</td>",
                           shown == cell.text ? "" : " title=\"" + markup_text(cell.text) + '"',
                           markup_text(shown));
    }
    const double value = cell.type == Cell::Type::real ? cell.real : static_cast<double>(cell.integer);
    std::string shown =
        cell.type == Cell::Type::real ? fmt::format("{:.1f}", value) : std::to_string(cell.integer);
    if (column.ends_with("_ns")) shown = format_duration(value);
    if (column.ends_with("share")) shown = percent(value);
    if (std::ranges::count(Words{"traced", "critical", "captured", "next_round"}, column) > 0)
        shown = value != 0 ? "yes" : "no";
    return fmt::format(R"(<td data-value="{}">{}</td>)", value, shown);
}

/// Empty for a table without rows. Of a long one, it has the costliest.
std::string table_html(const DataTable& table, const TableSource& source) {
    const std::vector<std::string> columns = table.columns();
    const auto total = static_cast<size_t>(std::ranges::find(columns, "total_ns") - columns.begin());
    std::vector<Row> rows;
    size_t count = 0;
    const auto keep_costliest = [&] {
        if (table.timed)
            std::ranges::stable_sort(rows, std::greater{},
                                     [&](const Row& row) { return row[total].integer; });
        rows.resize(kMostRows);
    };
    table.rows(source, [&](const Row& row) {
        ++count;
        rows.push_back(row);
        if (rows.size() == 2 * kMostRows) keep_costliest();
    });
    if (rows.empty()) return {};
    if (count > kMostRows) keep_costliest();

    std::vector<size_t> shown;
    std::string html =
        fmt::format(R"(<h2 id="{0}">{0}</h2><div class="scroll"><table><thead><tr>)", table.name);
    for (size_t i = 0; i < columns.size(); ++i) {
        if (std::ranges::all_of(rows, [&](const Row& row) {
                return row[i].type == Cell::Type::null ||
                       (row[i].type == Cell::Type::text && row[i].text.empty());
            }))
            continue;
        if (columns[i] == "process" && source.subject.trace.processes.size() == 1) continue;
        shown.push_back(i);
        std::string heading = columns[i].substr(0, columns[i].find("_ns"));
        std::ranges::replace(heading, '_', ' ');
        html += fmt::format("<th><button>{}</button></th>", heading);
    }
    html += "</tr></thead><tbody>\n";
    for (const Row& row : rows) {
        html += "<tr>";
        for (const size_t i : shown) html += cell_html(row[i], columns[i]);
        html += "</tr>\n";
    }
    html += "</tbody></table></div>\n";
    if (count > kMostRows)
        html += fmt::format(R"(<p class="hint">The costliest {} of {}. The CSV export has them all.</p>)",
                            kMostRows, count);
    return html;
}

void write_picture(const Subject& subject, const core::Timing& timing, std::ostream& out) {
    std::ostringstream svg;
    write_svg(make_diagram(subject, timing), svg);
    out << R"(<h2 id="picture-heading">picture</h2><div class="tools"><button id="zoom-in">Zoom in</button>)"
        << R"(<button id="zoom-out">Zoom out</button><button id="zoom-fit">Show all</button>)"
        << R"(<span class="hint">Drag to move, Ctrl and scroll to zoom.</span></div><div id="picture">)"
        << svg.view().substr(svg.view().find("<svg")) << "</div>\n";
}

}  // namespace

void write_html(const Subject& subject, std::ostream& out) {
    const core::Analysis analysis = core::analyze(subject.trace, subject.focus);
    std::string links = R"(<a href="#picture-heading">picture</a>)";
    std::string tables;
    for (const std::string_view name :
         {"processes", "segments", "boundaries", "graphs", "bodies", "operators", "scopes", "nodes"}) {
        if (name == "processes" && subject.trace.processes.size() < 2) continue;
        const std::string table = table_html(data_table(name), {subject, analysis});
        if (!table.empty()) links += fmt::format(R"(<a href="#{0}">{0}</a>)", name);
        tables += table;
    }
    out << fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>graphlens: {0}</title><style>{1}</style></head><body><h1>graphlens: {0}</h1><nav>{2}</nav>
)",
                       markup_text(printable(subject.title)), kReportCss, links);

    std::ostringstream summary;
    write_text_verdict(subject, summary, kStyle);
    write_overview(subject.trace, {subject.focus, analysis}, "This summary", summary, kStyle);
    out << R"(<pre id="summary">)" << markup_text(summary.view()) << "</pre>\n";
    for (const core::Finding& finding : subject.findings()) {
        std::ostringstream text;
        write_text_finding(subject.trace, finding, text, kStyle);
        out << fmt::format("<pre class=\"{}\">{}</pre>\n", core::severity_name(finding.severity),
                           markup_text(text.view()));
    }
    write_picture(subject, analysis.timing, out);
    out << tables << "<script>" << kReportJs << "</script></body></html>\n";
}

}  // namespace graphlens::exporters
