#include "core/dot/dot_import.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/dot/graphviz.hpp"
#include "core/dot/node_label.hpp"
#include "core/model/graph_queries.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace graphlens::core {
namespace {

constexpr std::string_view kNotADump = "it was not written by cudaGraphDebugDotPrint";

std::string shown(std::string_view name) { return abbreviate(printable(name), 60); }

/// Moves the quoted string at the front of `text` to `out`. Graphviz refuses a run of over 16,384 bytes,
/// which a C++ kernel's name can be, so long runs get line continuations.
void move_string(std::string_view& text, std::string& out) {
    constexpr size_t kLongestRun = 8192;
    out += '"';
    for (size_t at = 1, run = 0; at < text.size(); ++at, ++run) {
        if (run == kLongestRun) {
            out += "\\\n";
            run = 0;
        }
        out += text[at];
        if (text[at] == '"') {
            text.remove_prefix(at + 1);
            return;
        }
        if (text[at] == '\\' && at + 1 < text.size()) out += text[++at];
    }
    throw InputError("it ends in the middle of a string");
}

/// Drops the comment at the front of `text`, if there is one, and leaves its line ends in `out`.
bool drop_comment(std::string_view& text, std::string& out) {
    const bool block = text.starts_with("/*");
    if (!block && !text.starts_with("//") && !text.starts_with('#')) return false;
    const size_t end = block ? text.find("*/", 2) : text.find('\n');
    const std::string_view comment = text.substr(0, end == std::string_view::npos || !block ? end : end + 2);
    out.append(std::count(comment.begin(), comment.end(), '\n'), '\n').push_back(' ');
    text.remove_prefix(comment.size());
    return true;
}

/// The text in the form that Graphviz accepts. A dump is one graph of clusters: whatever is nested deeper,
/// cut short or follows it is refused here, because Graphviz would carry it into the next file that it reads.
std::string for_graphviz(std::string bytes) {
    if (std::ranges::count(bytes, '\0') != 0) throw InputError("it is not UTF-8 text");
    std::erase(bytes, '\r');
    std::string_view text = bytes;
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

    std::string out;
    int depth = 0;
    bool ended = false;
    while (!text.empty()) {
        const char next = text[0];
        if (next == '"') {
            move_string(text, out);
            continue;
        }
        if (drop_comment(text, out)) continue;
        if (next == '<') throw InputError("{}: it has HTML or XML text", kNotADump);
        const bool blank = next == ' ' || next == '\t' || next == '\n';
        if (ended && !blank) {
            throw InputError("text follows the end of the graph, and a file can hold only one dump");
        }
        out += next;
        text.remove_prefix(1);
        if (next == '{' && ++depth > 2) throw InputError("{}: it has nested subgraphs", kNotADump);
        if (next == '}') ended = --depth <= 0;
    }
    if (depth > 0) throw InputError("it ends in the middle of a graph");
    return out;
}

std::string_view attribute(void* object, std::string name) {
    const char* value = agget(object, name.data());
    return value != nullptr ? value : "";
}

/// Fills a trace from a dump's clusters, each of which is one graph.
class Importer {
public:
    Trace import(Agraph_t* dump) && {
        trace_.origin = Trace::Origin::dot_dump;
        std::vector<Agraph_t*> clusters;
        for (Agraph_t* cluster = agfstsubg(dump); cluster != nullptr; cluster = agnxtsubg(cluster)) {
            clusters.push_back(cluster);
        }
        std::sort(clusters.begin(), clusters.end(),
                  [](Agraph_t* a, Agraph_t* b) { return AGSEQ(a) < AGSEQ(b); });
        for (Agraph_t* cluster : clusters) add_graph(attribute(cluster, "label"));
        for (const GraphId graph : trace_.graphs.ids()) add_nodes(clusters[graph.index], graph);
        if (clusters.empty() || nodes_.size() != static_cast<size_t>(agnnodes(dump))) {
            throw InputError("{}: its nodes are not in clusters", kNotADump);
        }
        add_edges(dump);
        for (const GraphId graph : trace_.graphs.ids()) {
            check_nesting(graph);
            if (has_cycle(trace_, graph))
                throw InputError("the edges of {} form a cycle", shown(names_[graph.index]));
            if (trace_.graphs[graph].owner) continue;
            trace_.segments.add({.name = names_[graph.index], .graphs = {graph}});
            trace_.graphs[graph].number = static_cast<uint32_t>(trace_.segments.size());
        }
        return std::move(trace_);
    }

private:
    void add_graph(std::string_view name) {
        if (!name.starts_with("graph_")) throw InputError("{}: a cluster is not named graph_N", kNotADump);
        if (!graphs_.emplace(name, trace_.graphs.add({})).second) {
            throw InputError("{} appears twice", shown(name));
        }
        names_.emplace_back(name);
    }

