// A server unmaps its cache while idle, and forgets to map it again before the next replay.
#include <cuda.h>

#include "common.hpp"

int main() {
    const cudaStream_t stream = create_stream();
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t size = 0;
    CUdeviceptr address = 0;
    CUmemGenericAllocationHandle memory = 0;
    CHECK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CHECK(cuMemAddressReserve(&address, size, 0, 0, 0));
    CHECK(cuMemCreate(&memory, size, &properties, 0));
    CHECK(cuMemMap(address, size, 0, memory, 0));
    CHECK(cuMemSetAccess(address, size, &access, 1));
    auto* cache = reinterpret_cast<float*>(address);
    float* input = device_floats(kCount, 1);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    transform<<<kBlocks, kThreads, 0, stream>>>(cache, input, kCount, 1);
    const cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(cache);

    // expect: error[freed-address]
    CHECK(cuMemUnmap(address, size));
    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaStreamSynchronize(stream));
}
