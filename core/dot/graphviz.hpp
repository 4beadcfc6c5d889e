#pragma once

#include <graphviz/cgraph.h>

#include <mutex>
#include <string>

namespace graphlens::core {

/// DOT text, parsed. Graphviz keeps global state, so a second one waits until this one is destroyed.
class GraphvizGraph {
public:
    /// Throws InputError with the parser's message.
    explicit GraphvizGraph(const std::string& text);
    GraphvizGraph(const GraphvizGraph&) = delete;
    GraphvizGraph& operator=(const GraphvizGraph&) = delete;
    ~GraphvizGraph();

    Agraph_t* get() const { return graph_; }

private:
    std::scoped_lock<std::mutex> lock_;
    Agraph_t* graph_ = nullptr;
};

/// What Graphviz last complained of. Call it while a GraphvizGraph lives.
std::string graphviz_message();

}  // namespace graphlens::core
