#include "core/replay/file_loader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/replay/load.hpp"
#include "core/replay/nonsense.hpp"
#include "core/replay/recording.hpp"

namespace graphlens::core::replay {

void FileLoader::add(const format::Chunk& chunk) {
    if (abandoned_.contains(chunk.process)) return;
    try {
        for (std::string_view rest = chunk.records; !rest.empty();) {
            const format::Record* record = format::verified_record(format::take_record(rest));
            require(record != nullptr);
            if (!goes_on_ || !repeats_earlier_part(*record, chunk.process)) apply(*record, chunk.process);
        }
    } catch (const Nonsense&) {
        abandoned_.insert(chunk.process);
        add_gap(fmt::format("record {} makes no sense, so the rest of its process was not read",
                            order_ - first_order_));
    }
}

void FileLoader::end_file(std::optional<uint64_t> damage) {
    if (damage) {
        add_gap(fmt::format("the trace is damaged at byte {}, and was read up to there", *damage));
    } else if (!own_.exit_status) {
        add_gap("the trace is cut short, or is still being written");
    }
    whole_ = !damage && own_.exit_status && abandoned_.empty();
}

bool FileLoader::go_on() {
    if (!whole_) return false;
    goes_on_ = in_checkpoint_ = true;
    own_.exit_status.reset();
    std::erase_if(gaps_, [](const OwnGap& own) { return own.about == format::OtherParts::later; });
    for (const auto& [number, process] : processes_) ended_.insert(number);
    return true;
}

void FileLoader::finish(const std::string& name) {
    for (const OwnGap& own : gaps_) own_.gaps.push_back(own.gap);
    if (trace_.streams.size() + trace_.buffers.size() == earlier_uses_ &&
        std::ranges::none_of(own_.gaps, &Gap::hides_faults))
        own_.gaps.push_back({kNoCudaWork, true});
    for (const Gap& gap : own_.gaps)
        trace_.gaps.push_back({name.empty() ? gap.message : name + ": " + gap.message, gap.hides_faults});
    trace_.unix_start = unix_start_.value_or(own_.unix_start);
    trace_.duration = std::max(trace_.duration, own_.duration);
    if (trace_.stopped_on_request || trace_.exit_status.value_or(0) == 0) {
        trace_.exit_status = own_.exit_status;
        trace_.stopped_on_request = own_.stopped_on_request;
    }
    if (first_order_ == 0) trace_.resumed = own_.resumed;
    for (auto& [number, process] : processes_) process.finish();
    for (ProcessId id{first_process_}; id.index < trace_.processes.size(); ++id.index) {
        trace_.processes[id].source = name;
        trace_.processes[id].resumed = own_.resumed.order;
    }
}

void FileLoader::apply(const format::Record& record, uint32_t process) {
    ++order_;
    if (record.call() != nullptr)
        own_.duration = std::max(own_.duration, since(origin_, record.call()->end()));
    if (const auto* gap = record.event_as_Gap()) {
        gaps_.push_back({{gap->message()->str(), gap->hides_faults()}, gap->about()});
    } else if (process != 0) {
        processes_.try_emplace(process, trace_, origin_).first->second.apply(record, order_);
    } else {
        apply_to_recording(record, order_, own_, origin_);
        if (record.event_as_RecordingStarted() != nullptr && unix_start_)
            origin_ = std::max<Time>(origin_, 0) - std::max<Time>(own_.unix_start - *unix_start_, 0);
    }
}

// After its checkpoint, a part repeats earlier findings and failures, and the definitions of ended processes
// that those need.
bool FileLoader::repeats_earlier_part(const format::Record& record, uint32_t process) {
    if (in_checkpoint_) {
        ended_.erase(process);
        in_checkpoint_ = record.event_type() != format::Event::CheckpointEnded;
        return true;
    }
    const auto* gap = record.event_as_Gap();
    return ended_.contains(process) || record.event_type() == format::Event::FindingKept ||
           (gap != nullptr && gap->about() == format::OtherParts::earlier);
}

}  // namespace graphlens::core::replay
