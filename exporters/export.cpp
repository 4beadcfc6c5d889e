#include "exporters/export.hpp"

#include <algorithm>
#include <array>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "exporters/formats.hpp"
#include "exporters/tables/tables.hpp"

namespace graphlens::exporters {

std::vector<core::Finding> Subject::findings() const {
    std::vector<core::Finding> shown = judgement.findings;
    std::erase_if(shown, [&](const core::Finding& finding) { return !focus.has(finding); });
    return shown;
}

std::span<const ExportFormat> export_formats() {
    static constexpr std::array<ExportFormat, 9> kFormats = {{
        {"perfetto", ".pftrace", "Perfetto timeline", write_perfetto},
        {"chrome", ".json", "Chrome JSON timeline", write_chrome},
        {"dot", ".dot", "Graphviz DOT", write_dot},
        {"svg", ".svg", "SVG picture", write_svg},
        {"csv", ".csv", "CSV table", write_csv},
        {"sqlite", ".sqlite", "SQLite database", write_sqlite},
        {"html", ".html", "HTML report", write_html},
        {"sarif", ".sarif", "SARIF findings", write_sarif},
        {"junit", ".xml", "JUnit results", write_junit},
    }};
    return kFormats;
}

const ExportFormat& export_format(std::string_view name) {
    const auto format = std::ranges::find(export_formats(), name, &ExportFormat::name);
    if (format == export_formats().end()) throw InputError("there is no export format '{}'", printable(name));
    return *format;
}

std::vector<std::string> csv_tables() {
    std::vector<std::string> names = {"events"};
    for (const DataTable& table : data_tables()) names.emplace_back(table.name);
    return names;
}

void export_file(const Subject& subject, const ExportFormat& format, const std::filesystem::path& path) {
    OutputFile file(path);
    Subject watched = subject;
    watched.progress = [&](double done) {
        file.write_behind();
        return !subject.progress || subject.progress(done);
    };
    // SQLite writes to a file by name. Only a pipe or a device needs it copied.
    if (format.write == write_sqlite && !file.temporary().empty()) {
        write_sqlite_file(watched, file.temporary());
    } else {
        format.write(watched, file.stream());
    }
    tell(subject.progress, 1);
    file.commit();
}

}  // namespace graphlens::exporters
