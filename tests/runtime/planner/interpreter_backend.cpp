// Runs a plan's own steps in its own arena, so that lowering, fusion and lifetimes are tested without a GPU.

#include <algorithm>
#include <cstring>

#include "runtime/ir/interpreter.hpp"
#include "runtime/planning/driver.hpp"
#include "tests/runtime/support/backend.hpp"

namespace graphlens::runtime::backend {
namespace {

class StageInterpreter {
public:
    // All bits set is NaN, so a read of memory that nothing wrote shows.
    explicit StageInterpreter(Stage planned)
        : stage(std::make_shared<const Stage>(std::move(planned))), arena_(stage->arena.bytes, '\xff') {}

    void* address_of(const Value& value) {
        const Value& owner = owner_of(value);
        if (value->size() == 0) return arena_.data();
        if (stage->arena.slots.contains(owner)) return arena_.data() + stage->arena.slots.at(owner).offset;
        if (!outside_arena_.contains(owner)) outside_arena_[owner] = evaluate(*owner);
        return outside_arena_[owner].data();
    }

    void run(const Block& block, const Buffers& inputs) {
        for (const Step& step : block) {
            if (const auto* kernel = std::get_if<Kernel>(&step.action)) run(*kernel);
            if (const auto* conditional = std::get_if<Conditional>(&step.action)) run(*conditional);
            if (const auto* call = std::get_if<LibraryCall>(&step.action)) {
                run(call->definition);
                if (call->epilogue) run(call->epilogue->definition);
            }
            if (const auto* fused = std::get_if<TiledKernel>(&step.action)) run(*fused);
            if (const auto* sequence = std::get_if<KernelSequence>(&step.action))
                for (const Kernel& kernel : sequence->kernels) run(kernel);
            const auto* transfer = std::get_if<Transfer>(&step.action);
            for (size_t i = 0; transfer != nullptr && transfer->inward && i < transfer->values.size(); ++i)
                std::memcpy(address_of(transfer->values[i]), inputs[transfer->slots[i]].view.data,
                            transfer->values[i]->bytes());
        }
    }

    const std::shared_ptr<const Stage> stage;

private:
    void run(const Kernel& kernel) {
        interpret(kernel, *kernel.output, address_of(kernel.output),
                  [&](const Value& value) { return address_of(value); });
    }

    void run(const TiledKernel& fused) {
        for (const Kernel& part : fused.definition) {
            if (&part != &fused.finish())
                outside_arena_[part.output] = Tensor({part.output->format.storage, part.output->shape});
            run(part);
        }
    }

    void run(const Conditional& conditional) {
        const auto holds = [&] { return *static_cast<const char*>(address_of(conditional.condition)) != 0; };
        if (!conditional.repeats) run(conditional.bodies[holds() ? 0 : 1], {});
        while (conditional.repeats && holds()) run(conditional.bodies[0], {});
    }

    std::string arena_;
    std::map<Value, Tensor> outside_arena_;
};

class Interpreter final : public Executor {
public:
    Interpreter(ModelDefinition definition, Options options)
        : planner_(std::move(definition), std::move(options)) {}

    Tensors run_model(const Tensors& inputs) {
        Buffers buffers;
        for (const Tensor& input : inputs) buffers.push_back({input.view()});
        Tensors outputs;
        for (const Buffer& output : drive(planner_, *this, buffers)) outputs.push_back(read(output));
        return outputs;
    }

    StageRun run(Digest key, const std::function<Stage()>& plan, const Buffers& inputs) override {
        if (!stages_.contains(key)) stages_.emplace(key, plan());
        StageInterpreter& loaded = stages_.at(key);
        const Stage& stage = *loaded.stage;
        loaded.run(stage.steps, inputs);
        StageRun result{loaded.stage};
        for (const Value& value : stage.exports) {
            const auto input = std::ranges::find(stage.inputs, value);
            result.exports.push_back(input != stage.inputs.end()
                                         ? inputs[input - stage.inputs.begin()]
                                         : Buffer{{value->tensor_type(), loaded.address_of(value)}});
        }
        return result;
    }

    Tensor read(const Buffer& buffer) override {
        return {buffer.view.type,
                std::string(static_cast<const char*>(buffer.view.data), buffer.view.type.bytes())};
    }

    Buffer write(const Tensor& tensor) override {
        const auto copy = std::make_shared<Tensor>(tensor);
        return {copy->view(), copy};
    }

    void perform(const Segment&, const HostTask&, const std::function<void()>& work) override { work(); }

private:
    Planner planner_;
    std::map<Digest, StageInterpreter> stages_;
};

}  // namespace

Runner load(ModelDefinition definition, Options options) {
    const auto interpreter = std::make_shared<Interpreter>(std::move(definition), std::move(options));
    return [interpreter](const Tensors& inputs) { return interpreter->run_model(inputs); };
}

std::optional<std::string> why_unavailable() { return std::nullopt; }
bool is_gpu() { return false; }

}  // namespace graphlens::runtime::backend
