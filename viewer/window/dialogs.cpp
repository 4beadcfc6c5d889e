#include "viewer/window/dialogs.hpp"

#include <QFileDialog>
#include <QMessageBox>
#include <algorithm>

namespace graphlens::viewer {

void show_message(QWidget* parent, const QString& plain_text, bool is_failure) {
    auto* box = new QMessageBox(is_failure ? QMessageBox::Warning : QMessageBox::Information, "graphlens", {},
                                QMessageBox::Ok, parent);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setTextInteractionFlags(Qt::TextSelectableByMouse);
    box->setText(plain_text);
    box->open();
}

void choose_file(QWidget* parent, const QString& title, const std::filesystem::path& folder,
                 const QString& filters, const std::function<void(const std::filesystem::path&)>& chosen) {
    auto* dialog = new QFileDialog(parent, title, QString::fromStdString(folder), filters);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFile);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                     [chosen](const QString& file) { chosen(file.toStdString()); });
    dialog->open();
}

void choose_output(QWidget* parent, const QString& title, const std::filesystem::path& stem,
                   const std::vector<FileType>& types,
                   const std::function<void(const std::filesystem::path&, size_t)>& chosen) {
    QStringList filters;
    for (const FileType& type : types) filters << type.description + " (*" + type.extension + ")";
    auto* dialog = new QFileDialog(parent->window(), title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilters(filters);
    dialog->setDefaultSuffix(types[0].extension);
    dialog->selectFile(QString::fromStdString(stem) + types[0].extension);
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, [=](const QString& filter) {
        if (filters.contains(filter)) dialog->setDefaultSuffix(types[filters.indexOf(filter)].extension);
    });
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, [=](const QString& file) {
        const auto named = std::ranges::find_if(
            types, [&](const FileType& type) { return file.endsWith(type.extension, Qt::CaseInsensitive); });
        const qsizetype picked = std::max<qsizetype>(0, filters.indexOf(dialog->selectedNameFilter()));
        chosen(file.toStdString(), named != types.end() ? named - types.begin() : picked);
    });
    dialog->open();
}

}  // namespace graphlens::viewer
