// Launches one kernel before and after another module comes and goes.
#include <cuda.h>

#include "common.hpp"

int main() {
    scale<<<1, 1>>>(nullptr, 0, 1);
    CUmodule module = nullptr;
    CHECK(cuModuleLoadData(&module, ".version 8.0\n.target sm_75\n.address_size 64\n.entry bare() { ret; }"));
    CHECK(cuModuleUnload(module));
    scale<<<1, 1>>>(nullptr, 0, 1);
    CHECK(cudaDeviceSynchronize());
}
