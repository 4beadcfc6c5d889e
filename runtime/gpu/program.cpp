#include "runtime/gpu/program.hpp"

#include <algorithm>

#include "runtime/planning/dependencies.hpp"

namespace graphlens::runtime {
namespace {

using annotations::Category;

void record_choice(SharedState& shared, const EngineChoice& choice) {
    shared.record([&](Statistics& statistics) {
        const auto same = std::ranges::find(statistics.engines, choice.operators, &EngineChoice::operators);
        (same == statistics.engines.end() ? statistics.engines.emplace_back() : *same) = choice;
    });
}

auto launching(const KernelLaunch& launch) {
    return [launch](const Program::Target& target) { launch(target.stream); };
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
    write_last_output_in_place();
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

Program::Commands Program::prepare(const Block& block) {
    Commands commands;
    for (const Step& step : block) {
        Command command{&step, step.label()};
        if (const std::optional<KernelSource> source = generate_kernel(step))
            command.action = launching(command.launch.emplace(
                loader_->request_launch(*source, address_of(step.writes().back()), addresses_)));
        if (const auto* call = std::get_if<LibraryCall>(&step.action)) prepare(*call, command);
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

void Program::write_last_output_in_place() {
    constexpr size_t kLeastBytes = 1U << 20U;
    if (commands_.size() < 2 || !commands_.back().transfer || workshop_.shared.options().verify) return;
    Command& last = commands_[commands_.size() - 2];
    if (!last.launch) return;
    const Value written = last.step->writes().back();
    const Values& outputs = std::get<Transfer>(commands_.back().step->action).values;
    const auto is_written = [&](const Value& value) { return owner_of(value) == written; };
    if (written->is_variable || written->bytes() < kLeastBytes ||
        std::ranges::count_if(outputs, is_written) != 1)
        return;
    commands_.back().transfer->adopt(std::ranges::find_if(outputs, is_written) - outputs.begin(),
                                     *last.launch);
    last.action = [kernels = commands_.back().transfer](const Target& target) {
        kernels->submit_producer(target.stream, target.capturing);
    };
}

void Program::prepare(const LibraryCall& call, Command& command) {
    const Step& step = *command.step;
    const auto generated = [&](const Kernel& kernel) {
        return launching(loader_->request_launch(generate_kernel(kernel, *kernel.output, step.origins),
                                                 address_of(kernel.output), addresses_));
    };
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
        command.uses_workspace = library->workspace_bytes > 0;
        workspace_bytes_ = std::max(workspace_bytes_, library->workspace_bytes);
        parts.emplace_back([this, launch = library->launch](const Target& target) {
            launch(target.stream, workspace_.get());
        });
        warm_ups_.push_back(parts.back());
    } else {
        parts.emplace_back(generated(call.definition));
    }
    if (call.epilogue && !is_fused) parts.emplace_back(generated(call.epilogue->definition));
    if (convolution != nullptr) record_choice(workshop_.shared, choice);
    command.action = [parts, note = convolution != nullptr ? choice.text() : ""](const Target& target) {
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
    set_condition_ = {.kernel = loader_->request_kernel(
                          std::string(device_code::kOverlap).append(device_code::kSetCondition)),
                      .overlaps = loader_->overlaps_kernels()};
    std::vector<Commands> bodies;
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
            submit(bodies[holds != 0 ? 0 : 1], target);
            again = repeats;
        }
    };
}

void Program::capture_conditional(bool repeats, const std::vector<Commands>& bodies, void* condition,
                                  const Target& target) const {
    cudaGraphConditionalHandle handle = 0;
    check(cudaGraphConditionalHandleCreate(&handle, CapturePoint(target.stream).graph),
          "creating a condition");
    const auto set_condition = [&](cudaStream_t stream) {
        std::array<void*, 2> arguments{&handle, &condition};
        set_condition_(stream, arguments.data());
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
    capture_after(target.stream, {node});

    const Target inner{workshop_.stream(target.depth + 1), true, target.depth + 1};
    for (size_t i = 0; i < bodies.size(); ++i) {
        Capture capture(inner.stream, parameters.conditional.phGraph_out[i]);
        submit(bodies[i], inner);
        if (repeats) set_condition(inner.stream);
        capture.finish();
    }
}

void Program::submit(const Command& command, const Target& target) {
    const Annotation annotation(Category::op, command.label);
    command.action(target);
    if (target.capturing && !is_capturing(target.stream)) throw MachineError("it ended the capture");
}

void Program::submit(const Commands& commands, size_t& next, size_t end, const Target& target) const {
    if (!target.capturing || next == end || !workshop_.shared.options().overlap_kernels) {
        for (; next < end; ++next) submit(commands[next], target);
        return;
    }
    const size_t first = next;
    const auto dependencies =
        find_dependencies({commands[first].step, end - first}, stage_.arena,
                          [&](size_t step) { return commands[first + step].uses_workspace; });
    std::vector<std::vector<cudaGraphNode_t>> last_nodes;
    for (; next < end; ++next) {
        std::vector<cudaGraphNode_t> nodes;
        for (const size_t earlier : dependencies[next - first])
            nodes.insert(nodes.end(), last_nodes[earlier].begin(), last_nodes[earlier].end());
        if (next > first) capture_after(target.stream, nodes);
        submit(commands[next], target);
        const CapturePoint point(target.stream);
        last_nodes.emplace_back(point.nodes, point.nodes + point.count);
    }
}

void Program::submit(const Commands& commands, const Target& target) const {
    size_t next = 0;
    submit(commands, next, commands.size(), target);
}

void Program::rehearse(size_t step) const {
    for_each_step(std::span(stage_.steps).subspan(step, 1), [&](const Step& inner) {
        if (&inner == &stage_.steps[step] || !custom_commands_.contains(&inner)) return;
        Capture capture(workshop_.stream());
        submit(custom_commands_.at(&inner), {workshop_.stream(), true});
        capture.finish();
    });
}

void Program::bind(const Binding& inputs, const Binding& outputs) const {
    if (commands_.empty()) return;
    // A stage's transfers are its first and last steps.
    for (const size_t step : {size_t{0}, commands_.size() - 1})
        if (const auto& kernels = commands_[step].transfer)
            kernels->bind(std::get<Transfer>(stage_.steps[step].action).inward ? inputs : outputs);
}

void Program::patch(const Segment& segment, cudaGraphExec_t executable) const {
    for (const size_t step : {segment.begin, segment.end - 1})
        if (const auto& kernels = commands_[step].transfer) kernels->patch(executable);
    const bool holds_producer = segment.begin + 2 <= commands_.size() && segment.end + 1 >= commands_.size();
    if (const auto& kernels = commands_.back().transfer; kernels && holds_producer)
        kernels->patch_producer(executable);
}

}  // namespace graphlens::runtime
