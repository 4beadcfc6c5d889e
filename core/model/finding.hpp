#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/graph.hpp"

namespace graphlens::core {

enum class Severity : uint8_t { note, warning, error };

inline std::string_view severity_name(Severity severity) {
    return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

/// One place in the program that bears on a finding.
struct Evidence {
    std::string role;   ///< One word for programs: "offender", "free", "allocation", "capture", "launch".
    std::string label;  ///< For people: "4 KiB at 0x7f29dbfa3c00 freed here".
    Call call;
};

struct Finding {
    std::string id;
    Severity severity = Severity::error;
    std::string message;
    std::string fix;
    /// Never empty. The first is the line at fault, and gives the finding its time and NVTX range.
    std::vector<Evidence> evidence;
    GraphId graph;
    std::vector<NodeId> nodes;
    std::vector<BufferId> buffers;
    std::vector<ProcessId> processes;  ///< All in which it was found, in their order.
};

}  // namespace graphlens::core
