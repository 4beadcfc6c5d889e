// A block goes back to the program's own arena, which CUDA never hears of. The arena announces its blocks
// through NVTX's memory extension.
#include <nvtx3/nvToolsExtMem.h>

#include "common.hpp"

class Arena {
public:
    Arena() {
        CHECK(cudaMalloc(&base_, kSlots * kBytes));
        const nvtxMemVirtualRangeDesc_t range = {kSlots * kBytes, base_};
        nvtxMemHeapDesc_t heap = {NVTX_EXT_COMPATID_MEM, sizeof(heap)};
        heap.usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR;
        heap.type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
        heap.typeSpecificDescSize = sizeof(range);
        heap.typeSpecificDesc = &range;
        heap_ = nvtxMemHeapRegister(domain_, &heap);
    }

    float* allocate() {
        int slot = 0;
        while (used_[slot]) ++slot;
        used_[slot] = true;
        float* block = base_ + slot * kCount;
        const nvtxMemVirtualRangeDesc_t range = {kBytes, block};
        nvtxMemRegionsRegisterBatch_t batch = {NVTX_EXT_COMPATID_MEM, sizeof(batch)};
        batch.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
        batch.heap = heap_;
        batch.regionCount = 1;
        batch.regionDescElementSize = sizeof(range);
        batch.regionDescElements = &range;
        nvtxMemRegionsRegister(domain_, &batch);
        return block;
    }

    void release(float* block) {
        const nvtxMemRegionRef_t region = {block};
        nvtxMemRegionsUnregisterBatch_t batch = {NVTX_EXT_COMPATID_MEM, sizeof(batch)};
        batch.refType = NVTX_MEM_REGION_REF_TYPE_POINTER;
        batch.refCount = 1;
        batch.refElementSize = sizeof(region);
        batch.refElements = &region;
        // expect: error[freed-address]
        nvtxMemRegionsUnregister(domain_, &batch);
        used_[(block - base_) / kCount] = false;
    }

private:
    static constexpr int kSlots = 8;
    nvtxDomainHandle_t domain_ = nvtxDomainCreateA("arena");
    nvtxMemHeapHandle_t heap_ = nullptr;
    float* base_ = nullptr;
    bool used_[kSlots] = {};
};

int main() {
    const cudaStream_t stream = create_stream();
    float* data = device_floats(kCount, 1);
    Arena arena;
    float* scratch = arena.allocate();

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    transform<<<kBlocks, kThreads, 0, stream>>>(scratch, data, kCount, 1);
    accumulate<<<kBlocks, kThreads, 0, stream>>>(data, scratch, kCount);
    const cudaGraphExec_t exec = finish_capture(stream);
    arena.release(scratch);

    float* counters = arena.allocate();
    CHECK(cudaMemsetAsync(counters, 0, kBytes, stream));
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(counters);
}
