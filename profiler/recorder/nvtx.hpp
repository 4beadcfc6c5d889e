#pragma once

/// The recorder as an NVTX tool. Each library in a program has its own copy of NVTX, and calls these once.
namespace graphlens::profiler {

/// Takes the ranges. `get_export_table` is an NvtxGetExportTableFunc_t.
bool attach_nvtx_ranges(const void* (*get_export_table)(unsigned));

/// Takes the blocks that allocators announce. `module` is an nvtxExtModuleInfo_t.
bool attach_nvtx_memory(void* module);

/// Likewise for the functions that take a payload, with which NCCL ends ranges that it began without one.
bool attach_nvtx_payloads(void* module);

}  // namespace graphlens::profiler
