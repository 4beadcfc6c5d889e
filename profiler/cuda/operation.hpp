#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>
#include <vector>

#include "core/format/records.hpp"
#include "profiler/recorder/hash.hpp"

/// Turns the driver's many ways to ask for work into one description.
namespace graphlens::profiler {

class ApiCall;

/// One end of a copy.
struct CopySide {
    uint64_t address = 0;
    char place = 'D';  ///< H, D or A: host, device or array.

    static CopySide host(const void* address) { return {word_of(address), 'H'}; }
    static CopySide device(uint64_t address) { return {address, 'D'}; }
    static CopySide unified(uint64_t address);
};

struct Operation {
    CUgraphNodeType kind = CU_GRAPH_NODE_TYPE_EMPTY;
    uint32_t kernel = 0;
    format::Extent grid;
    format::Extent block;
    uint32_t shared_bytes = 0;
    std::vector<uint8_t> arguments;
    CopySide source;
    CopySide destination;
    uint64_t bytes = 0;
    std::string detail;

    flatbuffers::Offset<format::Operation> write(format::Builder& builder) const;
};

/// Reads the arguments only if the call succeeded: they may be why it failed.
Operation describe_kernel(ApiCall& call, CUfunction function, format::Extent grid, format::Extent block,
                          uint32_t shared_bytes, void** parameters, void** extra);

/// For each struct that spells a launch as CUDA_KERNEL_NODE_PARAMS does.
template <class Shape>
Operation describe_launch(ApiCall& call, const Shape& shape, CUfunction function, void** parameters,
                          void** extra) {
    return describe_kernel(call, function, {shape.gridDimX, shape.gridDimY, shape.gridDimZ},
                           {shape.blockDimX, shape.blockDimY, shape.blockDimZ}, shape.sharedMemBytes,
                           parameters, extra);
}

template <class Parameters>
Operation describe_kernel_node(ApiCall& call, const Parameters& node) {
    CUfunction function = node.func;
    if constexpr (requires { node.kern; }) {
        if (function == nullptr) function = reinterpret_cast<CUfunction>(node.kern);
    }
    return describe_launch(call, node, function, node.kernelParams, node.extra);
}

Operation describe_copy(CopySide source, CopySide destination, uint64_t bytes);
CopySide copy_side(CUmemorytype type, const void* host, CUdeviceptr device, uint64_t offset);

/// For CUDA_MEMCPY2D, CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER.
template <class Copy>
Operation describe_copy(const Copy& copy) {
    uint64_t source_row = copy.srcY;
    uint64_t destination_row = copy.dstY;
    uint64_t bytes = copy.WidthInBytes * copy.Height;
    if constexpr (requires { copy.Depth; }) {
        source_row += copy.srcZ * copy.srcHeight;
        destination_row += copy.dstZ * copy.dstHeight;
        bytes *= copy.Depth;
    }
    return describe_copy(copy_side(copy.srcMemoryType, copy.srcHost, copy.srcDevice,
                                   source_row * copy.srcPitch + copy.srcXInBytes),
                         copy_side(copy.dstMemoryType, copy.dstHost, copy.dstDevice,
                                   destination_row * copy.dstPitch + copy.dstXInBytes),
                         bytes);
}

/// An operation with one address, or with an event in its place.
inline Operation describe_target(CUgraphNodeType kind, uint64_t address, uint64_t bytes = 0) {
    return {.kind = kind, .destination = CopySide::device(address), .bytes = bytes};
}

template <class Parameters>
Operation describe_set_node(const Parameters& node) {
    return describe_target(CU_GRAPH_NODE_TYPE_MEMSET, node.dst, node.width * node.height * node.elementSize);
}

Operation describe_node(ApiCall& call, const CUgraphNodeParams& node);

/// Asks the driver.
Operation describe_node(ApiCall& call, CUgraphNode node);

}  // namespace graphlens::profiler
