#include "core/format/records.hpp"

#include <algorithm>

namespace graphlens::format {
namespace {

template <class... Vectors>
bool are_aligned(const Vectors*... vectors) {
    const auto is_aligned = [](const auto* vector) {
        return vector == nullptr || vector->size() == 0 ||
               reinterpret_cast<uintptr_t>(vector->Data()) % sizeof(uint64_t) == 0;
    };
    return (is_aligned(vectors) && ...);
}

/// The verifier checks where a vector's length lies, but not its elements of 8 bytes.
bool has_aligned_words(const Record& record) {
    if (const auto* times = record.event_as_Timings())
        return are_aligned(times->timing_id(), times->start(), times->duration());
    if (const auto* sample = record.event_as_HostSampled()) return are_aligned(sample->pointers());
    if (const auto* node = record.event_as_NodeDescribed()) return are_aligned(node->dependencies());
    if (const auto* cloned = record.event_as_NodesCloned()) return are_aligned(cloned->clones());
    const auto* listed = record.event_as_GraphListed();
    return listed == nullptr || std::all_of(listed->parts()->begin(), listed->parts()->end(),
                                            [](const GraphPart* part) { return are_aligned(part->nodes()); });
}

}  // namespace

const Record* verified_record(std::string_view bytes) {
    constexpr flatbuffers::uoffset_t kMostDepth = 8;
    if (bytes.size() % sizeof(uint64_t) != 0) return nullptr;
    // A table takes at least 4 bytes, unless offsets share tables to blow a small record up.
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), kMostDepth,
                                   static_cast<flatbuffers::uoffset_t>(bytes.size() / 4));
    if (!VerifySizePrefixedRecordBuffer(verifier)) return nullptr;
    const Record* record = GetSizePrefixedRecord(bytes.data());
    return record->event() != nullptr && has_aligned_words(*record) ? record : nullptr;
}

}  // namespace graphlens::format
