#pragma once

#include <vector>

#include "core/replay/captures.hpp"
#include "core/replay/code.hpp"
#include "core/replay/executables.hpp"
#include "core/replay/graphs.hpp"
#include "core/replay/memory.hpp"
#include "core/replay/operations.hpp"
#include "core/replay/ranges.hpp"
#include "core/replay/timings.hpp"

namespace graphlens::core::replay {

/// Sends each record of one process to the part that understands it.
class ProcessReplay {
public:
    /// `origin` is the records' clock at Time 0.
    ProcessReplay(Trace& trace, Time origin);
    ProcessReplay(const ProcessReplay&) = delete;
    ProcessReplay& operator=(const ProcessReplay&) = delete;

    /// Throws Nonsense, after which the trace is still consistent.
    void apply(const format::Record& record, Order order);

    void finish();

private:
    bool define(const format::Record& record);
    bool apply_to_graphs(const format::Record& record, const Call& call);
    bool apply_to_executables(const format::Record& record, const Call& call);
    void apply_call(const format::Record& record, const Call& call);
    void describe_node(const format::NodeDescribed& node, const Call& call);
    void add_failure(const format::CallFailed& failed, const Call& call);
    void add_crash(const format::Crashed& crash, Call call);
    void add_earlier_finding(const format::FindingKept& kept);
    StreamId named_stream(uint32_t id) const;

    Trace& trace_;
    Time origin_;
    ProcessId process_;
    std::vector<StreamId> streams_;
    Code code_{trace_, process_};
    Ranges ranges_{trace_};
    Memory memory_{trace_, process_};
    Operations operations_{trace_, memory_};
    Captures captures_{trace_};
    Graphs graphs_{trace_};
    Executables executables_{trace_, graphs_};
    Timings timings_{trace_, graphs_};
};

}  // namespace graphlens::core::replay
