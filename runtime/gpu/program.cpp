#include "runtime/gpu/program.hpp"

#include <algorithm>

namespace graphlens::runtime {
namespace {

using annotations::Category;

void record_choice(SharedState& shared, const EngineChoice& choice) {
    shared.record([&](Statistics& statistics) {
        const auto same = std::ranges::find(statistics.engines, choice.operators, &EngineChoice::operators);
        (same == statistics.engines.end() ? statistics.engines.emplace_back() : *same) = choice;
    });
}

}  // namespace

Program::Program(const Stage& stage, Workshop& workshop)
    : stage_(stage),
      workshop_(workshop),
      loader_(workshop.shared),
      addresses_([this](const Value& value) { return address_of(value); }) {
    const Annotation annotation(Category::warm_up, "warm-up");
    cudaStream_t stream = workshop.stream();
    arena_ = allocate_on_device(stage.arena.bytes);
    if (arena_) check(cudaMemsetAsync(arena_.get(), 0, stage.arena.bytes, stream), "clearing the arena");
    commands_ = prepare(stage.steps);
    for (const Value& value : stage.exports) exports_.push_back(address_of(value));
    workspace_ = allocate_on_device(workspace_bytes_);
    loader_->finish(stream);
    loader_.reset();
    for (const Action& warm_up : std::exchange(warm_ups_, {})) warm_up({stream});
    wait_for(stream);
}

void* Program::address_of(const Value& value) {
    const Value& owner = owner_of(value);
    if (owner->is_constant()) return weights_.emplace_back(loader_->request_weight(owner))->get();
    const auto slot = stage_.arena.slots.find(owner);
    return slot == stage_.arena.slots.end() ? nullptr
                                            : static_cast<char*>(arena_.get()) + slot->second.offset;
}

std::vector<Program::Command> Program::prepare(const Block& block) {
    std::vector<Command> commands;
    for (const Step& step : block) {
        Command command{step.label()};
        if (const auto* kernel = std::get_if<Kernel>(&step.action)) command.action = prepare(*kernel, step);
        if (const auto* kernel = std::get_if<TensorCoreKernel>(&step.action))
            command.action = prepare(generate_kernel(*kernel, step.origins), kernel->finish().output);
        if (const auto* call = std::get_if<LibraryCall>(&step.action)) command.action = prepare(*call, step);
        if (const auto* call = std::get_if<CustomCall>(&step.action)) command.action = prepare(*call);
        if (const auto* conditional = std::get_if<Conditional>(&step.action))
            command.action = prepare(*conditional);
        if (const auto* transfer = std::get_if<Transfer>(&step.action)) {
            command.transfer = std::make_shared<TransferKernels>(*transfer, *loader_, addresses_);
            command.action = [kernels = command.transfer](const Target& target) {
                kernels->submit(target.stream, target.capturing);
            };
        }
        if (std::holds_alternative<CustomCall>(step.action)) custom_commands_[&step] = command;
        commands.push_back(std::move(command));
    }
    return commands;
}

Program::Action Program::prepare(const Kernel& kernel, const Step& step) {
    return prepare(generate_kernel(kernel, *kernel.output, step.origins), kernel.output);
}

Program::Action Program::prepare(const KernelSource& source, const Value& output) {
    return [launch = loader_->request_launch(source, address_of(output), addresses_)](const Target& target) {
        launch(target.stream);
    };
}

Program::Action Program::prepare(const LibraryCall& call, const Step& step) {
    const auto* convolution = std::get_if<Convolution>(&call.problem);
    EngineChoice choice{step.label()};
    const auto ask = [&](const Epilogue* epilogue, const Value& output) {
        const LibraryRequest request{step, epilogue, address_of(output), addresses_};
        return convolution != nullptr
                   ? workshop_.convolutions().prepare(*convolution, request, choice)
                   : workshop_.matrices().prepare(std::get<MatrixProduct>(call.problem), request);
    };
    std::optional<LibraryLaunch> library = call.epilogue ? ask(&*call.epilogue, call.output()) : std::nullopt;
    const bool is_fused = library.has_value();
    if (!is_fused) library = ask(nullptr, call.definition.output);

    std::vector<Action> parts;
    if (library) {
        workspace_bytes_ = std::max(workspace_bytes_, library->workspace_bytes);
        parts.emplace_back([this, launch = library->launch](const Target& target) {
            launch(target.stream, workspace_.get());
        });
        warm_ups_.push_back(parts.back());
    } else {
        parts.push_back(prepare(call.definition, step));
    }
    if (call.epilogue && !is_fused) parts.push_back(prepare(call.epilogue->definition, step));
    if (convolution != nullptr) record_choice(workshop_.shared, choice);
    return [parts, note = convolution != nullptr ? choice.text() : ""](const Target& target) {
        std::optional<Annotation> annotation;
        if (!note.empty()) annotation.emplace(Category::none, note);
        for (const Action& part : parts) part(target);
    };
}

Program::Action Program::prepare(const CustomCall& call) {
    const auto placed = [&](const Values& values) {
        std::vector<TensorView> views;
        for (const Value& value : values) views.push_back({value->tensor_type(), address_of(value)});
        return views;
    };
    const auto calling = [&](const std::function<void(const GpuOperator::Call&)>& function) -> Action {
        return [&function, node = call.node, inputs = placed(call.inputs),
                outputs = placed(call.outputs)](const Target& target) {
            const auto lock = exclude_captures();
            function({*node, inputs, outputs, target.stream});
        };
    };
    if (call.implementation->prepare) warm_ups_.push_back(calling(call.implementation->prepare));
    return calling(call.implementation->submit);
}

Program::Action Program::prepare(const Conditional& conditional) {
    set_condition_ = loader_->request_kernel(device_code::kSetCondition);
    std::vector<std::vector<Command>> bodies;
    bodies.reserve(conditional.bodies.size());
    for (const Block& body : conditional.bodies) bodies.push_back(prepare(body));
    return [this, bodies, repeats = conditional.repeats,
            condition = address_of(conditional.condition)](const Target& target) {
        if (target.capturing) {
            capture_conditional(repeats, bodies, condition, target);
            return;
        }
        for (bool again = true; again;) {
            uint8_t holds = 0;
            copy_now(&holds, condition, 1, target.stream);
            ++workshop_.shared.host_waits;
            if (repeats && holds == 0) return;
            for (const Command& command : bodies[holds != 0 ? 0 : 1]) submit(command, target);
            again = repeats;
        }
    };
}

void Program::capture_conditional(bool repeats, const std::vector<std::vector<Command>>& bodies,
                                  void* condition, const Target& target) const {
    cudaGraphConditionalHandle handle = 0;
    check(cudaGraphConditionalHandleCreate(&handle, CapturePoint(target.stream).graph),
          "creating a condition");
    const auto set_condition = [&](cudaStream_t stream) {
        std::array<void*, 2> arguments{&handle, &condition};
        check(cudaLaunchKernel(set_condition_->function, 1, 1, arguments.data(), 0, stream),
              "setting a condition");
    };
    set_condition(target.stream);

    cudaGraphNodeParams parameters{.type = cudaGraphNodeTypeConditional};
    parameters.conditional.handle = handle;
    parameters.conditional.type = repeats ? cudaGraphCondTypeWhile : cudaGraphCondTypeIf;
    parameters.conditional.size = bodies.size();
    const CapturePoint point(target.stream);
    cudaGraphNode_t node = nullptr;
    check(cudaGraphAddNode(&node, point.graph, point.nodes, point.edges, point.count, &parameters),
          "adding a conditional node");
    check(cudaStreamUpdateCaptureDependencies(target.stream, &node, nullptr, 1,
                                              cudaStreamSetCaptureDependencies),
          "adding a conditional node");

    const Target inner{workshop_.stream(target.depth + 1), true, target.depth + 1};
    for (size_t i = 0; i < bodies.size(); ++i) {
        Capture capture(inner.stream, parameters.conditional.phGraph_out[i]);
        for (const Command& command : bodies[i]) submit(command, inner);
        if (repeats) set_condition(inner.stream);
        capture.finish();
    }
}

void Program::submit(const Command& command, const Target& target) {
    const Annotation annotation(Category::op, command.label);
    command.action(target);
    if (target.capturing && !is_capturing(target.stream)) throw MachineError("it ended the capture");
}

void Program::rehearse(size_t step) const {
    for_each_step(std::span(stage_.steps).subspan(step, 1), [&](const Step& inner) {
        if (&inner == &stage_.steps[step] || !custom_commands_.contains(&inner)) return;
        Capture capture(workshop_.stream());
        submit(custom_commands_.at(&inner), {workshop_.stream(), true});
        capture.finish();
    });
}

void Program::bind(const std::vector<void*>& inputs, const std::vector<void*>& outputs) const {
    if (commands_.empty()) return;
    // A stage's transfers are its first and last steps.
    for (const size_t step : {size_t{0}, commands_.size() - 1})
        if (TransferKernels* kernels = transfer_at(step))
            kernels->bind(std::get<Transfer>(stage_.steps[step].action).inward ? inputs : outputs);
}

}  // namespace graphlens::runtime
