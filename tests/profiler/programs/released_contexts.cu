// Gives up the primary context after each launch, so that the driver can hand one kernel's handle to the
// next.
#include <cuda.h>

#include "common.hpp"

constexpr const char* kWide = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry wide(.param .u64 first, .param .u64 second) { ret; })";

constexpr const char* kBare = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry bare() { ret; })";

int main() {
    CHECK(cuInit(0));
    unsigned long long value = 0;
    void* parameters[] = {&value, &value};
    for (const bool wide : {true, false, true, false}) {
        CUcontext context = nullptr;
        CUmodule module = nullptr;
        CUfunction kernel = nullptr;
        CHECK(cuDevicePrimaryCtxRetain(&context, 0));
        CHECK(cuCtxSetCurrent(context));
        CHECK(cuModuleLoadData(&module, wide ? kWide : kBare));
        CHECK(cuModuleGetFunction(&kernel, module, wide ? "wide" : "bare"));
        CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, wide ? parameters : nullptr, nullptr));
        CHECK(cuCtxSynchronize());
        CHECK(cuDevicePrimaryCtxRelease(0));
    }
}
