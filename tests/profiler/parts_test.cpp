// Splits real recordings at many places, as a size limit would, and checks what the later part makes of them.
#include <gmock/gmock.h>

#include <map>
#include <set>
#include <span>

#include "core/format/trace_file.hpp"
#include "core/model/stack_queries.hpp"
#include "profiler/collector/live_records.hpp"
#include "profiler/collector/part_summary.hpp"
#include "tests/profiler/recorded.hpp"

namespace graphlens::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::IsSubsetOf;

class Recording {
public:
    explicit Recording(const fs::path& path) {
        format::TraceReader reader(path);
        for (format::Chunk chunk; reader.next(chunk);) {
            for (std::string_view rest = chunk.records; !rest.empty();)
                records_.push_back({chunk.process, std::string(format::take_record(rest))});
        }
    }

    size_t size() const { return records_.size(); }

    size_t position_of_first(format::Event event) const {
        return std::ranges::find(records_, event,
                                 [](const Record& record) { return record.parsed().event_type(); }) -
               records_.begin();
    }

    /// The trace that starts at this record, with the findings of what came before if `carry`.
    core::Trace later_part(size_t cut, bool carry) const {
        return core::load_trace(write(later_records(cut, carry)));
    }

    /// Both parts, opened together in the wrong order.
    core::Trace joined(size_t cut, uint32_t later_number = 2) const {
        std::vector<Record> later = later_records(cut, true);
        later[0] = start_of_part(later_number);
        std::vector<Record> earlier(records_.begin(), records_.begin() + static_cast<ptrdiff_t>(cut));
        earlier[0] = start_of_part(1);
        format::Builder builder;
        earlier.push_back(
            {0, std::string(format::finish_record(builder, nullptr, format::CreateRecordingEnded(builder)))});
        return core::load_traces(std::array{write(later, "later.glens"), write(earlier)});
    }

private:
    struct Record {
        uint32_t process;
        std::string bytes;

        const format::Record& parsed() const { return *format::GetSizePrefixedRecord(bytes.data()); }
    };

    Record start_of_part(uint32_t number) const {
        const format::RecordingStarted& own = *records_[0].parsed().event_as_RecordingStarted();
        format::Builder builder;
        const auto started =
            format::CreateRecordingStarted(builder, own.time(), own.unix_time(), own.light(), number);
        return {0, std::string(format::finish_record(builder, nullptr, started))};
    }

    std::vector<Record> later_records(size_t cut, bool carry) const {
        std::map<uint32_t, profiler::LiveRecords> live;
        for (size_t i = 1; i < cut; ++i)
            live[records_[i].process].add(records_[i].parsed(), records_[i].bytes);
        std::vector<Record> later = {records_[0]};
        for (auto& [process, records] : live) later.push_back({process, records.checkpoint()});
        format::Builder builder;
        later.push_back({0, std::string(format::finish_record(builder, nullptr,
                                                              format::CreateCheckpointEnded(builder)))});
        if (carry) {
            for (const auto& [number, process] :
                 profiler::summarize_part(write(std::span(records_).first(cut))).processes)
                later.push_back({number, process.findings});
        }
        later.insert(later.end(), records_.begin() + static_cast<ptrdiff_t>(cut), records_.end());
        return later;
    }

    fs::path write(std::span<const Record> records, const char* name = "part.glens") const {
        format::TraceWriter writer(folder_ / name);
        writer.publish();
        std::string chunk;
        for (size_t i = 0; i < records.size(); ++i) {
            chunk += records[i].bytes;
            if (i + 1 == records.size() || records[i + 1].process != records[i].process)
                writer.append(records[i].process, std::exchange(chunk, {}));
        }
        return folder_ / name;
    }

    TemporaryFolder folder_;
    std::vector<Record> records_;
};

