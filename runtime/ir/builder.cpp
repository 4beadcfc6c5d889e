#include "runtime/ir/builder.hpp"

#include <algorithm>

#include "runtime/ir/interpreter.hpp"

namespace graphlens::runtime {
namespace {

/// Up to here, folding on the host is quicker than compiling a kernel.
constexpr double kHostFoldingWork = 300'000;
/// A network has many weights of each shape, which share a kernel that stays in the cache.
constexpr int64_t kMostFoldedReals = 16384;
constexpr size_t kMaxRecipeNodes = 100;

/// A chain of recipes becomes one, and a recipe that reads no memory costs less than its result does.
Kernel inline_recipes(Kernel kernel, bool is_constant) {
    for (const Value& source : kernel.sources()) {
        if (!source->recipe) continue;
        const KernelCost cost = cost_of(*source->recipe);
        if (cost.longest_reduction > 0 || cost.nodes > kMaxRecipeNodes) continue;
        if (!is_constant && !source->recipe->sources().empty()) continue;
        Kernel producer = *source->recipe;
        producer.output = source;
        if (source->format.storage != source->type)
            producer.element = cast(producer.element, source->format.storage);
        kernel = kernel.inlining(producer);
    }
    return kernel;
}

}  // namespace

Formula elements_of(const Value& source) {
    return [source](const Index& i) { return load(source, i); };
}

Kernel kernel_for(const Value& output, const Formula& element) {
    const Index domain = make_index(output->shape);
    return {output, domain, cast(element(domain), arithmetic_type(output->type))};
}

Value integer_constant(int64_t number) {
    return make_constant(Tensor::of_integers({DataType::i64}, {number}));
}

void Builder::emit(decltype(Step::action) action) {
    block_.push_back({std::move(action)});
    if (origin_ != nullptr) block_.back().origins = {origin_};
}

Block Builder::nested(const std::function<void()>& build) {
    Builder outer = std::exchange(*this, Builder(precision_, tiles_small_products_));
    origin_ = outer.origin_;
    copies_ = outer.copies_;
    try {
        build();
    } catch (...) {
        *this = std::move(outer);
        throw;
    }
    return std::exchange(*this, std::move(outer)).finish();
}

Value Builder::define(const Value& output, const Formula& element) {
    Kernel kernel = kernel_for(output, element);
    if (output->size() == 0) {
        output->data = Tensor({output->format.storage, output->shape});
        return output;
    }
    const Values sources = kernel.sources();
    const bool is_constant = std::ranges::all_of(sources, &ValueInfo::is_constant);
    kernel = inline_recipes(std::move(kernel), is_constant);
    if (!is_constant) {
        // Unless a reader asks for another, it keeps the layout of its operands.
        for (const Value& source : sources)
            if (!output->format_is_fixed && source->shape == output->shape &&
                source->format.layout != Layout::row_major)
                output->format.layout = source->format.layout;
        emit(std::move(kernel));
        return output;
    }
    kernel.output.reset();
    const auto has_data = [](const Value& source) { return source->data.has_value(); };
    output->recipe = std::make_shared<const Kernel>(kernel);
    output->format_is_fixed = true;
    if (!sources.empty()) output->name = std::ranges::max(sources, {}, &ValueInfo::size)->name;
    const bool is_weight = is_real(output->type) && output->size() > kMostFoldedReals;
    if (!is_weight && cost_of(kernel).work <= kHostFoldingWork &&
        std::ranges::all_of(kernel.sources(), has_data)) {
        output->data = evaluate(*output);
        output->content = Digest::of(output->data->bytes());
        output->recipe.reset();
        const std::string_view bytes = output->data->bytes();
        output->is_uniform = bytes.starts_with(bytes.substr(size_of(output->format.storage)));
    }
    return output;
}

Value Builder::compute(const TensorType& type, const Formula& element) {
    const Value output = make_value(type);
    output->format_is_fixed = output->size() == 0;
    return define(output, element);
}

Value Builder::fill(const TensorType& type, const Expr& element) {
    return compute(type, [&](const Index&) { return element; });
}

Value Builder::in_format(const Value& value, Format format) {
    if (!value->format_is_fixed) {
        value->format = format;
        value->format_is_fixed = true;
    }
    if (value->format == format) return value;
    const auto made = copies_.find({value, format});
    if (made != copies_.end() && !value->is_variable) return made->second;
    const Value copy = make_value(value->tensor_type());
    copy->format = format;
    return copies_[{value, format}] = define(copy, elements_of(value));
}

DataType Builder::library_storage(DataType type) const {
    if (type == DataType::f32 && precision_ == Precision::fp16) return DataType::f16;
    if (type == DataType::f32 && precision_ == Precision::bf16) return DataType::bf16;
    return type;
}

Value Builder::variable(const TensorType& type) {
    Value value = make_value(type);
    value->is_variable = true;
    return value;
}

Value Builder::variable(const Value& initial) {
    Value value = variable(initial->tensor_type());
    assign(value, initial);
    return value;
}

void Builder::assign(const Value& target, const Value& source) {
    if (target->size() == 0) return;
    emit(inline_recipes(kernel_for(target, elements_of(source)), false));
}

void Builder::scatter(const Value& target, const Shape& domain,
                      const std::function<Update(const Index&)>& update, std::optional<Op> combine) {
    if (element_count(domain) == 0 || target->size() == 0) return;
    const Index index = make_index(domain);
    auto [place, element, guard] = update(index);
    for (size_t axis = 0; axis < target->shape.size(); ++axis) {
        guard = guard && in_range(place.at(axis), target->shape[axis]);
        place[axis] = clamp(place[axis], 0, target->shape[axis] - 1);
    }
    emit(Kernel{target, index, cast(element, arithmetic_type(target->type)), place, guard, combine});
}

Values Builder::repeat(const Value& limit, const LoopState& initial,
                       const std::function<LoopState(const Value&, const Values&)>& body) {
    const Value iteration = variable(integer_constant(0));
    const auto goes_on = [&](const Value& condition) {
        Expr holds = literal({.integer = 1}, DataType::boolean);
        if (condition) holds = load_scalar(condition);
        return fill({DataType::boolean},
                    limit ? holds && load_scalar(iteration) < load_scalar(limit) : holds);
    };
    const Value condition = variable(goes_on(initial.condition));
    Values carried;
    for (const Value& value : initial.carried) carried.push_back(variable(value));

    Block steps = nested([&] {
        LoopState next = body(iteration, carried);
        // Copies first, since one result may be another's variable. Fusion removes those that are not needed.
        for (Value& value : next.carried) value = compute(value->tensor_type(), elements_of(value));
        if (next.condition) next.condition = fill({DataType::boolean}, load_scalar(next.condition));
        assign(iteration, fill({DataType::i64}, load_scalar(iteration) + 1));
        assign(condition, goes_on(next.condition));
        for (size_t i = 0; i < carried.size(); ++i) assign(carried[i], next.carried[i]);
    });
    emit(Conditional{true, condition, {std::move(steps)}});
    carried.push_back(iteration);
    return carried;
}

}  // namespace graphlens::runtime
