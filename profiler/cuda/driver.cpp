#include "profiler/cuda/driver.hpp"

#include <dlfcn.h>

namespace graphlens::profiler {

Driver driver;

void* FunctionLoader::find(const char* name) {
    void* function = library_ != nullptr ? dlsym(library_, name) : nullptr;
    if (function == nullptr) missing_ = name;
    return function;
}

const char* load_driver() {
    FunctionLoader load(dlopen("libcuda.so.1", RTLD_LAZY));
    Driver& table = driver;
    GRAPHLENS_DRIVER_FUNCTIONS(GRAPHLENS_LOAD_FUNCTION)
    return load.missing();
}

Residence residence_of(uint64_t address) {
    // Unlike cuPointerGetAttribute, this does not fail on memory that CUDA does not know.
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void* result = &type;
    driver.cuPointerGetAttributes(1, &attribute, &result, address);
    return type == 0                    ? Residence::pageable
           : type == CU_MEMORYTYPE_HOST ? Residence::pinned
                                        : Residence::device;
}

}  // namespace graphlens::profiler
