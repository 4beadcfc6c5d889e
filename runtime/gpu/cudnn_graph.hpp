#pragma once

#include "runtime/engines/notes.hpp"
#include "runtime/gpu/libraries.hpp"

namespace graphlens::runtime {

/// One convolution, with its epilogue, as an operation graph of cuDNN. Only its source file includes cuDNN's
/// frontend, which is slow to compile.
class CudnnGraph {
public:
    struct Engine {
        EngineTag tag;
        EngineNotes notes;
        std::shared_ptr<void> configuration;  ///< As the heuristics gave it. Empty: it is built from the tag.
    };
    /// cuDNN cannot do this; the message says why.
    struct Unsupported : std::runtime_error {
        using std::runtime_error::runtime_error;
    };

    static std::shared_ptr<void> make_handle();
    static uint64_t library_version();

    CudnnGraph(void* handle, const Convolution& convolution, const LibraryRequest& request);

    /// "ConvFwd", or "ConvFwd_ADD_RELU_FWD".
    const std::string& operation() const;
    /// Everything about the graph that bears on the choice of an engine.
    const std::string& signature() const;
    /// The heuristic's engines, best first, then the fallback list.
    std::vector<Engine> engines() const;
    LibraryLaunch build(const Engine& engine) const;

private:
    class Description;
    std::shared_ptr<Description> description_;
};

}  // namespace graphlens::runtime
