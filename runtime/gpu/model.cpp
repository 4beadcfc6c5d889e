#include "runtime/model.hpp"

#include <algorithm>

#include "core/support/text.hpp"
#include "runtime/gpu/context.hpp"
#include "runtime/onnx/import.hpp"

namespace graphlens::runtime {
namespace {

/// Makes the model's device current, and keeps this thread's calls from breaking captures of the program.
class DeviceScope {
public:
    explicit DeviceScope(int device) : device_(device) {
        cudaGetDevice(&previous_);
        cudaSetDevice(device);
    }
    DeviceScope(const DeviceScope&) = delete;
    DeviceScope& operator=(const DeviceScope&) = delete;
    ~DeviceScope() {
        if (previous_ != device_) cudaSetDevice(previous_);
    }

private:
    CaptureModeScope relaxed_{cudaStreamCaptureModeRelaxed};
    int device_;
    int previous_ = 0;
};

}  // namespace

class Model::Pool {
public:
    Pool(ModelDefinition definition, Options options) : shared(std::move(definition), std::move(options)) {}
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool() {
        const DeviceScope scope(shared.device);
        const auto lock = exclude_captures();
        idle_.clear();
        in_callers_graphs_.clear();
    }

    /// Without a stream it runs on the context's own, and waits.
    void run(const std::vector<TensorView>& inputs, const Context::OutputPlacer& place,
             std::optional<cudaStream_t> stream) {
        const DeviceScope scope(shared.device);
        const bool capturing = stream && is_capturing(*stream);
        std::unique_ptr<Context> context = take(stream);
        try {
            context->run_model(inputs, place, stream.value_or(context->own_stream()), capturing);
            if (!stream) wait_for(context->own_stream());
        } catch (...) {
            keep(std::move(context), idle_);
            throw;
        }
        keep(std::move(context), capturing ? in_callers_graphs_ : idle_);
    }

    SharedState shared;

private:
    using Contexts = std::vector<std::unique_ptr<Context>>;

    std::unique_ptr<Context> take(std::optional<cudaStream_t> stream) {
        const std::scoped_lock lock(mutex_);
        // The latest is the likeliest to have the graphs already.
        for (size_t i = idle_.size(); i-- > 0;) {
            if (!idle_[i]->is_ready_for(stream)) continue;
            std::unique_ptr<Context> context = std::move(idle_[i]);
            idle_.erase(idle_.begin() + i);
            return context;
        }
        shared.record([](Statistics& statistics) { ++statistics.contexts; });
        return std::make_unique<Context>(shared);
    }

    void keep(std::unique_ptr<Context> context, Contexts& list) {
        const std::scoped_lock lock(mutex_);
        list.push_back(std::move(context));
    }

    std::mutex mutex_;
    Contexts idle_;
    Contexts in_callers_graphs_;  ///< Their memory belongs to graphs that may be launched at any time.
};

Model::Model(const std::filesystem::path& onnx_file, Options options)
    : Model(import_model(onnx_file), std::move(options)) {}
Model::Model(ModelDefinition definition, Options options)
    : pool_(std::make_unique<Pool>(std::move(definition), std::move(options))) {}
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

const std::vector<Port>& Model::inputs() const { return pool_->shared.planner.model().graph.inputs; }
const std::vector<std::string>& Model::output_names() const {
    return pool_->shared.planner.model().output_names;
}
Statistics Model::statistics() const { return pool_->shared.statistics(); }

std::vector<Tensor> Model::run(const std::vector<TensorView>& inputs) const {
    std::vector<Tensor> outputs(output_names().size());
    pool_->run(
        inputs,
        [&](size_t position, const TensorType& type) { return (outputs[position] = Tensor(type)).data(); },
        std::nullopt);
    return outputs;
}

std::vector<TensorType> Model::run(const std::vector<TensorView>& inputs,
                                   const std::vector<OutputBuffer>& outputs, Stream stream) const {
    if (outputs.size() != output_names().size())
        throw InputError("the model has {}, not {}", count_of(output_names().size(), "output"),
                         outputs.size());
    std::vector<TensorType> types(outputs.size());
    const auto place = [&](size_t position, const TensorType& type) {
        if (type.bytes() > outputs[position].capacity) {
            throw InputError("output '{}' is {}, which takes {} bytes, but its buffer has {}",
                             printable(output_names()[position]), type.text(), type.bytes(),
                             outputs[position].capacity);
        }
        types[position] = type;
        return outputs[position].data;
    };
    pool_->run(inputs, place, stream);
    return types;
}

}  // namespace graphlens::runtime
