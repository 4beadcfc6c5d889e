#pragma once

#include <records_generated.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace graphlens::format {

using Builder = flatbuffers::FlatBufferBuilder;

/// The timing id of a launch that was timed as a whole.
inline constexpr uint64_t kWholeLaunch = 1;

/// The clock of every record.
inline int64_t now() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Wraps an event into a whole record. Its length is a multiple of 8, so records in a row stay aligned.
template <class Table>
std::string_view finish_record(Builder& builder, const Call* call, flatbuffers::Offset<Table> event) {
    const auto record = CreateRecord(builder, call, EventTraits<Table>::enum_value, event.Union());
    builder.TrackMinAlign(sizeof(uint64_t));
    builder.FinishSizePrefixed(record);
    return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

/// Removes the first record from `bytes` and returns it. Returns nothing if it is not all there.
inline std::string_view take_record(std::string_view& bytes) {
    uint32_t length = 0;
    if (bytes.size() < sizeof(length)) return {};
    std::memcpy(&length, bytes.data(), sizeof(length));
    if (bytes.size() - sizeof(length) < length) return {};
    const std::string_view record = bytes.substr(0, sizeof(length) + length);
    bytes.remove_prefix(record.size());
    return record;
}

/// The record in these aligned bytes, or null if they are not one.
const Record* verified_record(std::string_view bytes);

inline std::string_view text(const flatbuffers::String* string) {
    return string != nullptr ? std::string_view(string->c_str(), string->size()) : std::string_view();
}

}  // namespace graphlens::format
