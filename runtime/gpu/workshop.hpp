#pragma once

#include "runtime/gpu/libraries.hpp"

namespace graphlens::runtime {

/// The streams and library handles of one execution context, each made when it is first needed.
class Workshop {
public:
    explicit Workshop(SharedState& state) : shared(state) {}

    /// Stream 0 is for set-up and capture; the one at each greater depth captures bodies nested that deep.
    cudaStream_t stream(size_t depth = 0) {
        while (streams_.size() <= depth) streams_.push_back(make_stream());
        return streams_[depth].get();
    }
    MatrixLibrary& matrices() { return matrices_ ? *matrices_ : matrices_.emplace(shared, stream()); }
    ConvolutionLibrary& convolutions() {
        return convolutions_ ? *convolutions_ : convolutions_.emplace(shared, stream());
    }

    SharedState& shared;

private:
    std::vector<OwnedStream> streams_;
    std::optional<MatrixLibrary> matrices_;
    std::optional<ConvolutionLibrary> convolutions_;
};

}  // namespace graphlens::runtime
