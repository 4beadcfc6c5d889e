#include "core/support/text.hpp"
#include "exporters/escaping.hpp"
#include "exporters/formats.hpp"
#include "exporters/output_buffer.hpp"
#include "exporters/timeline/timeline.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

class ChromeWriter : public TimelineSink {
public:
    ChromeWriter(const core::Trace& trace, std::ostream& out)
        : out_(out), process_ids_(distinct_process_ids(trace)) {
        out_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
        for (const core::ProcessId id : trace.processes.ids())
            name("process_name", fmt::format(R"({{"pid":{},"tid":0)", process_ids_[id.index]),
                 printable(process_name(trace, id)));
    }

    void define(const Track& track) override {
        name("thread_name",
             tracks_.emplace_back(
                 fmt::format(R"({{"pid":{},"tid":{})", process_ids_[track.process.index], track.id)),
             track.name);
    }

    void define(const Label& label) override {
        const bool instant = label.kind == EventKind::finding;
        std::string arguments;
        const auto argument = [&](const char* key, const std::string& text) {
            if (!text.empty())
                arguments +=
                    fmt::format(R"({}"{}":{})", arguments.empty() ? "" : ",", key, json_string(text));
        };
        argument("operator", label.op);
        argument("place", label.place);
        argument("node", label.node);
        // A kernel's full name on each of its events would make the file several times as large.
        if (label.kind != EventKind::node && label.kind != EventKind::eager) argument("detail", label.detail);
        if (label.graph != 0)
            arguments += fmt::format(R"({}"graph":{})", arguments.empty() ? "" : ",", label.graph);
        labels_.push_back({fmt::format(R"(,"ph":{},"cat":"{}","name":{},"args":{{{})",
                                       instant ? R"("i","s":"p")" : R"("X")", label.kind_name(),
                                       json_string(label.name), arguments),
                           arguments.empty() ? R"("launch":)" : R"(,"launch":)", instant});
    }

    void add(const Event& event) override {
        const Encoded& label = labels_[event.label - 1];
        out_ << next() << tracks_[event.track - 1] << label.fields;
        if (event.launch != 0) out_ << label.before_launch << event.launch;
        write_microseconds(R"(},"ts":)", event.start);
        if (!label.instant) write_microseconds(R"(,"dur":)", event.duration);
        if (event.flow_in || event.flow_out) {
            out_ << fmt::format(R"(,"bind_id":"{:#x}")", event.flow)
                 << (event.flow_in ? R"(,"flow_in":true)" : "")
                 << (event.flow_out ? R"(,"flow_out":true)" : "");
        }
        out_ << "}";
        out_.flush_if_full();
    }

    void finish() {
        out_ << "\n]}\n";
        out_.flush();
    }

private:
    struct Encoded {
        std::string fields;  ///< They end inside the open "args".
        std::string_view before_launch;
        bool instant = false;
    };

    std::string_view next() { return std::exchange(separator_, ",\n"); }

    void name(std::string_view what, const std::string& track, const std::string& text) {
        out_ << next()
             << fmt::format(R"({},"ph":"M","name":"{}","args":{{"name":{}}}}})", track, what,
                            json_string(text));
    }

    void write_microseconds(std::string_view key, core::Time time) {
        // The 1 that pads the fraction to three digits becomes its point.
        out_ << key << time / 1000 << 1000 + time % 1000;
        out_.bytes()[out_.bytes().size() - 4] = '.';
    }

    OutputBuffer out_;
    std::vector<uint32_t> process_ids_;
    std::string_view separator_ = "\n";
    std::vector<std::string> tracks_;  ///< How each of their events starts.
    std::vector<Encoded> labels_;
};

}  // namespace

void write_chrome(const Subject& subject, std::ostream& out) {
    ChromeWriter writer(subject.trace, out);
    walk_timeline(subject, writer);
    writer.finish();
}

}  // namespace graphlens::exporters
