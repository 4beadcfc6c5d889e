#include <map>
#include <tuple>

#include "core/checks/check.hpp"

namespace graphlens::core::checks {
namespace {

constexpr size_t kLeastSamples = 4;
constexpr double kLeastUploads = 8;
constexpr Time kLeastCost = 1'000'000;

struct Upload {
    size_t samples = 0;
    uint64_t hash = 0;
    bool changes = false;
    double count = 0;
    size_t timed = 0;
    Time time = 0;  ///< Of those that were timed.
    NodeId node;
    const Work* work = nullptr;

    Time cost() const { return extrapolated(time, timed, count); }
};
using Uploads = std::map<std::tuple<ProcessId, uint64_t, uint64_t>, Upload>;

/// The host memory that looked the same whenever it was sampled. Small uploads are sampled only as they
/// change.
Uploads unchanged_sources(const Trace& trace) {
    Uploads uploads;
    for (const HostSample& sample : trace.host_samples) {
        Upload& upload = uploads[{process_of(trace, sample.call), sample.address, sample.bytes}];
        upload.changes =
            upload.changes || !sample.readable || (upload.samples > 0 && upload.hash != sample.hash);
        upload.hash = sample.hash;
        ++upload.samples;
    }
    std::erase_if(uploads, [](const auto& entry) {
        return entry.second.changes || entry.second.samples < kLeastSamples;
    });
    return uploads;
}

void add_costs(const Trace& trace, Uploads& uploads) {
    const auto find = [&](const Call& call, OperationId id) -> Upload* {
        const Operation& operation = trace.operations[id];
        const auto found = operation.kind == NodeKind::copy
                               ? uploads.find({process_of(trace, call), operation.source, operation.bytes})
                               : uploads.end();
        return found != uploads.end() ? &found->second : nullptr;
    };
    for (const Work& work : trace.work) {
        Upload* upload = find(work.call, work.operation);
        if (upload == nullptr) continue;
        ++upload->count;
        upload->timed += work.gpu ? 1 : 0;
        upload->time += work.gpu.duration();
        upload->work = &work;
    }
    std::vector<Upload*> of_node;
    for (const Node& node : trace.nodes) of_node.push_back(find(node.origin, node.operation));
    // A node that is patched uploads something else each time.
    for (const Executable& executable : trace.executables) {
        for (const Binding& binding : executable.bindings) {
            if (binding.patch) of_node[binding.node.index] = nullptr;
        }
    }
    std::vector<double> traced(trace.graphs.size());
    for (const Launch& launch : trace.launches) traced[launch.graph.index] += launch.nodes_timed ? 1 : 0;
    for (size_t i = 0; i < trace.timings.size(); ++i) {
        Upload* upload = of_node[trace.timings.node[i].index];
        if (upload == nullptr) continue;
        const GraphId graph = trace.launches[trace.timings.launch[i]].graph;
        upload->count += static_cast<double>(trace.graphs[graph].launches) / traced[graph.index];
        ++upload->timed;
        upload->time += trace.timings.duration[i];
        upload->node = trace.timings.node[i];
    }
}

}  // namespace

Findings repeated_upload(const Trace& trace, const Facts& facts) {
    Findings findings;
    Uploads uploads = unchanged_sources(trace);
    if (!uploads.empty()) add_costs(trace, uploads);
    for (const auto& [key, upload] : uploads) {
        const auto& [process, address, bytes] = key;
        if (upload.count < kLeastUploads || upload.cost() < kLeastCost) continue;
        Finding finding{
            .severity = facts.cost_severity(process, upload.cost()),
            .message = fmt::format(
                "the same {} were uploaded {:.0f} times, unchanged in all {} samples, which took {}",
                format_bytes(bytes), upload.count, upload.samples, duration_text(upload.cost())),
            .fix = "copy it to the GPU once, before the capture or the loop, and keep it there"};
        if (finding.severity == Severity::warning)
            finding.message += ": " + facts.share_of_run(process, upload.cost());
        if (upload.node) {
            finding.evidence = {node_evidence(trace, upload.node)};
            finding.graph = top_graph(trace, trace.nodes[upload.node].graph);
            finding.nodes = {upload.node};
        } else {
            finding.evidence = {{"upload", "uploaded here", upload.work->call}};
        }
        findings.push_back(std::move(finding));
    }
    return findings;
}

}  // namespace graphlens::core::checks
