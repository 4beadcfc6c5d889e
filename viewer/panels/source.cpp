#include <QFile>
#include <QHeaderView>
#include <set>

#include "viewer/panels/panels.hpp"
#include "viewer/widgets/bar.hpp"
#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/table.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {
namespace {

using Lines = std::map<size_t, QString>;  ///< By number.

Lines read_lines(const std::filesystem::path& path) {
    constexpr qint64 kLargest = 4U << 20U;
    std::error_code ignored;
    QFile file(path);
    if (!std::filesystem::is_regular_file(path, ignored) || file.size() > kLargest ||
        !file.open(QFile::ReadOnly))
        return {};
    Lines lines;
    for (const QString& line : QString::fromUtf8(file.read(file.size())).split('\n'))
        lines.emplace(lines.size() + 1, line);
    return lines;
}

/// A trace may come from another machine, so the end of its path is also looked for around the trace and in
/// the current folder.
std::vector<std::filesystem::path> places_to_look(const std::filesystem::path& recorded,
                                                  const std::filesystem::path& trace) {
    std::vector<std::filesystem::path> roots{"."};
    for (auto folder = trace.parent_path(); folder.has_relative_path(); folder = folder.parent_path())
        roots.push_back(folder);
    std::vector<std::filesystem::path> places{recorded};
    const std::string text = recorded.string();
    for (size_t start = 0; start < text.size(); start = std::min(text.find('/', start), text.size()) + 1) {
        for (const auto& root : roots) places.push_back(root / text.substr(start));
    }
    return places;
}

/// The file of the selected call, if this machine has it as it was. Otherwise the lines that the trace keeps.
class Source : public QWidget {
public:
    explicit Source(Session& session) : session_(session), table_(new TableView) {
        note_ = add_note(add_bar(this, table_));
        table_->setFont(fixed_font());
        table_->setSortingEnabled(false);
        table_->setAlternatingRowColors(false);
        table_->horizontalHeader()->hide();
        table_->verticalHeader()->setMinimumSectionSize(1);
        table_->verticalHeader()->setDefaultSectionSize(table_->fontMetrics().height() + 2);
        const auto mark = [this](QPainter& painter, const QRect& cell, size_t line) {
            if (capturing_.contains(line))
                painter.fillRect(cell.left() + 2, cell.top(), 3, cell.height(), theme().capture);
        };
        table_->set_columns(
            {{"Line", 6, [](size_t line) { return QString::number(line); },
              [](size_t line) { return static_cast<double>(line); }, mark},
             {"Text", 0, [this](size_t line) {
                  return shown(QString(lines_.at(line)).replace('\t', "    ").remove('\r').toStdString());
              }}});
        table_->chosen = [this](size_t line) {
            if (capturing_.contains(line))
                session_.select(SourceLine{file_, static_cast<uint32_t>(line)}, this);
        };
        connect(&session, &Session::closing, this, &Source::clear);
        for (const auto signal : {&Session::selected, &Session::frame_selected})
            connect(&session, signal, this, &Source::show_frame);
    }

private:
    void clear() {
        table_->set_row_count(0);
        file_.clear();
        note_->clear();
    }

    void show_frame() {
        const core::StackId stack = session_.selection().frame;
        const core::Frame* frame =
            stack ? &session_.trace().frames[session_.trace().stacks[stack].frame] : nullptr;
        if (frame == nullptr || frame->line == 0) {
            clear();
            table_->set_placeholder(frame == nullptr ? "The selection has no source line."
                                                     : "This frame has no line table.");
            return;
        }
        if (frame->file != file_) load(frame->file);
        table_->show_key(frame->line);
        if (session_.selection().origin != this)
            table_->scrollTo(table_->currentIndex(), TableView::PositionAtCenter);
    }

    void load(const std::string& file) {
        clear();
        file_ = file;
        const core::Trace& trace = session_.trace();
        Lines recorded;
        for (const core::Frame& frame : trace.frames) {
            if (frame.file == file && !frame.source_text.empty())
                recorded[frame.line] = QString::fromStdString(frame.source_text);
        }
        lines_ = recorded;
        QString note = shown(base_name(file)) + ": not here as it was recorded";
        for (const auto& place : places_to_look(file, session_.document().path)) {
            Lines lines = read_lines(place);
            const auto agrees = [&](const auto& line) {
                return lines.contains(line.first) &&
                       lines[line.first].trimmed().startsWith(line.second.trimmed().left(60));
            };
            if (!lines.empty() && std::ranges::all_of(recorded, agrees)) {
                lines_ = std::move(lines);
                note = shown(base_name(file));
                break;
            }
            if (recorded.empty()) break;  // Nothing would tell another file of that name from the right one.
        }
        note_->setText(note);
        note_->setToolTip(tooltip(shown(file)));
        table_->set_placeholder("The trace keeps no line of this file.");
        find_capturing_lines();
        std::vector<size_t> numbers;
        for (const auto& [number, text] : lines_) numbers.push_back(number);
        table_->set_rows(std::move(numbers));
    }

    void find_capturing_lines() {
        const core::Trace& trace = session_.trace();
        capturing_.clear();
        std::vector<bool> seen(trace.stacks.size());
        for (const core::Node& node : trace.nodes) {
            for (auto stack = node.origin.stack; stack && !seen[stack.index];
                 stack = trace.stacks[stack].caller) {
                seen[stack.index] = true;
                const core::Frame& frame = trace.frames[trace.stacks[stack].frame];
                if (frame.file == file_) capturing_.insert(frame.line);
            }
        }
    }

    Session& session_;
    TableView* table_;
    QLabel* note_;
    std::string file_;
    Lines lines_;
    std::set<size_t> capturing_;  ///< The lines that captured a node.
};

}  // namespace

QWidget* make_source(Session& session) { return new Source(session); }

}  // namespace graphlens::viewer
