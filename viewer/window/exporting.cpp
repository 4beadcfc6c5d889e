#include "viewer/window/exporting.hpp"

#include <QBuffer>

#include "core/support/files.hpp"
#include "exporters/export.hpp"
#include "viewer/widgets/table.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/window/dialogs.hpp"

namespace graphlens::viewer {
namespace {

/// As choose_output, but it shows a failure instead of calling `write` for a file that is open.
void choose_safe_output(Session& session, QWidget* parent, const QString& title,
                        const std::filesystem::path& stem, const std::vector<FileType>& types,
                        const std::function<void(const std::filesystem::path&, size_t)>& write) {
    choose_output(parent, title, stem, types, [&session, write](const auto& path, size_t type) {
        try {
            refuse_overwriting(session.document().path, path);
            refuse_overwriting(session.baseline_path(), path);
            write(path, type);
        } catch (const std::exception& error) {
            Q_EMIT session.failed(error.what());
        }
    });
}

const TableView* table_in(QWidget* view) {
    QList<QTableView*> tables = view->findChildren<QTableView*>();
    tables.prepend(qobject_cast<QTableView*>(view));
    return dynamic_cast<TableView*>(tables.last());
}

}  // namespace

void save_picture(QWidget* view, const std::filesystem::path& path) {
    QBuffer png;
    view->grab().save(&png, "PNG");
    write_file(path, png.data().toStdString());
}

void export_view(Session& session, QWidget* view) {
    std::vector<FileType> types{{"PNG picture", ".png"}};
    if (table_in(view) != nullptr) types.push_back({"CSV table", ".csv"});
    const std::string stem = session.document().path.stem().string() + "-" + view->objectName().toStdString();
    choose_safe_output(session, view, "Export this view", stem, types,
                       [&session, view](const auto& path, size_t type) {
                           type == 0 ? save_picture(view, path) : write_file(path, table_in(view)->csv());
                           Q_EMIT session.saved(shown(path.string()));
                       });
}

void export_source(Session& session, QWidget* parent) {
    if (session.is_running(Session::Task::save)) {
        show_message(parent, "An export is still being written. Wait for it, or cancel it.");
        return;
    }
    std::vector<FileType> types;
    for (const exporters::ExportFormat& format : exporters::export_formats())
        types.push_back({shown(format.description), shown(format.extension)});
    choose_safe_output(session, parent, "Export the source", session.document().path.stem(), types,
                       [&session](const auto& path, size_t type) {
                           const auto write = [&session, path, type, document = session.shared_document(),
                                               focus = session.measures().focus](const Progress& progress) {
                               exporters::Subject subject = document->subject(focus);
                               subject.progress = progress;
                               exporters::export_file(subject, exporters::export_formats()[type], path);
                               return [&session, path] { Q_EMIT session.saved(shown(path.string())); };
                           };
                           session.run(Session::Task::save, "Exporting", write);
                       });
}

}  // namespace graphlens::viewer
