#include "core/analysis/graph_costs.hpp"

#include <algorithm>
#include <array>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"

namespace graphlens::core {
namespace {

constexpr std::array kCosts = {&HostCosts::capture, &HostCosts::instantiation, &HostCosts::update,
                               &HostCosts::first_launch, &HostCosts::launch};

/// The kernels that one process ran outside graphs, in which a sequence is found by its rolling hash.
class EagerKernels {
public:
    EagerKernels(const Trace& trace, ProcessId process) {
        for (const Work& work : trace.work) {
            const KernelId kernel = trace.operations[work.operation].kernel;
            if (!kernel || process_of(trace, work.call) != process) continue;
            work_.push_back(&work);
            hashes_.push_back(extend(hashes_.back(), trace.operations[work.operation]));
        }
    }

    Times runs_of(const std::vector<const Operation*>& kernels) const {
        uint64_t wanted = 0;
        uint64_t power = 1;
        for (const Operation* kernel : kernels) {
            wanted = extend(wanted, *kernel);
            power *= kOdd;
        }
        Samples samples;
        bool cold = true;
        for (size_t end = kernels.size(); end <= work_.size(); ++end) {
            if (hashes_[end] - hashes_[end - kernels.size()] * power != wanted) continue;
            const Work& first = *work_[end - kernels.size()];
            const Work& last = *work_[end - 1];
            if (!cold && first.gpu && last.gpu) samples.add(last.gpu.end - first.gpu.start, true);
            cold = false;
            end += kernels.size() - 1;
        }
        return samples.best();
    }

private:
    static constexpr uint64_t kOdd = 0x9e3779b97f4a7c15U;

    static uint64_t extend(uint64_t hash, const Operation& kernel) {
        return hash * kOdd + (uint64_t{kernel.kernel.index} << 32U) + kernel.grid[0] + kernel.grid[1] +
               kernel.grid[2];
    }

    std::vector<const Work*> work_;
    std::vector<uint64_t> hashes_ = {0};
};

}  // namespace

GraphCosts graph_costs(const Trace& trace, const Focus& focus) {
    using AllSamples = std::array<Samples, kCosts.size()>;
    AllSamples all;
    std::vector<AllSamples> by_graph(trace.graphs.size());
    const auto add = [&](Times HostCosts::* cost, GraphId graph, const Call& call, Time end,
                         bool traced = false) {
        if (!call || !focus.has(trace, call)) return;
        const auto kind = static_cast<size_t>(std::ranges::find(kCosts, cost) - kCosts.begin());
        all.at(kind).add(std::max<Time>(end - call.start, 0), traced);
        if (graph) by_graph[graph.index].at(kind).add(std::max<Time>(end - call.start, 0), traced);
    };
    for (const Capture& capture : trace.captures) {
        if (capture.end) add(&HostCosts::capture, capture.graph, capture.begin, capture.end.end);
    }
    for (const Update& update : trace.updates)
        add(&HostCosts::update, update.to, update.call, update.call.end);
    for (const Executable& executable : trace.executables) {
        add(&HostCosts::instantiation, executable.graph, executable.instantiated,
            executable.instantiated.end);
        for (const LaunchId id : executable.launches) {
            const Launch& launch = trace.launches[id];
            add(id == executable.launches[0] ? &HostCosts::first_launch : &HostCosts::launch, launch.graph,
                launch.call, launch.call.end, launch.nodes_timed);
        }
    }
    const auto costs_of = [](AllSamples& samples) {
        HostCosts costs;
        for (size_t kind = 0; kind < kCosts.size(); ++kind) costs.*kCosts.at(kind) = samples.at(kind).best();
        return costs;
    };
    GraphCosts costs{costs_of(all)};
    for (AllSamples& samples : by_graph) costs.by_graph.push_back(costs_of(samples));
    return costs;
}

std::vector<EagerTwin> find_eager_twins(const Trace& trace, const Timing& timing) {
    constexpr size_t kMostGraphs = 32;
    std::vector<GraphId> graphs;
    for (const GraphId graph : trace.graphs.ids()) {
        if (timing.of(graph)) graphs.push_back(graph);
    }
    std::ranges::stable_sort(graphs, std::greater{}, [&](GraphId graph) { return timing.of(graph).total; });
    graphs.resize(std::min(graphs.size(), kMostGraphs));
    std::ranges::sort(graphs);

    std::vector<std::optional<EagerKernels>> eager(trace.processes.size());
    std::vector<EagerTwin> twins;
    for (const GraphId graph : graphs) {
        std::vector<const Operation*> kernels;
        bool branches = false;
        for (const NodeId node : all_nodes(trace, graph)) {
            const Operation& operation = trace.operations[trace.nodes[node].operation];
            if (operation.kernel) kernels.push_back(&operation);
            branches = branches || operation.kind == NodeKind::conditional;
        }
        const ProcessId process = process_of(trace, trace.graphs[graph].origin);
        if (kernels.size() < 2 || branches || !process) continue;
        std::optional<EagerKernels>& own = eager[process.index];
        if (!own) own.emplace(trace, process);
        if (const Times times = own->runs_of(kernels)) twins.push_back({graph, times});
    }
    return twins;
}

}  // namespace graphlens::core
