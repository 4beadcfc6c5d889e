#pragma once

#include <unordered_map>
#include <vector>

#include "core/format/records.hpp"
#include "core/model/trace.hpp"
#include "core/replay/graphs.hpp"

namespace graphlens::core::replay {

/// One process's executable graphs: what each of their nodes does over time, and their launches.
class Executables {
public:
    Executables(Trace& trace, Graphs& graphs) : trace_(trace), graphs_(graphs) {}

    void instantiate(const Call& call, const format::Instantiated& made);
    void update(const Call& call, const format::Updated& updated);
    void patch(const Call& call, const format::NodePatched& patched, OperationId operation);
    void patch(const Call& call, const format::ChildPatched& patched);
    void enable(const Call& call, const format::NodeEnabled& enabled);
    void destroy(const Call& call, uint64_t handle);

    /// Returns none for a handle that is no executable graph.
    LaunchId begin_launch(const Call& call, uint64_t handle, StreamId stream);

    /// A launch that put nothing on the GPU loses its executable, and is removed when loading ends.
    void end_launch(const Call& call, bool submitted);

private:
    struct Slot {
        NodeId node;
        OperationId operation;
        size_t binding = 0;
        bool enabled = true;
    };
    struct Live {
        ExecutableId id;
        GraphId graph;
        std::vector<Slot> slots;                         ///< In the order of all_nodes.
        std::unordered_map<uint64_t, size_t> positions;  ///< By the handles of the instantiated graph.
    };

    Live* find(uint64_t handle);
    static Slot* find_slot(Live* live, uint64_t node);
    void rebind(const Live& live, Slot& slot, const Call& call, const Call& patch);

    Trace& trace_;
    Graphs& graphs_;
    std::unordered_map<uint64_t, Live> live_;
    std::unordered_map<ThreadId, LaunchId> launching_;
};

}  // namespace graphlens::core::replay
