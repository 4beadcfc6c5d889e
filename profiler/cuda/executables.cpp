// Handlers for executable graphs: instantiation, updates, patches and launches.

#include "profiler/cuda/executables.hpp"

#include <cupti.h>

#include <atomic>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "profiler/cuda/host_memory.hpp"
#include "profiler/cuda/nodes.hpp"
#include "profiler/cuda/streams.hpp"

namespace graphlens::profiler {
namespace {

/// The host memory that each executable graph copies, to be looked at when it is launched.
class HostCopiesInUse {
public:
    void replace(CUgraphExec executable, HostCopies copies) {
        const std::scoped_lock lock(mutex_);
        copies_.erase(executable);
        if (!copies.empty()) copies_[executable] = std::move(copies);
    }

    void patch(CUgraphExec executable, CUgraphNode node, const HostCopy& copy) {
        const std::scoped_lock lock(mutex_);
        if (copy) copies_[executable][node] = copy;
    }

    HostCopies of(CUgraphExec executable) {
        const std::scoped_lock lock(mutex_);
        const auto found = copies_.find(executable);
        return found != copies_.end() ? found->second : HostCopies();
    }

private:
    std::mutex mutex_;
    std::unordered_map<CUgraphExec, HostCopies> copies_;
};

HostCopiesInUse& in_use() {
    static auto& state = *new HostCopiesInUse;
    return state;
}

std::atomic<bool> device_launch_seen{false};

void instantiated(ApiCall& call, CUgraphExec executable, CUgraph graph, uint64_t flags) {
    if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0) device_launch_seen = true;
    in_use().replace(executable, record_graph(call, graph));
    call.emit([&](auto& builder) {
        return format::CreateInstantiated(builder, word_of(executable), word_of(graph));
    });
}

void updated(ApiCall& call, CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResult result,
             CUgraphNode culprit) {
    if (!call.succeeded() && call.result() != CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE) return;
    HostCopies copies = record_graph(call, graph);
    if (call.succeeded()) in_use().replace(executable, std::move(copies));
    call.emit([&](auto& builder) {
        return format::CreateUpdated(builder, word_of(executable), word_of(graph),
                                     call.succeeded() ? 0 : result, word_of(culprit));
    });
}

void child_patched(ApiCall& call, CUgraphExec executable, CUgraphNode node, CUgraph graph) {
    for (const auto& [inner, copy] : record_graph(call, graph)) in_use().patch(executable, inner, copy);
    call.emit([&](auto& builder) {
        return format::CreateChildPatched(builder, word_of(executable), word_of(node), word_of(graph));
    });
}

template <class Patch>
void patched(ApiCall& call, const Patch& patch, const Operation& operation) {
    in_use().patch(patch.hGraphExec, patch.hNode, watch_host_copy(call, operation));
    ++addresses_held;
    call.emit([&](format::Builder& builder) {
        return format::CreateNodePatched(builder, word_of(patch.hGraphExec), word_of(patch.hNode),
                                         operation.write(builder));
    });
}

void before_launch(ApiCall& call, const cuGraphLaunch_params& launch) {
    const uint32_t stream = use_stream(call, launch.hStream);
    for (const auto& [node, copy] : in_use().of(launch.hGraph)) inspect_host_copy(call, copy);
    call.stamp();
    call.restart_clock();
    call.emit([&](auto& builder) {
        return format::CreateLaunchBegan(builder, word_of(launch.hGraph), stream, call.correlation());
    });
}

void add_patch_handlers(HandlerTable& table) {
    table.after_success(
        [](ApiCall& call, const auto& patch) {
            patched(call, patch, describe_kernel_node(call, *patch.nodeParams));
        },
        API(cuGraphExecKernelNodeSetParams), API(cuGraphExecKernelNodeSetParams_v2));
    table.after_success(
        [](ApiCall& call, const auto& patch) { patched(call, patch, describe_copy(*patch.copyParams)); },
        API(cuGraphExecMemcpyNodeSetParams));
    table.after_success(
        [](ApiCall& call, const auto& patch) {
            patched(call, patch, describe_set_node(*patch.memsetParams));
        },
        API(cuGraphExecMemsetNodeSetParams));
    const auto event_patch = [](CUgraphNodeType kind) {
        return [kind](ApiCall& call, const auto& patch) {
            patched(call, patch, describe_target(kind, word_of(patch.event)));
        };
    };
    table.after_success(event_patch(CU_GRAPH_NODE_TYPE_EVENT_RECORD),
                        API(cuGraphExecEventRecordNodeSetEvent));
    table.after_success(event_patch(CU_GRAPH_NODE_TYPE_WAIT_EVENT), API(cuGraphExecEventWaitNodeSetEvent));
    table.after_success(
        [](ApiCall& call, const auto& patch) {
            child_patched(call, patch.hGraphExec, patch.hNode, patch.childGraph);
        },
        API(cuGraphExecChildGraphNodeSetParams));
    table.after_success(
        [](ApiCall& call, const auto& patch) {
            const CUgraphNodeParams& node = *patch.nodeParams;
            node.type == CU_GRAPH_NODE_TYPE_GRAPH
                ? child_patched(call, patch.hGraphExec, patch.hNode, node.graph.graph)
                : patched(call, patch, describe_node(call, node));
        },
        API(cuGraphExecNodeSetParams));
    table.after_success(
        [](ApiCall& call, const auto& patch) {
            call.emit([&](auto& builder) {
                return format::CreateNodeEnabled(builder, word_of(patch.hGraphExec), word_of(patch.hNode),
                                                 patch.isEnabled != 0);
            });
        },
        API(cuGraphNodeSetEnabled));
}

}  // namespace

