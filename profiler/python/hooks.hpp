#pragma once

#include <cstdint>

/// What the recorder can learn only by asking the interpreter. It is written against the C API, so that
/// debuggers, coverage tools and torch.compile see no Python code of ours.
namespace graphlens::profiler::python {

/// Does nothing in a process without Python.
void attach();

enum class Task : uint8_t {
    install_hooks = 1,  ///< Into the garbage collector, and into CuPy's pool once it is imported.
    name_modules = 2,   ///< The nn.Modules that the main thread is running.
    list_pools = 4,     ///< Which of PyTorch's segments belong to private pools.
};

/// Has the main thread do it when it next runs Python code. Needs no GIL.
void request(Task task);

}  // namespace graphlens::profiler::python
