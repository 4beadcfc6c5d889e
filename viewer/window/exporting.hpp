#pragma once

#include <QWidget>

#include "viewer/state/session.hpp"

namespace graphlens::viewer {

/// Asks for a file, and writes a view as a picture or, if it is a table, as CSV.
void export_view(Session& session, QWidget* view);

/// Asks for a file, and writes what `graphlens export` would for the selected range.
void export_source(Session& session, QWidget* parent);

/// Throws InputError if the file cannot be written, and then leaves an earlier one as it was.
void save_picture(QWidget* view, const std::filesystem::path& path);

}  // namespace graphlens::viewer
