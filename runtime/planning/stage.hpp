#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/onnx/resolve.hpp"
#include "runtime/operators/operator.hpp"
#include "runtime/planning/arena.hpp"
#include "runtime/planning/segments.hpp"

namespace graphlens::runtime {

inline constexpr int kHopper = 90;

/// How far the lowering of a graph has come.
struct Frontier {
    const Graph* graph = nullptr;
    std::vector<const Node*> pending;
    std::map<std::string, Value> values;
    std::map<const Node*, std::optional<Values>> memos;
    std::string segment_prefix;  ///< Empty for the model's own graph.
    size_t segments_before = 0;
};

/// All the work that can be planned without waiting for the device, for fixed shapes. A model whose shapes
/// do not depend on data is one stage. Otherwise a stage ends with host tasks, whose results select the next.
struct Stage {
    Values inputs;
    Block steps;
    std::vector<Segment> segments;
    Arena arena;
    /// What later stages and the tasks need; in the last stage, the graph's outputs.
    Values exports;
    std::vector<HostTask> tasks;
    Segment host_segment;
    Frontier next;
    std::map<std::string, std::string>
        host_constants;  ///< Initializers that planning read, and for which node.

    std::span<const Step> steps_of(const Segment& segment) const {
        return std::span(steps).subspan(segment.begin, segment.end - segment.begin);
    }
    bool is_last() const { return tasks.empty(); }
    /// Whether it ends by copying to the caller's buffers.
    bool delivers_outputs() const { return is_last() && next.segment_prefix.empty(); }
};

/// What a stage's tasks gave: the operands of a read, or the types of a node's outputs.
struct TaskResult {
    std::vector<Tensor> values;
    std::vector<TensorType> types;
};

/// Throws InputError, listing every operator that is not supported.
void check_model(const ModelDefinition& definition, const Options& options);

/// A model with its options. Planning is a pure function of these and of shapes, and never touches CUDA.
class Planner {
public:
    /// Throws like check_model.
    Planner(ModelDefinition definition, Options options);

    const ResolvedModel& model() const { return model_; }
    const Options& options() const { return options_; }
    /// Plans are for Hopper until this names a compute capability, such as 80.
    void target(int architecture) { architecture_ = architecture; }
    bool uses_tiled_kernels() const {
        return options_.fuse && options_.own_kernels && options_.engines.allow_tensor_cores &&
               architecture_ == kHopper;
    }

    /// Whether lowering may count on that. A pinned engine takes its convolution back.
    bool tiles_small_products() const { return uses_tiled_kernels() && options_.engines.pinned.empty(); }

    /// Throws InputError if `inputs` do not fit the model.
    Stage first_stage(const std::vector<TensorType>& inputs) const;
    /// Its inputs are the loop body's own, then the operands that `task` captures and that are not constant.
    Stage first_stage(const HostTask& task, const std::vector<TensorType>& body_inputs) const;
    /// Its inputs are the exports of `previous`, then the outputs of its tasks.
    Stage next_stage(const Stage& previous, const std::vector<TaskResult>& results) const;

private:
    Stage plan(Frontier frontier, Values inputs) const;

    ResolvedModel model_;
    Options options_;
    int architecture_ = kHopper;
};

}  // namespace graphlens::runtime
