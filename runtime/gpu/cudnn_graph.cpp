#include "runtime/gpu/cudnn_graph.hpp"

#include <cudnn.h>
#include <cudnn_frontend_ExecutionPlan.h>
#include <cudnn_frontend_Heuristics.h>
#include <cudnn_frontend_VariantPack.h>
#include <fmt/format.h>

#include <deque>

namespace graphlens::runtime {
namespace {

namespace fe = cudnn_frontend;
using Note = EngineNote;
using Descriptor = fe::ManagedOpaqueDescriptor;

constexpr int64_t kAlignment = 32;

void check_cudnn(cudnnStatus_t status, std::string_view action) {
    if (status != CUDNN_STATUS_SUCCESS)
        throw MachineError("{} failed: {}", action, cudnnGetErrorString(status));
}

void require_support(cudnnStatus_t status) {
    if (status != CUDNN_STATUS_SUCCESS) throw CudnnGraph::Unsupported(cudnnGetErrorString(status));
}

cudnnDataType_t cudnn_type(DataType type) {
    switch (type) {
        case DataType::f16: return CUDNN_DATA_HALF;
        case DataType::bf16: return CUDNN_DATA_BFLOAT16;
        case DataType::f64: return CUDNN_DATA_DOUBLE;
        case DataType::i8: return CUDNN_DATA_INT8;
        case DataType::i32: return CUDNN_DATA_INT32;
        default: return CUDNN_DATA_FLOAT;
    }
}

/// cuDNN has no convolution in one dimension, so that gets a second with an extent of 1.
Shape at_least(size_t size, Shape list, int64_t filler) {
    if (list.size() < size) list.insert(list.end() - 1, filler);
    return list;
}

template <class T>
std::vector<T> attribute_of(const Descriptor& owner, cudnnBackendAttributeName_t name,
                            cudnnBackendAttributeType_t type, std::vector<T> room) {
    int64_t count = 0;
    require_support(cudnnBackendGetAttribute(owner->get_backend_descriptor(), name, type, std::ssize(room),
                                             &count, room.data()));
    room.resize(std::min<size_t>(count, room.size()));
    return room;
}

std::vector<Descriptor> children_of(const Descriptor& owner, cudnnBackendAttributeName_t name,
                                    cudnnBackendDescriptorType_t type, size_t most) {
    std::vector<Descriptor> children(most);
    std::vector<cudnnBackendDescriptor_t> raw(most);
    for (size_t i = 0; i < most; ++i)
        raw[i] = (children[i] = fe::make_shared_backend_pointer(type))->get_backend_descriptor();
    children.resize(attribute_of(owner, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, raw).size());
    return children;
}

EngineNotes notes_of(const Descriptor& engine) {
    EngineNotes notes;
    for (const auto note :
         attribute_of(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                      std::vector<cudnnBackendNumericalNote_t>(CUDNN_NUMERICAL_NOTE_TYPE_COUNT))) {
        if (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE) notes.insert(Note::tensor_cores);
        if (note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) notes.insert(Note::down_converts);
        if (note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION) notes.insert(Note::reduced_precision);
        if (note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC) notes.insert(Note::nondeterministic);
    }
    for (const auto note :
         attribute_of(engine, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
                      std::vector<cudnnBackendBehaviorNote_t>(CUDNN_BEHAVIOR_NOTE_TYPE_COUNT))) {
        if (note == CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) notes.insert(Note::compiles);
        if (note == CUDNN_BEHAVIOR_NOTE_REQUIRES_FILTER_INT8x32_REORDER ||
            note == CUDNN_BEHAVIOR_NOTE_REQUIRES_BIAS_INT8x32_REORDER)
            notes.insert(Note::reorders);
    }
    return notes;
}

/// The frontend names an engine only once its plan is built, which is too slow for those that are rejected.
CudnnGraph::Engine describe_engine(const Descriptor& configuration, const std::string& operation) {
    const auto integer = [](const Descriptor& owner, cudnnBackendAttributeName_t name) {
        return attribute_of<int64_t>(owner, name, CUDNN_TYPE_INT64, {0}).at(0);
    };
    const Descriptor engine =
        children_of(configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
    EngineTag tag{operation, integer(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX)};
    for (const Descriptor& knob : children_of(configuration, CUDNN_ATTR_ENGINECFG_KNOB_CHOICES,
                                              CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR, CUDNN_KNOB_TYPE_COUNTS)) {
        const auto type = attribute_of(knob, CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE,
                                       std::vector<cudnnBackendKnobType_t>(1));
        tag.knobs[type.at(0)] = integer(knob, CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE);
    }
    return {tag, notes_of(engine), configuration};
}

/// Sets only the knobs that the tag names, where the frontend's builder would set all or none.
Descriptor configure(const fe::OperationGraph_v8& graph, const EngineTag& tag) {
    const auto engine =
        fe::EngineBuilder_v8().setGlobalEngineIdx(tag.engine).setOperationGraph(graph).build();
    std::vector<Descriptor> knobs;
    std::vector<cudnnBackendDescriptor_t> raw;
    for (const auto& [number, choice] : tag.knobs) {
        if (number < 0 || number >= CUDNN_KNOB_TYPE_COUNTS)
            throw CudnnGraph::Unsupported("there is no such knob");
        const auto type = static_cast<cudnnBackendKnobType_t>(number);
        raw.push_back(
            knobs.emplace_back(fe::make_shared_backend_pointer(CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR))
                ->get_backend_descriptor());
        require_support(cudnnBackendSetAttribute(raw.back(), CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE,
                                                 CUDNN_TYPE_KNOB_TYPE, 1, &type));
        require_support(cudnnBackendSetAttribute(raw.back(), CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE,
                                                 CUDNN_TYPE_INT64, 1, &choice));
        require_support(cudnnBackendFinalize(raw.back()));
    }
    Descriptor configuration = fe::make_shared_backend_pointer(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    cudnnBackendDescriptor_t target = configuration->get_backend_descriptor();
    cudnnBackendDescriptor_t raw_engine = engine.get_raw_desc();
    require_support(cudnnBackendSetAttribute(target, CUDNN_ATTR_ENGINECFG_ENGINE,
                                             CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &raw_engine));
    if (!raw.empty())
        require_support(cudnnBackendSetAttribute(target, CUDNN_ATTR_ENGINECFG_KNOB_CHOICES,
                                                 CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(raw), raw.data()));
    require_support(cudnnBackendFinalize(target));
    return configuration;
}

}  // namespace

class CudnnGraph::Description {
public:
    Description(cudnnHandle_t cudnn, const Convolution& convolution, const LibraryRequest& request)
        : handle(cudnn),
          compute_(convolution.x->type == DataType::i8 ? DataType::i32
                                                       : arithmetic_type(convolution.x->format.storage)) {
        const Epilogue* epilogue = request.epilogue;
        const fe::Tensor_v8* result = &add_convolution(convolution, request);
        if (epilogue != nullptr) {
            // cuDNN's precompiled engines know this order: residual, bias, activation.
            const auto next = [&](bool is_last) -> const fe::Tensor_v8& {
                return add_tensor(*convolution.y, is_last ? request.output : nullptr);
            };
            if (epilogue->residual) {
                const fe::Tensor_v8& residual =
                    add_tensor(*convolution.y, request.address_of(epilogue->residual));
                result = add_pointwise(*result, &residual, epilogue->residual_scale,
                                       next(!epilogue->bias && !epilogue->relu));
            }
            if (epilogue->bias) {
                ValueInfo bias{.shape = Shape(convolution.y->shape.size(), 1),
                               .format = convolution.y->format};
                bias.shape[1] = convolution.y->shape[1];
                const fe::Tensor_v8& addend = add_tensor(bias, request.address_of(epilogue->bias));
                result = add_pointwise(*result, &addend, 1, next(!epilogue->relu));
            }
            if (epilogue->relu) add_pointwise(*result, nullptr, 1, next(true));
        }
        signature += operation;
        std::vector<const fe::Operation_v8*> list;
        list.reserve(operations_.size());
        for (const fe::Operation_v8& each : operations_) list.push_back(&each);
        graph.emplace(fe::OperationGraphBuilder_v8()
                          .setHandle(handle)
                          .setOperationGraph(std::ssize(list), list.data())
                          .build());
    }

    cudnnHandle_t handle;
    std::string operation;
    std::string signature;
    std::optional<fe::OperationGraph_v8> graph;
    std::vector<int64_t> ids;
    std::vector<void*> addresses;

private:
    /// Without an address it is virtual: a result that stays inside the fused kernel.
    const fe::Tensor_v8& add_tensor(const ValueInfo& like, void* address) {
        const ValueInfo value{.shape = at_least(4, like.shape, 1), .format = like.format};
        const Shape strides = value.strides();
        const DataType type = address == nullptr ? compute_ : value.format.storage;
        const int64_t id = std::ssize(tensors_) + 1;
        signature +=
            fmt::format("{} {} by {}, ", name_of(type), format_shape(value.shape), format_shape(strides));
        if (address != nullptr) {
            ids.push_back(id);
            addresses.push_back(address);
        }
        return tensors_.emplace_back(fe::TensorBuilder_v8()
                                         .setDim(value.rank(), value.shape.data())
                                         .setStride(value.rank(), strides.data())
                                         .setId(id)
                                         .setAlignment(kAlignment)
                                         .setDataType(cudnn_type(type))
                                         .setVirtual(address == nullptr)
                                         .build());
    }

    const fe::Tensor_v8& add_convolution(const Convolution& convolution, const LibraryRequest& request) {
        using Pass = Convolution::Pass;
        const auto operand = [&](const Value& value, Pass computed_by) -> const fe::Tensor_v8& {
            if (convolution.pass != computed_by) return add_tensor(*value, request.address_of(value));
            return add_tensor(*value, request.epilogue == nullptr ? request.output : nullptr);
        };
        const fe::Tensor_v8& x = operand(convolution.x, Pass::backward_data);
        const fe::Tensor_v8& w = operand(convolution.w, Pass::backward_filter);
        const fe::Tensor_v8& y = operand(convolution.y, Pass::forward);
        const Shape strides = at_least(2, convolution.strides, 1);
        const Shape dilations = at_least(2, convolution.dilations, 1);
        const Shape padding = at_least(2, convolution.padding, 0);
        const int64_t axes = std::ssize(strides);
        signature +=
            fmt::format("{} {} {}, ", format_shape(strides), format_shape(dilations), format_shape(padding));
        const auto window = fe::ConvDescBuilder_v8()
                                .setComputeType(cudnn_type(compute_))
                                .setMathMode(CUDNN_CROSS_CORRELATION)
                                .setSpatialDimCount(axes)
                                .setSpatialStride(axes, strides.data())
                                .setDilation(axes, dilations.data())
                                .setPrePadding(axes, padding.data())
                                .setPostPadding(axes, padding.data())
                                .build();
        constexpr std::array kKinds{CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                                    CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                                    CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR};
        fe::OperationBuilder_v8 builder(kKinds.at(static_cast<size_t>(convolution.pass)));
        builder.setxDesc(x).setwDesc(w).setyDesc(y).setcDesc(window);
        if (compute_ == DataType::f64) {
            builder.setAlpha(1.0).setBeta(0.0);
        } else {
            builder.setAlpha(1.0F).setBeta(0.0F);
        }
        operation = operations_.emplace_back(builder.build()).getTag();
        return y;
    }

    /// x + scale * addend, or ReLU when there is no addend.
    const fe::Tensor_v8* add_pointwise(const fe::Tensor_v8& x, const fe::Tensor_v8* addend, double scale,
                                       const fe::Tensor_v8& y) {
        const auto kind = fe::PointWiseDescBuilder_v8()
                              .setMode(addend != nullptr ? CUDNN_POINTWISE_ADD : CUDNN_POINTWISE_RELU_FWD)
                              .setComputeType(cudnn_type(compute_))
                              .build();
        fe::OperationBuilder_v8 builder(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
        builder.setxDesc(x).setyDesc(y).setpwDesc(kind);
        if (addend != nullptr) builder.setbDesc(*addend).setAlpha2(static_cast<float>(scale));
        operations_.emplace_back(builder.build());
        operation += addend != nullptr ? "_ADD" : "_RELU_FWD";
        if (scale != 1) signature += "scaled, ";
        return &y;
    }

    DataType compute_;
    std::deque<fe::Tensor_v8> tensors_;
    std::deque<fe::Operation_v8> operations_;
};

std::shared_ptr<void> CudnnGraph::make_handle() {
    static auto* const pool = new HandlePool;
    return pool->borrow([]() -> void* {
        cudnnHandle_t handle = nullptr;
        check_cudnn(cudnnCreate(&handle), "starting cuDNN");
        return handle;
    });
}

uint64_t CudnnGraph::library_version() { return cudnnGetVersion(); }

CudnnGraph::CudnnGraph(void* handle, const Convolution& convolution, const LibraryRequest& request) try
    : description_(std::make_shared<Description>(static_cast<cudnnHandle_t>(handle), convolution, request)) {
} catch (const fe::cudnnException& error) {
    throw Unsupported(error.what());
}

const std::string& CudnnGraph::operation() const { return description_->operation; }
const std::string& CudnnGraph::signature() const { return description_->signature; }

std::vector<CudnnGraph::Engine> CudnnGraph::engines() const {
    std::vector<Engine> found;
    for (const std::string mode : {"heuristics_mode_a", "heuristics_fallback"}) {
        fe::EngineConfigList configurations;
        fe::get_heuristics_list(
            std::vector{mode}, *description_->graph, [](cudnnBackendDescriptor_t) { return false; },
            configurations);
        for (const Descriptor& configuration : configurations) {
            Engine engine = describe_engine(configuration, operation());
            if (mode.ends_with("fallback")) engine.notes.insert(Note::fallback);
            if (std::ranges::count(found, engine.tag, &Engine::tag) == 0) found.push_back(std::move(engine));
        }
    }
    return found;
}

LibraryLaunch CudnnGraph::build(const Engine& engine) const try {
    const Descriptor configuration =
        engine.configuration ? std::static_pointer_cast<fe::OpaqueBackendPointer>(engine.configuration)
                             : configure(*description_->graph, engine.tag);
    const auto plan = std::make_shared<fe::ExecutionPlan_v8>(
        fe::ExecutionPlanBuilder_v8().setHandle(description_->handle).setEngineConfig(configuration).build());
    const auto launch = [plan, graph = description_](cudaStream_t stream, void* workspace) {
        const auto operands = fe::VariantPackBuilder_v8()
                                  .setWorkspacePointer(workspace)
                                  .setDataPointers(std::ssize(graph->addresses), graph->addresses.data())
                                  .setUids(std::ssize(graph->ids), graph->ids.data())
                                  .build();
        check_cudnn(cudnnSetStream(graph->handle, stream), "setting cuDNN's stream");
        const cudnnStatus_t status =
            cudnnBackendExecute(graph->handle, plan->get_raw_desc(), operands.get_raw_desc());
        // The handle outlives the stream.
        cudnnSetStream(graph->handle, nullptr);
        check_cudnn(status, "a convolution");
    };
    return {launch, static_cast<size_t>(plan->getWorkspaceSize())};
} catch (fe::cudnnException& error) {
    throw Unsupported(cudnnGetErrorString(error.getCudnnStatus()));
}

}  // namespace graphlens::runtime
