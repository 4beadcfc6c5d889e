#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/model/code.hpp"

/// Graphs and the operations in them.
namespace graphlens::core {

struct Buffer;
struct Capture;
struct Graph;
struct Kernel;
struct Node;
struct Operation;
struct Segment;
struct Stream;
using BufferId = Id<Buffer>;
using CaptureId = Id<Capture>;
using GraphId = Id<Graph>;
using KernelId = Id<Kernel>;
using NodeId = Id<Node>;
using OperationId = Id<Operation>;
using SegmentId = Id<Segment>;
using StreamId = Id<Stream>;

/// The values up to `conditional` are those of CUgraphNodeType.
enum class NodeKind : uint8_t {
    kernel,
    copy,
    set,
    host,
    child_graph,
    empty,
    event_wait,
    event_record,
    semaphore_signal,
    semaphore_wait,
    allocate,
    free,
    batch_memory,
    conditional,
    planned,  ///< An operator of a plan, which has not run.
    unknown,
};

/// What the kernel's mangled name, or the program's debug information, says of a parameter.
/// The values are those of format::ParameterType.
enum class ParameterType : uint8_t { unknown, pointer, const_pointer, integer, floating, aggregate };

struct Parameter {
    uint32_t offset = 0;
    uint32_t size = 0;
    ParameterType type = ParameterType::unknown;
    std::string name;
    bool is_unsigned = false;
};

struct Kernel {
    std::string symbol;      ///< As the driver names it.
    std::string name;        ///< Demangled.
    std::string short_name;  ///< Without template arguments and parameters.
    std::vector<Parameter> parameters;
    /// The parameters with structs taken apart, if debug information describes them. The rest is padding.
    std::vector<Parameter> fields;
};

/// An address that an operation holds, and the buffer that was there when the operation was made.
struct Use {
    enum class Role : uint8_t {
        argument,  ///< A whole parameter, or a pointer field of a struct whose layout is known.
        guessed,   ///< A word of a struct whose layout is unknown.
        source,
        destination,
        table_entry,
    };
    BufferId buffer;
    uint64_t address = 0;
    Role role = Role::argument;
    uint32_t position = 0;  ///< The byte offset in the kernel's arguments, or in the host table.

    bool operator==(const Use&) const = default;
};

/// What a node, or a call outside any graph, does on the GPU.
struct Operation {
    NodeKind kind = NodeKind::unknown;
    KernelId kernel;
    std::array<uint32_t, 3> grid{};
    std::array<uint32_t, 3> block{};
    uint32_t shared_bytes = 0;
    std::string arguments;     ///< Raw bytes, laid out as Kernel::parameters says.
    uint64_t source = 0;       ///< Copies.
    uint64_t destination = 0;  ///< Copies, sets, allocations and frees. For event nodes, the event.
    uint64_t bytes = 0;
    std::string detail;  ///< A copy's direction ("HtoD"), or a conditional's type ("WHILE").
    std::vector<Use> uses;

    bool operator==(const Operation&) const = default;
};

struct Node {
    GraphId graph;
    uint32_t index = 0;  ///< Its position in Graph::nodes.
    OperationId operation;
    Call origin;                  ///< The call that captured or added it.
    StreamId stream;              ///< The stream that it was captured on.
    std::vector<GraphId> bodies;  ///< A child graph, or a conditional's bodies.
};

struct Edge {
    NodeId from;
    NodeId to;
    bool programmatic = false;
};

/// A graph as it stood when it was instantiated, or last seen. Changing it afterwards makes another Graph.
struct Graph {
    uint32_t number = 0;  ///< As people see it: "graph 1". Bodies have 0.
    std::vector<NodeId> nodes;
    std::vector<Edge> edges;
    NodeId owner;  ///< The node whose body this is.
    CaptureId capture;
    Call origin;              ///< The call that began its capture or created it.
    bool unfinished = false;  ///< Its capture failed or never ended: these are the nodes up to that point.
    uint64_t launches = 0;
};

/// One operator or kernel of an eager segment, in the order in which they run.
struct EagerStep {
    std::string name;
    ScopeId scope;
};

/// A stretch of a program's work: one graph, or the eager work between graphs.
struct Segment {
    enum class Kind : uint8_t { graph, eager };
    Kind kind = Kind::graph;
    std::string name;
    std::string reason;           ///< Why it is eager, or where the program crosses into it.
    std::vector<GraphId> graphs;  ///< Several when it was captured more than once, as for several shapes.
    std::vector<EagerStep> steps;
    uint64_t runs = 0;
};

}  // namespace graphlens::core
