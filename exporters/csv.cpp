#include "exporters/csv.hpp"

#include "core/support/text.hpp"
#include "exporters/formats.hpp"
#include "exporters/output_buffer.hpp"
#include "exporters/tables/tables.hpp"
#include "exporters/timeline/timeline.hpp"

namespace graphlens::exporters {
namespace {

class CsvEvents : public TimelineSink {
public:
    explicit CsvEvents(OutputBuffer& out) : out_(out) {
        out_ << "process,track,kind,name,operator,place,graph,node,launch,start_ns,duration_ns\n";
    }

    void define(const Track& track) override {
        tracks_.push_back(fmt::format("{},{},", track.process.index + 1, csv_field(track.name)));
    }

    void define(const Label& label) override {
        labels_.push_back(fmt::format("{},{},{},{},{},{},", label.kind_name(), csv_field(label.name),
                                      csv_field(label.op), csv_field(label.place),
                                      label.graph != 0 ? std::to_string(label.graph) : "", label.node));
    }

    void add(const Event& event) override {
        out_ << tracks_[event.track - 1] << labels_[event.label - 1];
        if (event.launch != 0) out_ << event.launch;
        out_ << "," << event.start << "," << event.duration << "\n";
        out_.flush_if_full();
    }

private:
    OutputBuffer& out_;
    std::vector<std::string> tracks_;
    std::vector<std::string> labels_;
};

void write_row(const Row& row, OutputBuffer& out) {
    for (const Cell& cell : row) {
        if (cell.type == Cell::Type::integer) out << cell.integer;
        if (cell.type == Cell::Type::real) out << fmt::format("{:.6g}", cell.real);
        out << csv_field(cell.text) << (&cell == &row.back() ? "\n" : ",");
    }
    out.flush_if_full();
}

}  // namespace

std::string csv_field(std::string_view bytes) {
    std::string text = printable(bytes);
    const size_t first = text.find_first_not_of(' ');
    const bool formula = first != std::string_view::npos &&
                         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
    // Some spreadsheets also split at semicolons.
    if (!formula && text.find_first_of("\",;") == std::string_view::npos) return text;
    std::string result = formula ? "\"'" : "\"";
    for (const char next : text) result.append(next == '"' ? 2 : 1, next);
    return result + '"';
}

void write_csv(const Subject& subject, std::ostream& out) {
    OutputBuffer buffer(out);
    if (subject.table == "events" ||
        (subject.table.empty() && subject.trace.origin == core::Trace::Origin::recording)) {
        CsvEvents events(buffer);
        walk_timeline(subject, events);
    } else {
        const DataTable& table = data_table(subject.table.empty() ? "nodes" : subject.table);
        const std::vector<std::string> columns = table.columns();
        write_row(Row(columns.begin(), columns.end()), buffer);
        table.rows({subject, core::analyze(subject.trace, subject.focus)},
                   [&](const Row& row) { write_row(row, buffer); });
    }
    buffer.flush();
}

}  // namespace graphlens::exporters
