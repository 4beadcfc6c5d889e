#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "core/format/records.hpp"

namespace graphlens::profiler {

/// A frequent record, which is built once and then changed in place, as that runs far less code.
template <class Event>
class Prebuilt {
public:
    /// `build` must give each field that will change a value other than its default, or it gets no room.
    template <class Build>
    explicit Prebuilt(Build build) {
        format::Builder builder;
        const format::Call call;
        const std::string_view record = format::finish_record(builder, &call, build(builder));
        words_.resize(fixed_words_ = used_words_ = record.size() / kWord);
        std::memcpy(words_.data(), record.data(), record.size());
    }

    /// Valid until the tail is resized.
    Event& event() { return *static_cast<Event*>(record().mutable_event()); }

    /// The tail is an empty vector of bytes that `build` made first, and that therefore ends the record.
    /// Returns its bytes, which are zero.
    std::span<uint8_t> resize_tail(uint32_t bytes) {
        used_words_ = fixed_words_ + (bytes + kWord - 1) / kWord;
        if (words_.size() < used_words_) words_.resize(used_words_);
        auto* tail = reinterpret_cast<uint8_t*>(words_.data() + fixed_words_);
        std::memset(tail, 0, (used_words_ - fixed_words_) * kWord);
        flatbuffers::WriteScalar(tail - sizeof(bytes), bytes);
        flatbuffers::WriteScalar<uint32_t>(words_.data(), used_words_ * kWord - sizeof(uint32_t));
        return {tail, bytes};
    }

    std::string_view stamped(const format::Call& call) {
        *record().mutable_call() = call;
        return {reinterpret_cast<const char*>(words_.data()), used_words_ * kWord};
    }

private:
    static constexpr size_t kWord = sizeof(uint64_t);

    format::Record& record() {
        return *flatbuffers::GetMutableSizePrefixedRoot<format::Record>(words_.data());
    }

    std::vector<uint64_t> words_;
    size_t fixed_words_ = 0;
    size_t used_words_ = 0;
};

/// What is written for each tensor and each kernel. A kernel's tail holds its arguments.
struct FrequentRecords {
    static flatbuffers::Offset<format::Operation> any_kernel(format::Builder& builder) {
        const format::Extent extent;
        const std::vector<uint8_t> arguments;
        return format::CreateOperationDirect(builder, 0, 1, &extent, &extent, 1, &arguments);
    }

    Prebuilt<format::Allocated> allocated{
        [](auto& builder) { return format::CreateAllocated(builder, format::MemoryKind::MAX, 1, 1); }};
    Prebuilt<format::Freed> freed{
        [](auto& builder) { return format::CreateFreed(builder, format::MemoryKind::MAX, 1, 1); }};
    Prebuilt<format::WorkSubmitted> eager_kernel{
        [](auto& builder) { return format::CreateWorkSubmitted(builder, 1, 1, any_kernel(builder)); }};
    Prebuilt<format::NodeDescribed> captured_kernel{[](auto& builder) {
        const std::vector<uint64_t> dependencies(1);
        return format::CreateNodeDescribedDirect(builder, 1, 1, 1, true, any_kernel(builder), &dependencies);
    }};
};

}  // namespace graphlens::profiler
