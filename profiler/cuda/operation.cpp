#include "profiler/cuda/operation.hpp"

#include <algorithm>

#include "profiler/cuda/api_call.hpp"
#include "profiler/cuda/driver.hpp"
#include "profiler/cuda/kernels.hpp"

namespace graphlens::profiler {
namespace {

std::vector<uint8_t> packed_arguments(void** extra) {
    constexpr size_t kMostArgumentBytes = 32U << 10U;
    const uint8_t* buffer = nullptr;
    size_t size = 0;
    for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const uint8_t*>(extra[1]);
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1] != nullptr)
            size = *static_cast<const size_t*>(extra[1]);
    }
    return {buffer, buffer + (buffer != nullptr ? std::min(size, kMostArgumentBytes) : 0)};
}

const char* conditional_name(CUgraphConditionalNodeType type) {
    return type == CU_GRAPH_COND_TYPE_IF ? "IF" : type == CU_GRAPH_COND_TYPE_WHILE ? "WHILE" : "SWITCH";
}

}  // namespace

CopySide CopySide::unified(uint64_t address) {
    return {address, residence_of(address) == Residence::device ? 'D' : 'H'};
}

flatbuffers::Offset<format::Operation> Operation::write(format::Builder& builder) const {
    const bool launches = kind == CU_GRAPH_NODE_TYPE_KERNEL;
    return format::CreateOperationDirect(builder, kind, kernel, launches ? &grid : nullptr,
                                         launches ? &block : nullptr, shared_bytes,
                                         launches ? &arguments : nullptr, source.address, destination.address,
                                         bytes, detail.empty() ? nullptr : detail.c_str());
}

Operation describe_kernel(ApiCall& call, CUfunction function, format::Extent grid, format::Extent block,
                          uint32_t shared_bytes, void** parameters, void** extra) {
    const auto [lock, kernel] = find_kernel(call, function);
    Operation operation{CU_GRAPH_NODE_TYPE_KERNEL, kernel.id, grid, block, shared_bytes};
    if (!call.succeeded()) return operation;
    if (parameters == nullptr) {
        operation.arguments = packed_arguments(extra);
        return operation;
    }
    operation.arguments.resize(kernel.argument_bytes);
    kernel.copy_arguments(parameters, operation.arguments.data());
    return operation;
}

Operation describe_copy(CopySide source, CopySide destination, uint64_t bytes) {
    return {.kind = CU_GRAPH_NODE_TYPE_MEMCPY,
            .source = source,
            .destination = destination,
            .bytes = bytes,
            .detail = {source.place, 't', 'o', destination.place}};
}

CopySide copy_side(CUmemorytype type, const void* host, CUdeviceptr device, uint64_t offset) {
    switch (type) {
        case CU_MEMORYTYPE_HOST: return {word_of(host) + offset, 'H'};
        case CU_MEMORYTYPE_ARRAY: return {0, 'A'};
        case CU_MEMORYTYPE_DEVICE: return CopySide::device(device + offset);
        default: return CopySide::unified(device + offset);
    }
}

Operation describe_node(ApiCall& call, const CUgraphNodeParams& node) {
    switch (node.type) {
        case CU_GRAPH_NODE_TYPE_KERNEL: return describe_kernel_node(call, node.kernel);
        case CU_GRAPH_NODE_TYPE_MEMCPY: return describe_copy(node.memcpy.copyParams);
        case CU_GRAPH_NODE_TYPE_MEMSET: return describe_set_node(node.memset);
        case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
            return describe_target(node.type, node.alloc.dptr, node.alloc.bytesize);
        case CU_GRAPH_NODE_TYPE_MEM_FREE: return describe_target(node.type, node.free.dptr);
        case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
            return describe_target(node.type, word_of(node.eventRecord.event));
        case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return describe_target(node.type, word_of(node.eventWait.event));
        case CU_GRAPH_NODE_TYPE_CONDITIONAL:
            return {.kind = node.type, .detail = conditional_name(node.conditional.type)};
        default: return {.kind = node.type};
    }
}

Operation describe_node(ApiCall& call, CUgraphNode node) {
    CUgraphNodeParams found{};
    if (driver.cuGraphNodeGetType(node, &found.type) != CUDA_SUCCESS)
        return {.kind = CU_GRAPH_NODE_TYPE_EMPTY};
    switch (found.type) {
        case CU_GRAPH_NODE_TYPE_KERNEL: {
            CUDA_KERNEL_NODE_PARAMS kernel{};
            driver.cuGraphKernelNodeGetParams(node, &kernel);
            return describe_kernel_node(call, kernel);
        }
        case CU_GRAPH_NODE_TYPE_MEMSET: {
            CUDA_MEMSET_NODE_PARAMS set{};
            driver.cuGraphMemsetNodeGetParams(node, &set);
            return describe_set_node(set);
        }
        case CU_GRAPH_NODE_TYPE_MEM_ALLOC: {
            CUDA_MEM_ALLOC_NODE_PARAMS allocation{};
            driver.cuGraphMemAllocNodeGetParams(node, &allocation);
            return describe_target(found.type, allocation.dptr, allocation.bytesize);
        }
        case CU_GRAPH_NODE_TYPE_MEMCPY:
            driver.cuGraphMemcpyNodeGetParams(node, &found.memcpy.copyParams);
            break;
        case CU_GRAPH_NODE_TYPE_MEM_FREE: driver.cuGraphMemFreeNodeGetParams(node, &found.free.dptr); break;
        case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
            driver.cuGraphEventRecordNodeGetEvent(node, &found.eventRecord.event);
            break;
        case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
            driver.cuGraphEventWaitNodeGetEvent(node, &found.eventWait.event);
            break;
        default: return {.kind = found.type};
    }
    return describe_node(call, found);
}

}  // namespace graphlens::profiler
