#pragma once

#include <memory>

#include "runtime/planning/stage.hpp"

namespace graphlens::runtime {

/// A tensor that the device can read, and what keeps it alive if that is not the caller.
struct Buffer {
    TensorView view;
    std::shared_ptr<void> owner;
};
using Buffers = std::vector<Buffer>;

/// What runs stages. It is the only part of a run that knows the device.
class Executor {
public:
    virtual ~Executor() = default;

    struct StageRun {
        std::shared_ptr<const Stage> stage;
        Buffers exports;
    };
    /// Runs the stage known by `key`, calling `plan` unless that stage is cached.
    virtual StageRun run(Digest key, const std::function<Stage()>& plan, const Buffers& inputs) = 0;
    /// Waits for the device.
    virtual Tensor read(const Buffer& buffer) = 0;
    virtual Buffer write(const Tensor& tensor) = 0;
    /// Calls `work`, which does `task` as part of `segment`.
    virtual void perform(const Segment& segment, const HostTask& task, const std::function<void()>& work) = 0;
};

/// Runs a model stage by stage, doing the host's tasks between them. Returns the last stage's exports.
Buffers drive(const Planner& planner, Executor& executor, const Buffers& inputs);

}  // namespace graphlens::runtime
