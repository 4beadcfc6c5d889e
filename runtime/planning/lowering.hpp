#pragma once

#include <deque>

#include "runtime/planning/stage.hpp"

namespace graphlens::runtime {

/// Turns the pending nodes of a frontier into steps, as far as shapes are known.
class Lowering final : public Surroundings {
public:
    Lowering(const Planner& planner, Builder& builder, Frontier& frontier,
             std::map<std::string, std::string>& host_constants, const Lowering* outer = nullptr)
        : planner_(planner),
          builder_(builder),
          frontier_(frontier),
          host_constants_(host_constants),
          outer_(outer) {}

    /// Lowers every node that does not wait for the host, however late it stands in the model.
    /// Returns what the others wait for.
    std::vector<HostTask> advance();

    /// Empty if it has not been computed yet.
    Value value_named(const std::string& name) const override;
    const Node* producer_of(const std::string& name) const override;
    Values lower_body(const Graph& body, const Values& arguments) override;
    std::optional<Values>& memo(const Node& node) override { return frontier_.memos[&node]; }
    void splice(const Graph& branch) override { spliced_ = &branch; }

private:
    void lower(const Node& node);
    void lower_builtin(Operator& op);

    const Planner& planner_;
    Builder& builder_;
    Frontier& frontier_;
    std::map<std::string, std::string>& host_constants_;
    const Lowering* outer_;
    const Graph* spliced_ = nullptr;
};

}  // namespace graphlens::runtime
