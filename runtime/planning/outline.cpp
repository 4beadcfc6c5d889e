#include "runtime/planning/outline.hpp"

#include "runtime/ir/interpreter.hpp"
#include "runtime/operators/tensor_algebra.hpp"

namespace graphlens::runtime {
namespace {

std::vector<TensorType> types_of(const Values& values) {
    std::vector<TensorType> types;
    for (const Value& value : values) types.push_back(value ? value->tensor_type() : TensorType{});
    return types;
}

Tensor assumed_value(const Value& operand) {
    if (!operand) return {};
    if (operand->is_constant()) return evaluate(*operand);
    constexpr int64_t kMostAssumed = 1 << 22;
    require(operand->size() <= kMostAssumed, "it is too large to assume");
    return Tensor::of_integers(operand->tensor_type(), std::vector<int64_t>(operand->size(), 1));
}

void note_readers(const Block& block, const std::string& inside, std::map<std::string, WeightPlace>& places) {
    for (const Step& step : block) {
        if (const auto* conditional = std::get_if<Conditional>(&step.action)) {
            for (const Block& body : conditional->bodies)
                note_readers(body, " inside " + step.label(), places);
            continue;
        }
        for (const Value& value : step.reads()) {
            const Value& owner = owner_of(value);
            if (!owner->is_constant() || owner->name.empty()) continue;
            std::string& why = places[owner->name].why_on_device;
            if (why.empty()) why = "read by " + step.label() + inside;
        }
    }
}

}  // namespace

Outline::Outline(const Planner& planner, const std::vector<TensorType>& inputs) : planner_(planner) {
    follow(planner.first_stage(inputs));
}

std::optional<std::vector<TensorType>> Outline::follow(Stage first) {
    for (const Stage* stage = &stages_.emplace_back(std::move(first));;) {
        for (const Segment& segment : stage->segments) parts_.push_back({segment, stage->steps_of(segment)});
        if (stage->is_last()) return types_of(stage->exports);
        parts_.push_back({stage->host_segment});
        for (const HostTask& task : stage->tasks) parts_.back().host_operators.push_back(task.node);
        try {
            std::vector<TaskResult> results;
            results.reserve(stage->tasks.size());
            for (const HostTask& task : stage->tasks) results.push_back(assume_result(task));
            stage = &stages_.emplace_back(planner_.next_stage(*stage, results));
        } catch (const InputError&) {
            const Segment rest{stage->next.segment_prefix + "the rest", false,
                               "it can be planned only once those values are known, and then runs as graphs"};
            parts_.push_back({rest, {}, stage->next.pending});
            return std::nullopt;
        }
    }
}

TaskResult Outline::assume_result(const HostTask& task) {
    TaskResult result;
    if (task.kind != HostTask::Kind::loop) {
        for (const Value& operand : task.operands) result.values.push_back(assumed_value(operand));
        if (task.kind == HostTask::Kind::read) return result;
        for (const Tensor& output : task.function(*task.node, std::exchange(result.values, {})))
            result.types.push_back(output.type());
        return result;
    }
    // One iteration stands for them all.
    std::vector<TensorType> arguments = types_of(part(task.operands, 0, std::ssize(task.node->inputs)));
    arguments[0] = {DataType::i64};
    arguments[1] = {DataType::boolean};
    const auto given = follow(planner_.first_stage(task, arguments));
    require(given.has_value(), "its body depends on values computed at run time");
    result.types = part(*given, 1);
    for (size_t scanned = arguments.size() - 2; scanned < result.types.size(); ++scanned)
        result.types[scanned].shape = inserting(result.types[scanned].shape, 0, 1);
    return result;
}

std::vector<WeightPlace> Outline::weights() const {
    std::map<std::string, WeightPlace> places;
    for (const Stage& stage : stages_) {
        note_readers(stage.steps, "", places);
        for (const auto& [name, reader] : stage.host_constants)
            places[name].why_on_host = "decides a shape in " + reader;
        for (const HostTask& task : stage.tasks) {
            for (const Value& operand : task.operands) {
                if (task.kind == HostTask::Kind::evaluate && operand && operand->is_constant())
                    places[operand->name].why_on_host = "read by " + task.node->label();
            }
        }
    }
    std::vector<WeightPlace> listed;
    for (const auto& [name, constant] : planner_.model().constants) {
        const WeightPlace& place = places[name];
        // Exporters write thousands of Constant nodes for shapes, and those are no weights.
        if (planner_.model().initializers.contains(name) || !place.why_on_device.empty())
            listed.push_back({name, constant->bytes(), place.why_on_device, place.why_on_host});
    }
    return listed;
}

size_t Outline::arena_bytes() const {
    size_t bytes = 0;
    for (const Stage& stage : stages_) bytes += stage.arena.bytes;
    return bytes;
}

std::string_view kind_of(const Step& step) {
    if (const auto* call = std::get_if<LibraryCall>(&step.action))
        return std::holds_alternative<Convolution>(call->problem) ? "cuDNN convolution" : "cuBLASLt product";
    if (const auto* conditional = std::get_if<Conditional>(&step.action))
        return conditional->repeats ? "conditional WHILE" : "conditional IF";
    if (const auto* kernel = std::get_if<TiledKernel>(&step.action))
        return std::holds_alternative<TiledProduct>(kernel->form) ? "tiled product" : "fused attention";
    if (std::holds_alternative<KernelSequence>(step.action)) return "kernel sequence";
    if (std::holds_alternative<CustomCall>(step.action)) return "custom operator";
    return std::holds_alternative<Transfer>(step.action) ? "copy" : "generated kernel";
}

}  // namespace graphlens::runtime
