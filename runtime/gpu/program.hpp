#pragma once

#include "runtime/gpu/transfers.hpp"
#include "runtime/gpu/workshop.hpp"

namespace graphlens::runtime {

/// A stage's steps with their memory, kernels and library plans: ready to be submitted to a stream, whether
/// that is capturing or not. Construct and destroy it under exclude_captures().
class Program {
public:
    struct Target {
        cudaStream_t stream = nullptr;
        bool capturing = false;
        size_t depth = 0;  ///< Of conditional bodies.
    };

    /// Also warms up. That runs only library calls, on the stage's own memory, so no one can see an effect.
    Program(const Stage& stage, Workshop& workshop);

    /// Submits the steps from `step` up to `end`. If one throws, `step` names it.
    void submit(size_t& step, size_t end, const Target& target) const {
        submit(commands_, step, end, target);
    }
    /// Captures each custom operator in the step's bodies by itself, and throws if one breaks that capture.
    /// The driver does not survive a broken capture into a body.
    void rehearse(size_t step) const;

    void bind(const Binding& inputs, const Binding& outputs) const;
    /// Gives the graph that was captured from `segment` the addresses that are bound now.
    void patch(const Segment& segment, cudaGraphExec_t executable) const;
    void* arena() const { return arena_.get(); }
    /// For each export, where it lies. Null for one that is an input which was not copied, or is empty.
    const std::vector<void*>& exports() const { return exports_; }

private:
    using Action = std::function<void(const Target&)>;
    struct Command {
        const Step* step = nullptr;
        std::string label;
        Action action;
        std::shared_ptr<TransferKernels> transfer;
        std::optional<KernelLaunch> launch;  ///< If the step is one kernel of our own.
        bool uses_workspace = false;
    };
    using Commands = std::vector<Command>;

    void* address_of(const Value& value);
    Commands prepare(const Block& block);

    void write_last_output_in_place();
    void prepare(const LibraryCall& call, Command& command);
    Action prepare(const CustomCall& call);
    Action prepare(const Conditional& conditional);
    static void submit(const Command& command, const Target& target);
    void submit(const Commands& commands, size_t& next, size_t end, const Target& target) const;
    void submit(const Commands& commands, const Target& target) const;
    void capture_conditional(bool repeats, const std::vector<Commands>& bodies, void* condition,
                             const Target& target) const;

    const Stage& stage_;
    Workshop& workshop_;
    std::optional<Loader> loader_;  ///< During construction.
    AddressOf addresses_;
    std::vector<std::shared_ptr<DeviceMemory>> weights_;
    KernelLaunch set_condition_;
    Commands commands_;
    std::map<const Step*, Command> custom_commands_;
    std::vector<Action> warm_ups_;
    std::vector<void*> exports_;
    size_t workspace_bytes_ = 0;
    DeviceMemory workspace_;
    /// Last, so that it is freed first: that waits for work in flight, which may use all the rest.
    DeviceMemory arena_;
};

}  // namespace graphlens::runtime