std::vector<fs::path> recordings_in(const std::string& folder) {
    std::vector<fs::path> found;
    for (const fs::path& path :
         fs::recursive_directory_iterator(source_file("sample_models/recordings") / folder)) {
        if (path.extension() == ".glens") found.push_back(path);
    }
    EXPECT_FALSE(found.empty());
    return found;
}

bool is_look_alike(const fs::path& path) { return path.filename().string().starts_with("ok_"); }

TEST(Parts, NeverInventAFault) {
    constexpr size_t kCuts = 8;
    for (const fs::path& path : recordings_in("")) {
        const Recording recording(path);
        const core::Trace whole = core::load_trace(path);
        const size_t first =
            std::min(recording.position_of_first(format::Event::CaptureBegan), recording.size() - 1);
        for (size_t i = 0; i < kCuts; ++i) {
            const size_t cut = first + (recording.size() - first) * i / kCuts;
            const core::Trace later = recording.later_part(cut, false);
            EXPECT_THAT(gap_messages(later), IsSubsetOf(gap_messages(whole))) << path << " cut at " << cut;
            for (const std::string& id : fault_ids(later))
                EXPECT_THAT(fault_ids(whole), Contains(id)) << path << " cut at " << cut;
        }
    }
}

TEST(Parts, KeepWhatAGraphHoldsUntilItIsLaunched) {
    for (const fs::path& path : recordings_in("freed_address")) {
        // Neither a launch's own allocations nor an upload outlive their part.
        if (is_look_alike(path) || path.stem() == "allocation_node.cu" ||
            path.stem() == "pointer_in_host_table.cu")
            continue;
        const Recording recording(path);
        for (const auto event :
             {format::Event::CaptureEnded, format::Event::Instantiated, format::Event::LaunchBegan}) {
            const size_t cut = recording.position_of_first(event);
            if (cut == recording.size()) continue;
            EXPECT_THAT(fault_ids(recording.later_part(cut, false)), Contains("freed-address"))
                << path << " cut at " << cut;
        }
    }
}

TEST(Parts, CarryEarlierFindingsWithTheirEvidence) {
    for (const fs::path& path : recordings_in("")) {
        const Recording recording(path);
        const core::Trace whole = core::load_trace(path);
        const core::Trace later = recording.later_part(recording.size() - 1, true);
        const auto places = [](const core::Trace& trace) {
            std::multiset<std::string> all;
            for (const core::Finding& finding : core::run_checks(trace)) {
                for (const core::Evidence& evidence : finding.evidence)
                    all.insert(finding.id + evidence.label + place_of(trace, evidence.call));
            }
            return all;
        };
        EXPECT_EQ(places(later), places(whole)) << path;
    }
}

TEST(Parts, OpenedTogetherAreTheWholeRecording) {
    const auto facts = [](const core::Trace& trace) {
        Strings messages = gap_messages(trace);
        for (const core::Finding& finding : core::run_checks(trace)) messages.push_back(finding.message);
        return std::tuple(messages, trace.processes.size(), trace.graphs.size(), trace.buffers.size(),
                          trace.launches.size(), trace.timings.size(), trace.exit_status);
    };
    for (const fs::path& path : recordings_in("")) {
        const Recording recording(path);
        for (const size_t cut : {recording.size() * 3 / 4, recording.size() - 1})
            EXPECT_EQ(facts(recording.joined(cut)), facts(core::load_trace(path)))
                << path << " cut at " << cut;
    }
    const Recording recording(source_file("sample_models/recordings/detector.glens"));
    EXPECT_THAT([&] { recording.joined(recording.size() / 2, 3); },
                ::testing::ThrowsMessage<std::exception>(::testing::HasSubstr("part 2 is missing")));
}

TEST(Parts, DropGraphsThatWereDestroyed) {
    const Recording recording(
        source_file("sample_models/recordings/recapture_churn/instantiate_every_step.cu.glens"));
    EXPECT_LE(recording.later_part(recording.size() - 1, false).graphs.size(), 1);
}

}  // namespace
}  // namespace graphlens::testing
