// Driver API only. The kernel's arguments travel in one packed buffer, and one of them is freed.
#include <cuda.h>

#include "common.hpp"

namespace {

constexpr const char* kPtx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry copy_first(.param .u64 destination, .param .u64 source) {
    .reg .u64 %to, %from;
    .reg .u32 %value;
    ld.param.u64 %to, [destination];
    ld.param.u64 %from, [source];
    ld.u32 %value, [%from];
    st.u32 [%to], %value;
    ret;
})";

}  // namespace

int main() {
    CUdevice device = 0;
    CUcontext context = nullptr;
    CUmodule module = nullptr;
    CUfunction copy_first = nullptr;
    CUstream stream = nullptr;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuCtxCreate(&context, nullptr, 0, device));
    CHECK(cuModuleLoadData(&module, kPtx));
    CHECK(cuModuleGetFunction(&copy_first, module, "copy_first"));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));

    struct {
        CUdeviceptr destination;
        CUdeviceptr source;
    } arguments = {};
    CHECK(cuMemAlloc(&arguments.destination, kBytes));
    CHECK(cuMemAlloc(&arguments.source, kBytes));
    CHECK(cuMemsetD32Async(arguments.source, 7, kCount, stream));
    CHECK(cuStreamSynchronize(stream));
    size_t size = sizeof(arguments);
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};

    CUgraph graph = nullptr;
    CUgraphExec exec = nullptr;
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(cuLaunchKernel(copy_first, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
    CHECK(cuStreamEndCapture(stream, &graph));
    CHECK(cuGraphInstantiate(&exec, graph, 0));
    // expect: error[freed-address]
    CHECK(cuMemFree(arguments.source));

    CHECK(cuGraphLaunch(exec, stream));
    CHECK(cuStreamSynchronize(stream));
    CHECK(cuCtxDestroy(context));
}
