#include "core/dot/graphviz.hpp"

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace graphlens::core {
namespace {

std::mutex graphviz_mutex;
std::string messages;

// NOLINTNEXTLINE(readability-non-const-parameter): Graphviz fixes the signature.
int keep_message(char* text) {
    messages += text;
    return 0;
}

}  // namespace

GraphvizGraph::GraphvizGraph(const std::string& text) : lock_(graphviz_mutex) {
    messages.clear();
    agseterrf(keep_message);
    agreadline(1);
    graph_ = agmemread(text.c_str());
    if (graph_ == nullptr) throw InputError("{}", graphviz_message());
}

GraphvizGraph::~GraphvizGraph() { agclose(graph_); }

std::string graphviz_message() {
    constexpr std::string_view kPrefix = "Error: ";
    const size_t start = messages.rfind(kPrefix);
    if (start == std::string::npos) return "it holds no graph";
    const std::string_view last = std::string_view(messages).substr(start + kPrefix.size());
    return abbreviate(printable(last.substr(0, last.find('\n'))), 120);
}

}  // namespace graphlens::core
