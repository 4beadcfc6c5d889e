#pragma once

#include <filesystem>
#include <ostream>

#include "exporters/subject.hpp"

/// The writers behind export_formats(). Each has a file of its name.
namespace graphlens::exporters {

void write_perfetto(const Subject& subject, std::ostream& out);
void write_chrome(const Subject& subject, std::ostream& out);

/// Every node and edge, with segments as clusters, times as colours and findings marked.
void write_dot(const Subject& subject, std::ostream& out);

/// The picture that write_dot describes, laid out.
void write_svg(const Subject& subject, std::ostream& out);

void write_csv(const Subject& subject, std::ostream& out);
void write_sqlite(const Subject& subject, std::ostream& out);

/// `path` must be empty, or not exist.
void write_sqlite_file(const Subject& subject, const std::filesystem::path& path);

void write_html(const Subject& subject, std::ostream& out);
void write_sarif(const Subject& subject, std::ostream& out);
void write_junit(const Subject& subject, std::ostream& out);

}  // namespace graphlens::exporters
