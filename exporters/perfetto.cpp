#include <protozero/pbf_writer.hpp>

#include "core/support/text.hpp"
#include "exporters/formats.hpp"
#include "exporters/output_buffer.hpp"
#include "exporters/timeline/timeline.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

using protozero::pbf_writer;
using Field = protozero::pbf_tag_type;

// The numbers of fields in Perfetto's perfetto_trace.proto, by message.
constexpr Field kTracePacket = 1;
namespace packet {
constexpr Field kTimestamp = 8, kSequence = 10, kTrackEvent = 11, kInterned = 12, kFlags = 13, kTrack = 60;
constexpr uint32_t kClearsState = 1, kNeedsState = 2;
}  // namespace packet
namespace track {
constexpr Field kUuid = 1, kName = 2, kProcess = 3, kParent = 5;
constexpr Field kProcessId = 1, kProcessName = 6;
}  // namespace track
namespace event {
constexpr Field kCategory = 3, kAnnotation = 4, kType = 9, kName = 10, kTrack = 11, kFlow = 47, kFlowEnd = 48;
constexpr uint32_t kBegin = 1, kEnd = 2, kInstant = 3;
}  // namespace event
namespace interned {
constexpr Field kCategories = 1, kEventNames = 2, kAnnotationNames = 3, kAnnotationTexts = 29;
constexpr Field kId = 1, kText = 2;
}  // namespace interned
namespace annotation {
constexpr Field kName = 1, kNumber = 3, kText = 17;
}  // namespace annotation

/// An annotation's name is interned as its position here, plus 1.
constexpr std::array<std::string_view, 6> kAnnotations = {"operator", "place", "detail",
                                                          "node",     "graph", "launch"};
constexpr uint64_t kGraphAnnotation = 5;
constexpr uint64_t kLaunchAnnotation = 6;

void intern(pbf_writer& data, Field table, uint64_t id, std::string_view text) {
    pbf_writer entry(data, table);
    entry.add_uint64(interned::kId, id);
    entry.add_string(interned::kText, text.data(), text.size());
}

void annotate(pbf_writer& fields, uint64_t name, Field type, uint64_t value) {
    pbf_writer entry(fields, event::kAnnotation);
    entry.add_uint64(annotation::kName, name);
    entry.add_uint64(type, value);
}

class PerfettoWriter : public TimelineSink {
public:
    PerfettoWriter(const core::Trace& trace, std::ostream& out) : out_(out) {
        write_packet(packet::kInterned, packet::kClearsState, 0, [](pbf_writer& data) {
            for (size_t i = 0; i < kEventKinds.size(); ++i)
                intern(data, interned::kCategories, i + 1, kEventKinds.at(i));
            for (size_t i = 0; i < kAnnotations.size(); ++i)
                intern(data, interned::kAnnotationNames, i + 1, kAnnotations.at(i));
        });
        const std::vector<uint32_t> ids = distinct_process_ids(trace);
        for (const core::ProcessId id : trace.processes.ids()) {
            write_packet(packet::kTrack, packet::kNeedsState, 0, [&](pbf_writer& fields) {
                fields.add_uint64(track::kUuid, uuid_of(id));
                pbf_writer process(fields, track::kProcess);
                process.add_uint32(track::kProcessId, ids[id.index]);
                process.add_string(track::kProcessName, printable(process_name(trace, id)));
            });
        }
    }

    void define(const Track& lane) override {
        write_packet(packet::kTrack, packet::kNeedsState, 0, [&](pbf_writer& fields) {
            fields.add_uint64(track::kUuid, lane.id);
            fields.add_uint64(track::kParent, uuid_of(lane.process));
            fields.add_string(track::kName, lane.name);
        });
    }

    void define(const Label& label) override {
        Encoded& encoded = labels_.emplace_back(Encoded{label.kind == EventKind::finding});
        pbf_writer fields(encoded.fields);
        fields.add_uint32(event::kType, encoded.instant ? event::kInstant : event::kBegin);
        fields.add_uint64(event::kCategory, static_cast<uint64_t>(label.kind) + 1);
        fields.add_uint64(event::kName, label.id);
        if (label.graph != 0) annotate(fields, kGraphAnnotation, annotation::kNumber, label.graph);
        write_packet(packet::kInterned, packet::kNeedsState, 0, [&](pbf_writer& data) {
            intern(data, interned::kEventNames, label.id, label.name);
            uint64_t name = 0;
            for (const std::string* text : {&label.op, &label.place, &label.detail, &label.node}) {
                ++name;
                if (text->empty()) continue;
                intern(data, interned::kAnnotationTexts, ++texts_, *text);
                annotate(fields, name, annotation::kText, texts_);
            }
        });
    }

    void add(const Event& slice) override {
        const Encoded& label = labels_[slice.label - 1];
        write_packet(packet::kTrackEvent, packet::kNeedsState, slice.start, [&](pbf_writer& fields) {
            out_ << label.fields;
            fields.add_uint64(event::kTrack, slice.track);
            if (slice.flow_in || slice.flow_out)
                fields.add_fixed64(slice.flow_out ? event::kFlow : event::kFlowEnd, slice.flow);
            if (slice.launch != 0) annotate(fields, kLaunchAnnotation, annotation::kNumber, slice.launch);
        });
        if (label.instant) return;
        write_packet(packet::kTrackEvent, packet::kNeedsState, slice.start + slice.duration,
                     [&](pbf_writer& fields) {
                         fields.add_uint32(event::kType, event::kEnd);
                         fields.add_uint64(event::kTrack, slice.track);
                     });
    }

    void finish() { out_.flush(); }

private:
    struct Encoded {
        bool instant = false;
        std::string fields;  ///< Those that every event with the label has.
    };

    static uint64_t uuid_of(core::ProcessId process) { return (uint64_t{1} << 32U) + process.index; }

    template <class Fill>
    void write_packet(Field contents, uint32_t flags, core::Time time, Fill fill) {
        out_.flush_if_full();
        pbf_writer trace(out_.bytes());
        pbf_writer whole(trace, kTracePacket);
        if (contents == packet::kTrackEvent)
            whole.add_uint64(packet::kTimestamp, static_cast<uint64_t>(time));
        whole.add_uint32(packet::kSequence, 1);
        whole.add_uint32(packet::kFlags, flags);
        pbf_writer fields(whole, contents);
        fill(fields);
    }

    OutputBuffer out_;
    std::vector<Encoded> labels_;
    uint64_t texts_ = 0;
};

}  // namespace

void write_perfetto(const Subject& subject, std::ostream& out) {
    PerfettoWriter writer(subject.trace, out);
    walk_timeline(subject, writer);
    writer.finish();
}

}  // namespace graphlens::exporters
