// Correct: two tenants have a context, a buffer and a graph each. One leaves and frees its buffer. Its graph
// is never launched again, while the other's goes on.
#include <cuda.h>

#include "common.hpp"

namespace {

struct Tenant {
    CUcontext context = nullptr;
    CUstream stream = nullptr;
    CUdeviceptr buffer = 0;
    CUgraphExec exec = nullptr;
};

Tenant admit(CUdevice device, unsigned id) {
    Tenant tenant;
    CUgraph graph = nullptr;
    CHECK(cuCtxCreate(&tenant.context, nullptr, 0, device));
    CHECK(cuStreamCreate(&tenant.stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuMemAlloc(&tenant.buffer, kBytes));
    CHECK(cuStreamBeginCapture(tenant.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(cuMemsetD32Async(tenant.buffer, id, kCount, tenant.stream));
    CHECK(cuStreamEndCapture(tenant.stream, &graph));
    CHECK(cuGraphInstantiate(&tenant.exec, graph, 0));
    return tenant;
}

void serve(const Tenant& tenant) {
    unsigned result = 0;
    CHECK(cuCtxSetCurrent(tenant.context));
    CHECK(cuGraphLaunch(tenant.exec, tenant.stream));
    CHECK(cuStreamSynchronize(tenant.stream));
    CHECK(cuMemcpyDtoH(&result, tenant.buffer, sizeof(result)));
    std::printf("digest %u\n", result);
}

}  // namespace

int main() {
    CUdevice device = 0;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    const Tenant staying = admit(device, 1);
    const Tenant leaving = admit(device, 2);
    serve(staying);
    serve(leaving);
    CHECK(cuMemFree(leaving.buffer));
    serve(staying);
    CHECK(cuCtxDestroy(leaving.context));
    serve(staying);
}
