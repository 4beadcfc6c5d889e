#pragma once

#include <array>
#include <span>

#include "core/format/records.hpp"
#include "profiler/python/frames.hpp"
#include "profiler/stacks/unwinder.hpp"

namespace graphlens::profiler {

/// Learns what describing frames needs to know of this process. Call it once, holding no lock.
void prepare_stack_walks();

/// One thread's native and Python frames, merged in the order of their calls. Nothing here allocates.
class StackWalk {
public:
    struct Frame {
        format::Language language;
        uint64_t key;  ///< Equal for frames that describe() writes alike.
        const NativeFrame* native;
        const python::Frame* python;
    };

    /// Walks the calling thread's stack, leaving out the recorder's own frames.
    void walk();

    /// Innermost first.
    std::span<const Frame> frames() const { return {frames_.data(), count_}; }
    std::span<const NativeFrame> native_frames() const { return {native_.data(), native_count_}; }

    /// Equal whenever the Python frames, and the garbage collector among them, are.
    uint64_t python_key() const;

    AddressRange stack() const { return stack_; }

    /// From now until it stops, the garbage collector stands inside the Python frame that is innermost now.
    void garbage_collector_started();
    void garbage_collector_stopped() { collecting_ = false; }

    flatbuffers::Offset<format::FrameDefined> describe(format::Builder& builder, const Frame& frame);

private:
    static constexpr size_t kMostNative = 1024;
    static constexpr size_t kMostPython = 512;

    AddressRange stack_ = own_stack();
    std::array<NativeFrame, kMostNative> native_{};
    std::array<python::Frame, kMostPython> python_{};
    std::array<Frame, kMostNative + kMostPython + 1> frames_{};
    std::array<char, 4096> text_{};
    size_t count_ = 0;
    size_t native_count_ = 0;
    bool collecting_ = false;
    const void* collecting_frame_ = nullptr;
};

}  // namespace graphlens::profiler
