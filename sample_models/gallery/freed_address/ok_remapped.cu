// Correct: a server gives its cache's memory back while idle, and maps new memory at the same address.
#include <cuda.h>

#include "common.hpp"

void map_memory(CUdeviceptr address, size_t size, const CUmemAllocationProp& properties) {
    const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory = 0;
    CHECK(cuMemCreate(&memory, size, &properties, 0));
    CHECK(cuMemMap(address, size, 0, memory, 0));
    CHECK(cuMemSetAccess(address, size, &access, 1));
    CHECK(cuMemRelease(memory));  // The mapping keeps it alive.
}

int main() {
    const cudaStream_t stream = create_stream();
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    size_t size = 0;
    CUdeviceptr address = 0;
    CHECK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CHECK(cuMemAddressReserve(&address, size, 0, 0, 0));
    map_memory(address, size, properties);
    auto* cache = reinterpret_cast<float*>(address);
    float* input = device_floats(kCount, 1);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    transform<<<kBlocks, kThreads, 0, stream>>>(cache, input, kCount, 1);
    const cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(cache);

    CHECK(cuMemUnmap(address, size));
    map_memory(address, size, properties);
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(cache);
}
