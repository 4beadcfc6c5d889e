#include <algorithm>

#include "runtime/onnx/resolve.hpp"
#include "runtime/onnx/scan.hpp"
#include "runtime/operators/registry.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

/// The most that is set aside for a scan output whose loop may end early.
constexpr int64_t kMaxReservedElements = int64_t{1} << 26;

[[noreturn]] void leave_to_host(std::string why) { throw NeedsHost({.reason = std::move(why)}); }

void require_same_types(const Values& a, const Values& b, std::string_view what) {
    for (size_t i = 0; i < a.size(); ++i) {
        if (a[i]->tensor_type() != b[i]->tensor_type())
            leave_to_host(
                fmt::format("{} {} and {}", what, a[i]->tensor_type().text(), b[i]->tensor_type().text()));
    }
}

Values branch_on_device(Operator& op, const std::array<const Graph*, 2>& branches) {
    Conditional conditional{.condition = op.build.plain(op.input(0))};
    Values outputs;
    for (const Graph* branch : branches) {
        conditional.bodies.push_back(op.build.nested([&] {
            const Values results = op.surroundings.lower_body(*branch, {});
            for (size_t i = outputs.size(); i < results.size(); ++i)
                outputs.push_back(Builder::variable(results[i]->tensor_type()));
            require_same_types(outputs, results, "its branches give");
            for (size_t i = 0; i < results.size(); ++i) op.build.assign(outputs[i], results[i]);
        }));
    }
    op.build.emit(std::move(conditional));
    return outputs;
}

void branch(Operator& op) {
    const std::array branches{&op.graph("then_branch"), &op.graph("else_branch")};
    require(op.input(0)->type == DataType::boolean && op.input(0)->size() == 1,
            "its condition must be one bool");
    if (op.input(0)->is_constant()) {
        op.surroundings.splice(*branches.at(op.known(0).integer(0) != 0 ? 0 : 1));
        return;
    }
    try {
        op.set_all(branch_on_device(op, branches));
    } catch (const NeedsHost& wait) {
        op.need_on_host({op.input(0)}, "the GPU cannot choose the branch: " + wait.task.reason);
    } catch (const InputError& error) {
        // A branch may be invalid for these shapes, as long as it is not taken.
        op.need_on_host({op.input(0)}, fmt::format("only one branch can be planned: {}", error.what()));
    }
}

/// A variable with `rows` places, of which `row` is written now.
Value collect(Builder& build, const Value& element, int64_t rows, const Expr& row) {
    Value all = Builder::variable({element->type, inserting(element->shape, 0, rows)});
    build.scatter(all, element->shape,
                  [&](const Index& i) { return Builder::Update{inserting(i, 0, row), load(element, i)}; });
    return all;
}

bool is_always_true(const Value& condition) { return condition->data && condition->data->integer(0) != 0; }

/// The carried values, the scan outputs with room for every iteration, and the number of iterations.
Values loop_on_device(Operator& op, const Graph& body, const Values& initial) {
    const bool scans = body.outputs.size() > initial.size() + 1;
    if (scans && !op.has(0)) leave_to_host("it has scan outputs and no trip count");
    const int64_t rows = scans ? std::max<int64_t>(op.known(0).integer(0), 0) : 0;
    bool runs_to_limit = !op.has(1) || is_always_true(op.input(1));
    Values stacks;
    Values results = op.build.repeat(
        op.optional(0), {initial, op.optional(1)}, [&](const Value& iteration, const Values& carried) {
            const Values given = op.surroundings.lower_body(
                body, joined({iteration, op.build.fill({DataType::boolean}, 1)}, carried));
            const Values next = part(given, 1, 1 + std::ssize(carried));
            require_same_types(carried, next, "a carried value changes between");
            runs_to_limit = runs_to_limit && (!op.has(1) || is_always_true(given[0]));
            for (const Value& element : part(given, 1 + std::ssize(carried))) {
                if (!runs_to_limit && rows > kMaxReservedElements / std::max<int64_t>(element->size(), 1))
                    leave_to_host("its trip count is too large to reserve its scan outputs");
                stacks.push_back(collect(op.build, element, rows, load_scalar(iteration)));
            }
            return Builder::LoopState{next, op.has(1) ? given[0] : Value()};
        });
    const Value count = runs_to_limit || !scans ? integer_constant(rows) : results.back();
    results.pop_back();
    return joined(joined(results, stacks), {count});
}

void loop(Operator& op) {
    const Graph& body = op.graph("body");
    const Values initial = op.inputs(2);
    require(op.has(0) || op.has(1), "with neither a trip count nor a condition it would never end");
    require(body.inputs.size() == op.node.inputs.size() &&
                body.outputs.size() == op.node.outputs.size() + 1 && op.node.outputs.size() >= initial.size(),
            "its inputs and outputs do not fit those of its body");
    if (op.node.outputs.size() > initial.size())
        op.need_on_host({op.optional(0)}, "its trip count sizes its scan outputs");

    Values results = op.once([&] {
        try {
            return loop_on_device(op, body, initial);
        } catch (const NeedsHost& wait) {
            Values operands = joined({op.optional(0), op.optional(1)}, initial);
            for (const std::string& name : captured_names(op.node))
                operands.push_back(op.surroundings.value_named(name));
            throw NeedsHost({HostTask::Kind::loop, &op.node,
                             op.node.label() + " is driven by the host: " + wait.task.reason, operands});
        }
    });
    // A loop that the host drove has given its outputs as they are.
    if (results.size() > op.node.outputs.size()) {
        op.need_on_host({results.back()}, "the length of its scan outputs depends on when it ends");
        const int64_t count = load_scalar(results.back())->number.integer;
        for (size_t i = initial.size(); i + 1 < results.size(); ++i)
            results[i] = sliced(op.build, results[i], 0, 0, count);
    }
    op.set_all(results);
}

void scan_length(Operator& op) {
    const Shape axes = op.integers("axes");
    std::set<int64_t> lengths;
    for (size_t k = 0; k < axes.size(); ++k)
        lengths.insert(op.input(k)->shape[normalize_axis(axes[k], op.input(k)->rank())]);
    require(lengths.size() == 1, "its sequences differ in length");
    op.set(0, integer_constant(*lengths.begin()));
}

}  // namespace

void add_control_flow_operators(Registry& registry) {
    registry["If"] = {branch};
    registry["Loop"] = {loop};
    registry[kScanLength] = {scan_length};
}

}  // namespace graphlens::runtime
