#pragma once

#include "runtime/gpu/program.hpp"

namespace graphlens::runtime {

/// A stage in one execution context: its program, and a graph for each segment that has been captured.
class LoadedStage {
public:
    LoadedStage(std::shared_ptr<const Stage> stage, Workshop& workshop);
    LoadedStage(const LoadedStage&) = delete;
    LoadedStage& operator=(const LoadedStage&) = delete;
    ~LoadedStage();

    const std::shared_ptr<const Stage>& stage() const { return stage_; }
    const Program& program() const { return *program_; }

    /// With the addresses that the program has bound. Captures on first use.
    void run(cudaStream_t stream);
    /// Adds the steps to a capture that the caller began. Throws InputError if the plan does not allow it.
    void join_capture(cudaStream_t stream) const;

private:
    struct Piece {
        Segment segment;
        std::string label;
        OwnedGraph graph;  ///< Kept for its nodes, which name what to patch.
        OwnedExecutable executable;
        int failures = 0;
    };

    void replace_piece(size_t position, size_t count, const std::vector<Segment>& segments);
    void capture_all();
    /// On failure, puts smaller pieces in its place.
    void capture(size_t position);
    void launch_all(cudaStream_t stream);
    void verify(cudaStream_t stream);

    std::shared_ptr<const Stage> stage_;
    Workshop& workshop_;
    std::unique_ptr<Program> program_;
    std::vector<Piece> pieces_;
    bool is_captured_ = false;
};

}  // namespace graphlens::runtime
