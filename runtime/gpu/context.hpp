#pragma once

#include "runtime/gpu/loaded_stage.hpp"
#include "runtime/planning/driver.hpp"

namespace graphlens::runtime {

/// All that one run needs to itself: streams, handles, arenas and graphs. One thread uses it at a time.
class Context final : public Executor {
public:
    /// Gives the place of an output, by its position, once its type is known.
    using OutputPlacer = std::function<void*(size_t position, const TensorType& type)>;

    explicit Context(SharedState& shared);

    cudaStream_t own_stream() { return own_stream_.get(); }
    /// Whether a run on `stream` would start without waiting for this context's work on another.
    bool is_ready_for(std::optional<cudaStream_t> stream) const;
    void run_model(const std::vector<TensorView>& inputs, const OutputPlacer& place, cudaStream_t stream,
                   bool capturing);

    StageRun run(Digest key, const std::function<Stage()>& plan, const Buffers& inputs) override;
    Tensor read(const Buffer& buffer) override;
    Buffer write(const Tensor& tensor) override { return stage_on_host(tensor.view()); }
    void perform(const Segment& segment, const HostTask& task, const std::function<void()>& work) override;

private:
    struct Run {
        const OutputPlacer* place = nullptr;
        bool capturing = false;
        bool uses_host_memory = false;
        uint64_t allocations = 0;
        std::vector<std::pair<void*, Buffer>> host_outputs;
    };

    /// Pinned memory, which kernels read and write directly.
    Buffer borrow_pinned(const TensorType& type);
    Buffer stage_on_host(const TensorView& view);
    /// Also counts a device buffer among the run's allocations.
    bool needs_staging(const TensorView& view);
    std::vector<void*> place_outputs(const Stage& stage);

    Workshop workshop_;
    OwnedStream own_stream_ = make_stream();
    OwnedEvent finished_ = make_event(cudaEventDisableTiming);
    std::multimap<size_t, std::shared_ptr<PinnedMemory>> pinned_;
    Recent<Digest, LoadedStage> stages_;
    cudaStream_t stream_ = nullptr;  ///< Of the current or latest run.
    /// Set when the latest run did not wait: its stream, on which `finished_` marks its end.
    std::optional<uint64_t> in_flight_on_;
    Run run_;
};

}  // namespace graphlens::runtime
