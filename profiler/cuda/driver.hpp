#pragma once

#include <cuda.h>

#include <cstdint>

namespace graphlens::profiler {

/// The driver functions that the recorder calls. All but cuCtxSynchronize are legal during a capture.
#define GRAPHLENS_DRIVER_FUNCTIONS(X) \
    X(cuCtxGetCurrent)                \
    X(cuCtxGetDevice)                 \
    X(cuCtxSynchronize)               \
    X(cuDeviceGetName)                \
    X(cuDevicePrimaryCtxGetState)     \
    X(cuFuncGetName)                  \
    X(cuFuncGetParamInfo)             \
    X(cuGetErrorName)                 \
    X(cuGraphChildGraphNodeGetGraph)  \
    X(cuGraphEventRecordNodeGetEvent) \
    X(cuGraphEventWaitNodeGetEvent)   \
    X(cuGraphGetEdges)                \
    X(cuGraphGetNodes)                \
    X(cuGraphKernelNodeGetParams)     \
    X(cuGraphMemAllocNodeGetParams)   \
    X(cuGraphMemFreeNodeGetParams)    \
    X(cuGraphMemcpyNodeGetParams)     \
    X(cuGraphMemsetNodeGetParams)     \
    X(cuGraphNodeGetDependencies)     \
    X(cuGraphNodeGetType)             \
    X(cuKernelGetName)                \
    X(cuKernelGetParamInfo)           \
    X(cuLogsRegisterCallback)         \
    X(cuPointerGetAttributes)         \
    X(cuStreamGetCaptureInfo)         \
    X(cuStreamIsCapturing)

#define GRAPHLENS_DECLARE_FUNCTION(name) \
    decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)

// cuda.h turns each name into that of its latest version, here as everywhere.
#define GRAPHLENS_QUOTE(name) #name
#define GRAPHLENS_LOAD_FUNCTION(name) load(table.name, GRAPHLENS_QUOTE(name));

/// Found at run time, so that the recorder needs no library that the program has not loaded.
struct Driver {
    GRAPHLENS_DRIVER_FUNCTIONS(GRAPHLENS_DECLARE_FUNCTION)
};
extern Driver driver;

/// Looks functions up in one library, and remembers one that it lacks.
class FunctionLoader {
public:
    explicit FunctionLoader(void* library) : library_(library) {}

    template <class Function>
    void operator()(Function*& function, const char* name) {
        function = reinterpret_cast<Function*>(find(name));
    }
    const char* missing() const { return missing_; }

private:
    void* find(const char* name);

    void* library_;
    const char* missing_ = nullptr;
};

/// Fills `driver`. Returns the name of a function that is missing, or null.
const char* load_driver();

enum class Residence : uint8_t { device, pinned, pageable };
Residence residence_of(uint64_t address);

}  // namespace graphlens::profiler
