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

    void submit(size_t step, const Target& target) const { submit(commands_[step], target); }
    /// Captures each custom operator in the step's bodies by itself, and throws if one breaks that capture.
    /// The driver does not survive a broken capture into a body.
    void rehearse(size_t step) const;
    /// Empty unless the step is a transfer.
    TransferKernels* transfer_at(size_t step) const { return commands_[step].transfer.get(); }
    void bind(const std::vector<void*>& inputs, const std::vector<void*>& outputs) const;
    void* arena() const { return arena_.get(); }
    /// For each export, where it lies. Null for one that is an input which was not copied, or is empty.
    const std::vector<void*>& exports() const { return exports_; }

private:
    using Action = std::function<void(const Target&)>;
    struct Command {
        std::string label;
        Action action;
        std::shared_ptr<TransferKernels> transfer;
    };

    void* address_of(const Value& value);
    std::vector<Command> prepare(const Block& block);
    Action prepare(const Kernel& kernel, const Step& step);
    Action prepare(const KernelSource& source, const Value& output);
    Action prepare(const LibraryCall& call, const Step& step);
    Action prepare(const CustomCall& call);
    Action prepare(const Conditional& conditional);
    static void submit(const Command& command, const Target& target);
    void capture_conditional(bool repeats, const std::vector<std::vector<Command>>& bodies, void* condition,
                             const Target& target) const;

    const Stage& stage_;
    Workshop& workshop_;
    std::optional<Loader> loader_;  ///< During construction.
    AddressOf addresses_;
    std::vector<std::shared_ptr<DeviceMemory>> weights_;
    std::shared_ptr<CompiledKernel> set_condition_;
    std::vector<Command> commands_;
    std::map<const Step*, Command> custom_commands_;
    std::vector<Action> warm_ups_;
    std::vector<void*> exports_;
    size_t workspace_bytes_ = 0;
    DeviceMemory workspace_;
    /// Last, so that it is freed first: that waits for work in flight, which may use all the rest.
    DeviceMemory arena_;
};

}  // namespace graphlens::runtime
