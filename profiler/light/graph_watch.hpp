#pragma once

#include <string_view>

#include "profiler/cuda/api_call.hpp"
#include "profiler/light/wrapped_call.hpp"

/// Works out what CUPTI would have told: which nodes a call created, cloned or destroyed.
namespace graphlens::profiler {

enum class GraphChange : uint8_t {
    none,
    begin_capture,
    end_capture,
    add_node,  ///< Of the kind that the function's name says.
    add_child,
    add_any_node,
    clone,
    destroy_graph,
    destroy_node,
};

GraphChange graph_change_of(std::string_view function);

// Both run inside an ApiCall, the second before its handlers.
void watch_graphs_before(GraphChange change, const WrappedCall::Words& words);
void watch_graphs_after(GraphChange change, const WrappedCall::Words& words, const ApiEvent& event,
                        CUresult result);

}  // namespace graphlens::profiler
