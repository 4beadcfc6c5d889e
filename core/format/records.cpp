#include "core/format/records.hpp"

namespace graphlens::format {

const Record* verified_record(std::string_view bytes) {
    constexpr flatbuffers::uoffset_t kMostDepth = 8;
    if (bytes.size() % sizeof(uint64_t) != 0) return nullptr;
    // A table takes at least 4 bytes, unless offsets share tables to blow a small record up.
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), kMostDepth,
                                   static_cast<flatbuffers::uoffset_t>(bytes.size() / 4));
    if (!VerifySizePrefixedRecordBuffer(verifier)) return nullptr;
    const Record* record = GetSizePrefixedRecord(bytes.data());
    return record->event() != nullptr ? record : nullptr;
}

}  // namespace graphlens::format
