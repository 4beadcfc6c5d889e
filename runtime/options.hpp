#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "runtime/custom_operator.hpp"

namespace graphlens::runtime {

/// What float32 convolutions and matrix products compute in. Other operators keep the model's types.
enum class Precision : uint8_t { model, tf32, fp16, bf16 };

/// Which cuDNN engines may run a convolution, and how one is chosen among them.
struct EnginePolicy {
    bool autotune = false;  ///< Time the candidates and take the least median, not the first that works.
    bool allow_nondeterministic = false;
    bool allow_reduced_precision_reduction = false;
    bool allow_down_converted_inputs = false;
    bool allow_tensor_cores = true;  ///< Float32 uses them only under Precision::tf32.
    uint64_t workspace_limit = uint64_t{256} << 20U;
    /// By node name, or "*" for every convolution: an engine and its knobs, such as "eng4_k2=1_k6=0".
    std::map<std::string, std::string> pinned;
    std::filesystem::path errata;  ///< In the JSON format of cuDNN's frontend.
};

struct Options {
    Precision precision = Precision::model;
    bool eager = false;   ///< Run the same plan without graphs.
    bool verify = false;  ///< Run each stage both ways, and throw VerifyError where they differ.
    bool fuse = true;
    /// Small convolutions and products, and attention, run as kernels of our own. Otherwise all go to the
    /// libraries.
    bool own_kernels = true;
    /// Independent kernels run side by side, and a kernel starts and fetches its weights while the one before
    /// it still runs. Traces show them overlapping.
    bool overlap_kernels = true;

    int64_t expected_runs = 1000;  ///< A graph is built only if this many launches repay it.
    size_t max_graph_steps = 0;    ///< Cuts graphs after this many steps. 0: never.
    size_t cached_stages = 64;     ///< How many plans, and graphs in each context, are kept for reuse.

    EnginePolicy engines;
    /// For compiled kernels and engine choices. Unset: the user's cache folder. Empty: no cache on disk.
    std::optional<std::filesystem::path> cache_folder;

    /// By Node::type. They take precedence over the runtime's own operators.
    std::map<std::string, GpuOperator> gpu_operators;
    std::map<std::string, HostOperator> host_operators;
};

}  // namespace graphlens::runtime
