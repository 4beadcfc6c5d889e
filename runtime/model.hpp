#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <stdexcept>

#include "runtime/options.hpp"

namespace graphlens::runtime {

/// Where an output goes: host or device memory, with room for at least the output's bytes.
struct OutputBuffer {
    void* data = nullptr;
    size_t capacity = 0;
};

/// Under Options::verify, a replay gave another result than the eager run. It names the first operator.
class VerifyError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Which cuDNN engine runs a convolution, and why those ahead of it do not.
struct EngineChoice {
    std::string operators;
    std::string engine;  ///< Empty when none fits, so that a generated kernel runs.
    std::vector<std::string> rejections;
    bool uses_tensor_cores = false;
    bool is_fallback = false;  ///< It comes from the fallback list, not from the heuristics.
    bool from_cache = false;

    std::string text() const;
};

/// What a model has done since it was loaded.
struct Statistics {
    uint64_t contexts = 0;
    uint64_t plans = 0;
    uint64_t compiled_kernels = 0;  ///< Without those found on disk.
    uint64_t weight_uploads = 0;
    uint64_t captures = 0;
    uint64_t graph_launches = 0;
    uint64_t host_waits = 0;              ///< Results read back in the middle of a run.
    std::vector<std::string> isolations;  ///< Why steps that were expected to be captured run eagerly.
    std::vector<EngineChoice> engines;    ///< The latest for each convolution.
};

/// An ONNX model on the GPU that is current when it is constructed. Any number of threads may run it at once.
/// Bad input throws InputError; a missing GPU, or one that fails, MachineError.
class Model {
public:
    explicit Model(const std::filesystem::path& onnx_file, Options options = {});
    explicit Model(ModelDefinition definition, Options options = {});
    Model(Model&&) noexcept;
    Model& operator=(Model&&) noexcept;
    ~Model();

    const std::vector<Port>& inputs() const;
    const std::vector<std::string>& output_names() const;

    /// Runs on a stream of its own, and waits for the outputs.
    std::vector<Tensor> run(const std::vector<TensorView>& inputs) const;

    /// Runs on `stream`, and returns the outputs' types. It does not wait if every buffer is on the device
    /// and the plan is free of host work. If `stream` is capturing, the work joins that capture.
    std::vector<TensorType> run(const std::vector<TensorView>& inputs,
                                const std::vector<OutputBuffer>& outputs, Stream stream) const;

    Statistics statistics() const;

private:
    class Pool;
    std::unique_ptr<Pool> pool_;
};

}  // namespace graphlens::runtime
