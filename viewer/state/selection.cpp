#include "viewer/state/selection.hpp"

#include <algorithm>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "viewer/state/document.hpp"

namespace graphlens::viewer {
namespace {

class Resolver {
public:
    Resolver(const Document& document, Selection& selection)
        : document_(document), trace_(document.trace), hierarchy_(document.hierarchy), result_(selection) {}

    void operator()(std::monostate) {}

    void operator()(layout::ItemId id) {
        const layout::Item& item = hierarchy_.items[id];
        if (item.kind == layout::Item::Kind::fault && item.index != layout::Item::kNoFinding) {
            result_.subject = FindingAt{item.index};
            (*this)(FindingAt{item.index});
        } else if (item.node) {
            result_.subject = item.node;
            (*this)(item.node);
        } else if (item.graph) {
            at(trace_.graphs[item.graph].origin);
        } else if (item.segment) {
            at_first_work_of(item);
        }
        result_.item = id;
    }

    void operator()(core::NodeId id) {
        on(id);
        at(trace_.nodes[id].origin);
        const std::vector<core::Use>& uses = trace_.operations[trace_.nodes[id].operation].uses;
        if (!uses.empty()) result_.buffer = uses[0].buffer;
        const auto run = std::ranges::find(trace_.timings.node, id);
        if (run != trace_.timings.node.end()) at_run(run - trace_.timings.node.begin());
    }

    void operator()(core::LaunchId id) {
        const core::Launch& launch = trace_.launches[id];
        result_.launch = id;
        if (launch.graph) result_.item = hierarchy_.of_graph[launch.graph.index];
        at(launch.call, launch.gpu);
    }

    void operator()(core::WorkId id) {
        const core::Work& work = trace_.work[id];
        if (work.segment) result_.item = hierarchy_.of_segment[work.segment.index];
        at(work.call, work.gpu);
    }

    void operator()(core::BufferId id) {
        relate([&](const core::Node& node) {
            return std::ranges::count(trace_.operations[node.operation].uses, id, &core::Use::buffer) > 0;
        });
        result_.buffer = id;
        at(trace_.buffers[id].allocated);
    }

    void operator()(core::CaptureId id) {
        const core::Capture& capture = trace_.captures[id];
        if (capture.graph) result_.item = hierarchy_.of_graph[capture.graph.index];
        at(capture.begin, {capture.begin.start, capture.end.end});
    }

    void operator()(core::FailureId id) { at(trace_.failures[id].call); }

    void operator()(FindingAt which) {
        const core::Finding& finding = document_.findings[which.index];
        result_.related = finding.nodes;
        if (finding.graph) result_.item = hierarchy_.of_graph[finding.graph.index];
        if (!finding.nodes.empty()) on(finding.nodes[0]);
        if (finding.nodes.empty() && result_.item && trace_.graphs[finding.graph].unfinished) {
            const auto& children = hierarchy_.items[result_.item].children;
            if (!children.empty()) result_.item = children.back();
        }
        if (!finding.buffers.empty()) result_.buffer = finding.buffers[0];
        at(finding.evidence[which.evidence].call);
    }

    void operator()(RangeAt which) {
        const core::Range& range = trace_.ranges[which.index];
        relate([&](const core::Node& node) {
            core::ScopeId scope = node.origin.scope;
            while (scope && scope != range.scope) scope = trace_.scopes[scope].parent;
            return static_cast<bool>(scope);
        });
        result_.moment = Span{range.start, range.end};
    }

    void operator()(TimingAt which) {
        (*this)(trace_.timings.node[which.row]);
        result_.launch = trace_.timings.launch[which.row];
        at_run(which.row);
    }

    void operator()(const CallAt& which) { at(which.call); }

    void operator()(const OperatorNamed& which) {
        if (!which.segment) return;
        result_.item = hierarchy_.of_segment[which.segment.index];
        for (const core::GraphId graph : trace_.segments[which.segment].graphs) {
            for (const core::NodeId node : core::all_nodes(trace_, graph)) {
                if (core::work_name(trace_, trace_.nodes[node].origin) == which.name)
                    result_.related.push_back(node);
            }
        }
        if (result_.related.empty()) return;
        on(result_.related[0]);
        at(trace_.nodes[result_.node].origin);
    }

    void operator()(const SourceLine& which) {
        const auto part_at_line = [&](core::StackId stack) {
            for (; stack; stack = trace_.stacks[stack].caller) {
                const core::Frame& frame = trace_.frames[trace_.stacks[stack].frame];
                if (frame.line == which.line && frame.file == which.file) break;
            }
            return stack;
        };
        relate([&](const core::Node& node) { return static_cast<bool>(part_at_line(node.origin.stack)); });
        if (!result_.node) return;
        at(trace_.nodes[result_.node].origin);
        result_.frame = part_at_line(result_.call.stack);
    }

private:
    void on(core::NodeId node) {
        result_.node = node;
        result_.item = hierarchy_.of_node[node.index];
    }

    void at(const core::Call& call, core::GpuSpan gpu = {}) {
        result_.call = call;
        if (call.stack) result_.frame = core::shown_part(trace_, call.stack);
        if (call) result_.moment = Span{call.start, std::max(call.start, call.end)};
        if (gpu) result_.moment = Span{gpu.start, gpu.end};
    }

    void at_run(size_t row) {
        const core::Time start = trace_.timings.start[row];
        result_.moment = Span{start, start + trace_.timings.duration[row]};
    }

    void at_first_work_of(const layout::Item& item) {
        const bool is_step = item.kind == layout::Item::Kind::step;
        const core::EagerStep* step = is_step ? &trace_.segments[item.segment].steps[item.index] : nullptr;
        const auto work = std::ranges::find_if(trace_.work, [&](const core::Work& each) {
            return each.segment == item.segment &&
                   (!is_step || core::operator_name(trace_, each.call) == step->name ||
                    core::describe(trace_, trace_.operations[each.operation]) == step->name);
        });
        if (work != trace_.work.end()) at(work->call, work->gpu);
    }

    template <class Test>
    void relate(const Test& test) {
        for (const core::NodeId id : trace_.nodes.ids()) {
            if (test(trace_.nodes[id])) result_.related.push_back(id);
        }
        if (!result_.related.empty()) on(result_.related[0]);
    }

    const Document& document_;
    const core::Trace& trace_;
    const layout::Hierarchy& hierarchy_;
    Selection& result_;
};

}  // namespace

Selection resolve(const Document& document, const Subject& subject) {
    Selection selection{subject};
    std::visit(Resolver(document, selection), subject);
    return selection;
}

}  // namespace graphlens::viewer
