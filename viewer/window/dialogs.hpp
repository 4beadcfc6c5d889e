#pragma once

#include <QStringList>
#include <filesystem>
#include <functional>

class QWidget;

/// These return at once. The window waits for the dialog, and work in the background goes on.
namespace graphlens::viewer {

void show_message(QWidget* parent, const QString& plain_text, bool is_failure = true);

void choose_file(QWidget* parent, const QString& title, const std::filesystem::path& folder,
                 const QString& filters, const std::function<void(const std::filesystem::path&)>& chosen);

struct FileType {
    QString description;
    QString extension;  ///< With its dot.
};

/// `chosen` also gets the position of the type that the file's name ends in or, failing that, was picked.
void choose_output(QWidget* parent, const QString& title, const std::filesystem::path& stem,
                   const std::vector<FileType>& types,
                   const std::function<void(const std::filesystem::path&, size_t)>& chosen);

}  // namespace graphlens::viewer
