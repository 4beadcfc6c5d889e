#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExtMem.h>

#include <cstring>

#include "profiler/recorder/hash.hpp"
#include "profiler/recorder/nvtx.hpp"
#include "profiler/recorder/recorder.hpp"

namespace graphlens::profiler {
namespace {

constexpr auto kKind = format::MemoryKind::announced_block;

// A heap's handle is a copy of its range. A region's handle is its address, so both kinds of reference agree.
using Range = nvtxMemVirtualRangeDesc_t;

template <class Element>
Element element_at(const void* elements, size_t stride, size_t position) {
    Element element{};
    std::memcpy(&element, static_cast<const char*>(elements) + position * stride, sizeof(element));
    return element;
}

nvtxMemHeapHandle_t register_heap(nvtxDomainHandle_t /*domain*/, const nvtxMemHeapDesc_t* heap) {
    const bool followed =
        heap != nullptr && heap->type == NVTX_MEM_TYPE_VIRTUAL_ADDRESS && heap->typeSpecificDesc != nullptr;
    Range* range =
        followed ? new (std::nothrow) Range(*static_cast<const Range*>(heap->typeSpecificDesc)) : nullptr;
    return reinterpret_cast<nvtxMemHeapHandle_t>(range);
}

const Range* range_of(nvtxMemHeapHandle_t heap) {
    return word_of(heap) == UINTPTR_MAX ? nullptr : reinterpret_cast<const Range*>(heap);
}

void reset_heap(nvtxDomainHandle_t /*domain*/, nvtxMemHeapHandle_t heap) {
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        if (const Range* range = range_of(heap))
            thread.emit_freed(thread.call_here(), kKind, word_of(range->ptr), range->size);
    });
}

void unregister_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t heap) {
    reset_heap(domain, heap);
    delete range_of(heap);
}

void register_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsRegisterBatch_t* batch) {
    if (batch == nullptr || batch->regionType != NVTX_MEM_TYPE_VIRTUAL_ADDRESS) return;
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        const format::Call call = thread.call_here();
        for (size_t i = 0; i < batch->regionCount; ++i) {
            const auto region = element_at<Range>(batch->regionDescElements, batch->regionDescElementSize, i);
            thread.emit_allocated(call, kKind, word_of(region.ptr), region.size);
            if (batch->regionHandleElementsOut == nullptr) continue;
            batch->regionHandleElementsOut[i] =
                static_cast<nvtxMemRegionHandle_t>(const_cast<void*>(region.ptr));
        }
    });
}

void unregister_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsUnregisterBatch_t* batch) {
    if (batch == nullptr) return;
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        const format::Call call = thread.call_here();
        for (size_t i = 0; i < batch->refCount; ++i) {
            thread.emit_freed(call, kKind,
                              element_at<uint64_t>(batch->refElements, batch->refElementSize, i));
        }
    });
}

}  // namespace

bool attach_nvtx_memory(void* module) {
    const auto* info = static_cast<const nvtxExtModuleInfo_t*>(module);
    if (info == nullptr || info->moduleId != NVTX_EXT_MODULEID_MEM || info->segmentsCount == 0 ||
        info->segments[0].slotCount <= NVTX3EXT_CBID_nvtxMemRegionsUnregister) {
        return false;
    }
    intptr_t* slots = info->segments[0].functionSlots;
    slots[NVTX3EXT_CBID_nvtxMemHeapRegister] = reinterpret_cast<intptr_t>(register_heap);
    slots[NVTX3EXT_CBID_nvtxMemHeapUnregister] = reinterpret_cast<intptr_t>(unregister_heap);
    slots[NVTX3EXT_CBID_nvtxMemHeapReset] = reinterpret_cast<intptr_t>(reset_heap);
    slots[NVTX3EXT_CBID_nvtxMemRegionsRegister] = reinterpret_cast<intptr_t>(register_regions);
    slots[NVTX3EXT_CBID_nvtxMemRegionsUnregister] = reinterpret_cast<intptr_t>(unregister_regions);
    return true;
}

}  // namespace graphlens::profiler
