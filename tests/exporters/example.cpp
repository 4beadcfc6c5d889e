#include "tests/exporters/example.hpp"

#include "core/dot/dot_import.hpp"
#include "core/model/graph_queries.hpp"
#include "tests/support/environment.hpp"

namespace graphlens::exporters {
namespace {

using annotations::Category;
using core::Call;
using core::Frame;
using core::Language;
using core::Owner;
using core::Trace;

Frame users_line(const char* function, uint32_t line, const char* text) {
    return {.language = Language::python,
            .function = function,
            .file = "/app/serve.py",
            .line = line,
            .source_text = text,
            .owner = Owner::user};
}

/// `frames` are outermost first.
Call call_from(Trace& trace, core::Order order, const char* api, const std::vector<Frame>& frames) {
    Call call{.order = order,
              .start = static_cast<core::Time>(order) * 1'000'000,
              .thread = {0},
              .api = trace.names.add(api)};
    for (const Frame& frame : frames) call.stack = trace.stacks.add({trace.frames.add(frame), call.stack});
    return call;
}

core::Finding freed_address(Trace& trace, const std::string& name) {
    const Frame main = users_line("main", 60, "server.step(batch)");
    const Call allocated =
        call_from(trace, 1, "cudaMalloc", {main, users_line("setup", 18, "self.x = zeros(1024)")});
    Call freed =
        call_from(trace, 20, "cudaFree",
                  {main,
                   users_line("step", 41, "self.x = batch.cuda()"),
                   {.language = Language::garbage_collector, .function = "gc"},
                   {.function = "cublasDestroy_v2", .binary = "/lib/libcublas.so.13", .offset = 0x40},
                   {.binary = "/lib/libcublas.so.13", .offset = 0x80}});
    freed.scope = trace.scopes.add({trace.scopes.add({{}, "serve"}), "step"});
    const core::BufferId buffer =
        trace.buffers.add({.address = 0x7f29dbfa3c00, .bytes = 4096, .allocated = allocated, .freed = freed});

    core::Node& node = trace.nodes[core::NodeId{0}];
    node.origin.order = 5;
    trace.operations[node.operation].uses = {{.buffer = buffer, .address = 0x7f29dbfa3c00}};
    return {.id = "freed-address",
            .message = "graph 1 was launched after memory that it reads was freed",
            .fix = name + " needs its input: write into the captured tensor, or capture again",
            .evidence = {{"free", "4 KiB freed here", freed}, {"allocation", "allocated here", allocated}},
            .graph = {0},
            .nodes = {{0}},
            .buffers = {buffer}};
}

}  // namespace

core::GraphId add_timed_graph(Trace& trace, uint32_t nodes, const std::vector<uint32_t>& steps) {
    const auto number = static_cast<uint32_t>(trace.graphs.size() + 1);
    const core::GraphId graph = trace.graphs.add({.number = number, .launches = 1});
    const core::SegmentId segment =
        trace.segments.add({.name = "segment " + std::to_string(number), .graphs = {graph}, .runs = 1});
    const core::LaunchId launch = trace.launches.add({.call = {.order = 1, .thread = {0}},
                                                      .graph = graph,
                                                      .segment = segment,
                                                      .gpu = {1, 1 + 100 * nodes},
                                                      .nodes_timed = true});
    const core::KernelId kernel = trace.kernels.add(core::make_kernel("_Z5scaleIfEvPT_"));
    for (uint32_t i = 0; i < nodes; ++i) {
        const core::NodeId node = core::add_node(
            trace, graph,
            {.operation = trace.operations.add({.kind = core::NodeKind::kernel, .kernel = kernel}),
             .origin = {.scope = trace.scopes.add({{}, "op" + std::to_string(i), Category::op})}});
        for (const uint32_t step : steps) {
            if (step <= i) trace.graphs[graph].edges.push_back({{node.index - step}, node});
        }
        trace.timings.node.push_back(node);
        trace.timings.launch.push_back(launch);
        trace.timings.start.push_back(1);
        trace.timings.duration.push_back(i + 1);
    }
    return graph;
}

Example large_example(uint32_t nodes, const std::vector<uint32_t>& steps) {
    Example example{
        .trace = {.unix_start = 1'700'000'000'000'000'000, .duration = 2'000'000'000, .exit_status = 0}};
    Trace& trace = example.trace;
    trace.threads.add(
        {.process = trace.processes.add({.system_id = 77, .program = "python", .gpu = "Test GPU"}),
         .system_id = 78,
         .name = "main"});
    add_timed_graph(trace, nodes, steps);
    return example;
}

Example serving_example(const std::string& name) {
    Example example = large_example(3);
    Trace& trace = example.trace;
    trace.scopes[trace.nodes[core::NodeId{0}].origin.scope].name = name;
    const core::ScopeId step = trace.scopes.add({{}, "nonzero", Category::op});
    const core::SegmentId eager =
        trace.segments.add({.kind = core::Segment::Kind::eager,
                            .name = "segment 2",
                            .reason = name + " gives a shape that depends on the data",
                            .steps = {{"nonzero", step}},
                            .runs = 1});
    trace.work.add({.call = {.order = 10, .thread = {0}, .scope = step},
                    .operation = trace.operations.add({.kind = core::NodeKind::set}),
                    .segment = eager,
                    .gpu = {400, 500}});
    example.findings = {freed_address(trace, name)};
    return example;
}

Example dump_example(const std::string& name) {
    return {.trace = core::import_dot(testing::source_file("sample_models/dot/" + name + ".dot"))};
}

}  // namespace graphlens::exporters