    void add_nodes(Agraph_t* cluster, GraphId graph) {
        for (Agnode_t* node = agfstnode(cluster); node != nullptr; node = agnxtnode(cluster, node)) {
            try {
                NodeLabel label = parse_node_label(attribute(node, "label"), attribute(node, "shape"));
                if (!nodes_.emplace(node, add_labelled_node(std::move(label), graph)).second) {
                    throw InputError("it is in two graphs");
                }
            } catch (const InputError& error) {
                throw InputError("node {}: {}", shown(agnameof(node)), error.what());
            }
        }
    }

    NodeId add_labelled_node(NodeLabel label, GraphId graph) {
        if (!label.kernel_symbol.empty()) {
            KernelId& kernel = kernels_[label.kernel_symbol];
            if (!kernel) kernel = trace_.kernels.add(make_kernel(label.kernel_symbol));
            label.operation.kernel = kernel;
        }
        const NodeId node =
            add_node(trace_, graph, {.operation = trace_.operations.add(std::move(label.operation))});
        for (const std::string& name : label.bodies) {
            const auto body = graphs_.find(name);
            if (body == graphs_.end()) throw InputError("its body, {}, is not in the file", shown(name));
            NodeId& owner = trace_.graphs[body->second].owner;
            if (owner) throw InputError("its body, {}, belongs to another node", shown(name));
            owner = node;
            trace_.nodes[node].bodies.push_back(body->second);
        }
        return node;
    }

    void add_edges(Agraph_t* dump) {
        for (Agnode_t* node = agfstnode(dump); node != nullptr; node = agnxtnode(dump, node)) {
            const NodeId from = nodes_.at(node);
            const GraphId graph = trace_.nodes[from].graph;
            for (Agedge_t* edge = agfstout(dump, node); edge != nullptr; edge = agnxtout(dump, edge)) {
                const NodeId to = nodes_.at(aghead(edge));
                if (trace_.nodes[to].graph != graph) {
                    throw InputError("an edge from {} leaves its graph", shown(agnameof(node)));
                }
                trace_.graphs[graph].edges.push_back({.from = from, .to = to});
            }
        }
    }

    /// A graph that contains itself fails this too.
    void check_nesting(GraphId graph) const {
        size_t depth = 0;
        for (GraphId at = graph; trace_.graphs[at].owner; at = trace_.nodes[trace_.graphs[at].owner].graph) {
            if (++depth > kMostDotNesting) {
                throw InputError("{} lies within itself, or more than {} graphs deep",
                                 shown(names_[graph.index]), kMostDotNesting);
            }
        }
    }

    Trace trace_;
    std::vector<std::string> names_;
    std::unordered_map<std::string, GraphId> graphs_;
    std::unordered_map<std::string, KernelId> kernels_;
    std::unordered_map<Agnode_t*, NodeId> nodes_;
};

}  // namespace

Trace import_dot(const std::filesystem::path& path) {
    if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > kMostDotBytes) {
        throw InputError("cannot read {}: a DOT dump can be {} at most", path.string(),
                         format_bytes(kMostDotBytes));
    }
    std::string bytes = read_file(path);
    try {
        const GraphvizGraph dump(for_graphviz(std::move(bytes)));
        return Importer().import(dump.get());
    } catch (const InputError& error) {
        throw InputError("cannot read {} as a CUDA graph dump: {}", path.string(), error.what());
    }
}

}  // namespace graphlens::core
