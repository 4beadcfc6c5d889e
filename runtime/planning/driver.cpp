#include "runtime/planning/driver.hpp"

#include <algorithm>

#include "runtime/ir/interpreter.hpp"

namespace graphlens::runtime {
namespace {

std::vector<TensorType> types_of(const Buffers& buffers) {
    std::vector<TensorType> types(buffers.size());
    std::ranges::transform(buffers, types.begin(), [](const Buffer& buffer) { return buffer.view.type; });
    return types;
}

Digest with_types(Digest key, const Buffers& buffers) {
    for (const Buffer& buffer : buffers) {
        const auto& [element, shape] = buffer.view.type;
        key = key.with(Digest{static_cast<uint64_t>(element), shape.size()});
        for (const int64_t extent : shape) key = key.with(extent);
    }
    return key;
}

/// The values of one scan output, as a loop produces them.
class Stack {
public:
    void push(const Tensor& row) {
        if (rows_++ == 0) type_ = row.type();
        require(row.type() == type_, "a scan output changes from {} to {}", type_.text(), row.type().text());
        bytes_ += row.bytes();
    }

    Tensor finish() && {
        require(rows_ > 0, "it ran no iteration, so the shape of its scan outputs is unknown");
        type_.shape.insert(type_.shape.begin(), rows_);
        return Tensor(type_, std::move(bytes_));
    }

private:
    TensorType type_;
    std::string bytes_;
    int64_t rows_ = 0;
};

class Driver {
public:
    Driver(const Planner& planner, Executor& executor) : planner_(planner), executor_(executor) {}

    /// A stage's key covers everything that its plan depends on: the keys and task results before it.
    Buffers run_graph(Digest key, const std::function<Stage()>& plan_first, const Buffers& inputs) {
        Executor::StageRun run = executor_.run(key, plan_first, inputs);
        while (!run.stage->is_last()) {
            Buffers next_inputs = run.exports;
            std::vector<TaskResult> results;
            for (const HostTask& task : run.stage->tasks) {
                TaskResult& result = results.emplace_back();
                const Buffers outputs =
                    do_task(task, run, key.with(Digest{results.size(), 1}), result.values);
                result.types = types_of(outputs);
                next_inputs.insert(next_inputs.end(), outputs.begin(), outputs.end());
                key = with_types(key.with(results.size()), outputs);
                for (const Tensor& value : result.values) key = key.with(Digest::of(value.bytes()));
            }
            run = executor_.run(key, [&] { return planner_.next_stage(*run.stage, results); }, next_inputs);
        }
        return std::move(run.exports);
    }

private:
    Buffer buffer_of(const Value& operand, const Executor::StageRun& run) {
        if (operand->is_constant()) return executor_.write(evaluate(*operand));
        return run.exports[std::ranges::find(run.stage->exports, operand) - run.stage->exports.begin()];
    }

    Tensor tensor_of(const Value& operand, const Executor::StageRun& run) {
        if (!operand) return {};
        return operand->is_constant() ? evaluate(*operand) : executor_.read(buffer_of(operand, run));
    }

    Buffers do_task(const HostTask& task, const Executor::StageRun& run, Digest key,
                    std::vector<Tensor>& read) try {
        if (task.kind == HostTask::Kind::loop) return run_loop(task, run, key);
        Buffers outputs;
        executor_.perform(run.stage->host_segment, task, [&] {
            for (const Value& operand : task.operands) read.push_back(tensor_of(operand, run));
            if (task.kind == HostTask::Kind::read) return;
            for (const Tensor& output : task.function(*task.node, std::exchange(read, {})))
                outputs.push_back(executor_.write(output));
        });
        return outputs;
    } catch (const InputError& error) {
        throw InputError("{}: {}", task.node->label(), error.what());
    }

    Buffers run_loop(const HostTask& task, const Executor::StageRun& run, Digest key) {
        const auto on_host = [&](const std::function<void()>& work) {
            executor_.perform(run.stage->host_segment, task, work);
        };
        const Values& operands = task.operands;
        const size_t own = task.node->inputs.size();
        int64_t limit = INT64_MAX;
        bool goes_on = true;
        Buffers arguments(2);
        on_host([&] {
            if (operands[0]) limit = tensor_of(operands[0], run).integer(0);
            if (operands[1]) goes_on = tensor_of(operands[1], run).integer(0) != 0;
            arguments[1] = executor_.write(Tensor::of_integers({DataType::boolean}, {1}));
            for (size_t i = 2; i < operands.size(); ++i)
                if (i < own || !operands[i]->is_constant()) arguments.push_back(buffer_of(operands[i], run));
        });
        const auto plan_body = [&] {
            return planner_.first_stage(task, types_of({arguments.begin(), arguments.begin() + own}));
        };

        // The body gives its condition, then the carried values, then the scan outputs.
        std::vector<Stack> stacks(subgraphs_of(*task.node)[0]->outputs.size() - (own - 1));
        for (int64_t iteration = 0; goes_on && iteration < limit; ++iteration) {
            on_host(
                [&] { arguments[0] = executor_.write(Tensor::of_integers({DataType::i64}, {iteration})); });
            const Buffers results = run_graph(with_types(key, arguments), plan_body, arguments);
            std::copy_n(results.begin() + 1, own - 2, arguments.begin() + 2);
            on_host([&] {
                if (operands[1]) goes_on = executor_.read(results[0]).integer(0) != 0;
                for (size_t i = 0; i < stacks.size(); ++i)
                    stacks[i].push(executor_.read(results[own - 1 + i]));
            });
        }
        Buffers outputs(arguments.begin() + 2, arguments.begin() + own);
        on_host([&] {
            for (Stack& stack : stacks) outputs.push_back(executor_.write(std::move(stack).finish()));
        });
        return outputs;
    }

    const Planner& planner_;
    Executor& executor_;
};

}  // namespace

Buffers drive(const Planner& planner, Executor& executor, const Buffers& inputs) {
    const auto plan = [&] { return planner.first_stage(types_of(inputs)); };
    return Driver(planner, executor).run_graph(with_types({}, inputs), plan, inputs);
}

}  // namespace graphlens::runtime
