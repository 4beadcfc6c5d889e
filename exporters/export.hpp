#pragma once

#include <filesystem>
#include <ostream>
#include <span>
#include <string_view>

#include "exporters/subject.hpp"

namespace graphlens::exporters {

struct ExportFormat {
    std::string_view name;       ///< As --format takes it.
    std::string_view extension;  ///< With its dot.
    std::string_view description;
    void (*write)(const Subject& subject, std::ostream& out);
};

/// docs/exports.md describes them.
std::span<const ExportFormat> export_formats();

/// Throws InputError if there is none of that name.
const ExportFormat& export_format(std::string_view name);

/// What Subject::table can name.
std::vector<std::string> csv_tables();

/// Replaces `path` only once the export is whole.
void export_file(const Subject& subject, const ExportFormat& format, const std::filesystem::path& path);

}  // namespace graphlens::exporters
