#pragma once

#include <deque>

#include "runtime/planning/stage.hpp"

namespace graphlens::runtime {

/// Where a weight is kept, and why. One that is in neither place was folded into others, or is not used.
struct WeightPlace {
    std::string name;
    size_t bytes = 0;
    std::string why_on_device;
    std::string why_on_host;
};

/// A model's whole plan, made without running it. What the host would read back is taken to be 1.
class Outline {
public:
    /// One segment, in running order.
    struct Part {
        Segment segment;
        std::span<const Step> steps;
        std::vector<const Node*> host_operators;
    };

    /// It refers to the planner's nodes.
    Outline(const Planner& planner, const std::vector<TensorType>& inputs);

    const std::vector<Part>& parts() const { return parts_; }
    std::vector<WeightPlace> weights() const;
    size_t arena_bytes() const;
    bool depends_on_data() const { return stages_.size() > 1 || !stages_[0].is_last(); }

private:
    /// Returns the types of the graph's outputs, or nothing if the assumed values did not lead there.
    std::optional<std::vector<TensorType>> follow(Stage first);
    TaskResult assume_result(const HostTask& task);

    const Planner& planner_;
    std::deque<Stage> stages_;
    std::vector<Part> parts_;
};

/// What does a step's work: "cuDNN convolution", "generated kernel".
std::string_view kind_of(const Step& step);

}  // namespace graphlens::runtime
