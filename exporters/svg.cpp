#include "exporters/svg.hpp"

#include <graphviz/gvc.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <sstream>

#include "core/dot/graphviz.hpp"
#include "core/support/error.hpp"
#include "exporters/dot.hpp"
#include "exporters/formats.hpp"
#include "exporters/picture/fold.hpp"

extern "C" {
extern gvplugin_library_t gvplugin_core_LTX_library;
extern gvplugin_library_t gvplugin_dot_layout_LTX_library;
}

namespace graphlens::exporters {
namespace {

/// It has only the linked plugins, so text is measured by built-in tables and alike on every machine.
GVC_t* graphviz_context() {
    static const std::array<lt_symlist_t, 3> plugins = {{
        {"gvplugin_core_LTX_library", &gvplugin_core_LTX_library},
        {"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library},
        {nullptr, nullptr},
    }};
    static GVC_t* const context = gvContextPlugins(plugins.data(), 0);
    return context;
}

/// gvRenderData would do, but its signature differs between versions of Graphviz.
bool render(Agraph_t* graph, std::ostream& out) {
    char* bytes = nullptr;
    size_t size = 0;
    FILE* memory = open_memstream(&bytes, &size);
    if (memory == nullptr) return false;
    const int status = gvRender(graphviz_context(), graph, "svg", memory);
    const bool rendered = std::fclose(memory) == 0 && status == 0;
    const std::unique_ptr<char, decltype(&std::free)> owner(bytes, &std::free);
    if (rendered) out << std::string_view(bytes, size);
    return rendered;
}

}  // namespace

void write_svg(const Subject& subject, std::ostream& out) {
    write_svg(make_diagram(subject, core::analyze_timing(subject.trace, subject.focus)), out);
}

void write_svg(Cluster diagram, std::ostream& out) {
    fold(diagram, kMostSvgBoxes);
    std::ostringstream text;
    write_dot(diagram, text);

    const core::GraphvizGraph graph(std::move(text).str());
    const bool drawn = gvLayout(graphviz_context(), graph.get(), "dot") == 0 && render(graph.get(), out);
    gvFreeLayout(graphviz_context(), graph.get());
    if (!drawn) throw MachineError("Graphviz could not draw the graph: {}", core::graphviz_message());
}

}  // namespace graphlens::exporters