bool any_graph_is_for_device_launch() { return device_launch_seen; }

void add_executable_handlers(HandlerTable& table) {
    add_patch_handlers(table);
    table.after_success(
        [](ApiCall& call, const auto& made) {
            uint64_t flags = 0;
            if constexpr (requires { made.flags; }) flags = made.flags;
            if constexpr (requires { made.instantiateParams; }) flags = made.instantiateParams->flags;
            instantiated(call, *made.phGraphExec, made.hGraph, flags);
        },
        API(cuGraphInstantiate), API(cuGraphInstantiate_v2), API(cuGraphInstantiateWithFlags),
        API(cuGraphInstantiateWithParams));
    table.after(
        [](ApiCall& call, const auto& update) {
            const CUgraphExecUpdateResultInfo unknown{CU_GRAPH_EXEC_UPDATE_ERROR};
            const auto& info = update.resultInfo != nullptr ? *update.resultInfo : unknown;
            updated(call, update.hGraphExec, update.hGraph, info.result, info.errorNode);
        },
        API(cuGraphExecUpdate_v2));
    table.after(
        [](ApiCall& call, const auto& update) {
            updated(
                call, update.hGraphExec, update.hGraph,
                update.updateResult_out != nullptr ? *update.updateResult_out : CU_GRAPH_EXEC_UPDATE_ERROR,
                update.hErrorNode_out != nullptr ? *update.hErrorNode_out : nullptr);
        },
        API(cuGraphExecUpdate));
    table.after_success(
        [](ApiCall& call, const auto& gone) {
            in_use().replace(gone.hGraphExec, {});
            call.emit([&](auto& builder) {
                return format::CreateExecutableDestroyed(builder, word_of(gone.hGraphExec));
            });
        },
        API(cuGraphExecDestroy));
    table.before(before_launch, API(cuGraphLaunch));
    table.after(
        [](ApiCall& call, const auto& /*launch*/) {
            call.emit([&](auto& builder) { return format::CreateLaunchReturned(builder, call.succeeded()); });
        },
        API(cuGraphLaunch));
}

}  // namespace graphlens::profiler
