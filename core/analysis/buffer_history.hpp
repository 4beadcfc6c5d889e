#pragma once

#include <unordered_map>
#include <vector>

#include "core/checks/support/stale_uses.hpp"

namespace graphlens::core {

/// Something that happened to a buffer. Its role is "allocation", "capture", "patch", "launch", "free",
/// "reuse" or "stale-use".
struct BufferEvent {
    Evidence evidence;
    NodeId node;      ///< Captures, patches and stale uses.
    LaunchId launch;  ///< Launches and stale uses: the first of `launches`.
    size_t launches = 0;
    BufferId successor;  ///< Reuse: the next buffer at its address.
};

/// Indexes a trace once, and then tells the history of any buffer. The trace must outlive it.
class BufferHistories {
public:
    explicit BufferHistories(const Trace& trace);

    /// In the order of their calls. The launches of one executable graph make one event.
    std::vector<BufferEvent> of(BufferId id) const;

    /// The buffers whose address a graph holds, in the order of their allocations.
    const std::vector<BufferId>& in_graphs() const { return in_graphs_; }

private:
    struct Holder {
        Binding binding;
        const Use* use = nullptr;
        const Executable* executable = nullptr;  ///< None for what the graph itself holds.
    };

    void add_launches(BufferId id, std::vector<BufferEvent>& events) const;
    void add_end(BufferId id, std::vector<BufferEvent>& events) const;

    const Trace& trace_;
    std::unordered_map<BufferId, std::vector<Holder>> holders_;
    std::unordered_map<BufferId, std::vector<checks::StaleUse>> stale_;
    std::unordered_map<BufferId, BufferId> successors_;
    std::vector<BufferId> in_graphs_;
};

}  // namespace graphlens::core
