#include "core/analysis/analysis.hpp"

#include <future>

namespace graphlens::core {

Analysis analyze(const Trace& trace, const Focus& focus) {
    Analysis analysis;
    const EagerWork eager(trace, focus);
    auto of_calls = std::async([&] {
        analysis.boundaries = find_boundaries(trace, eager, focus);
        analysis.rounds = find_rounds(trace, eager, focus);
        analysis.costs = graph_costs(trace, focus);
    });
    analysis.timing = analyze_timing(trace, eager, focus);
    analysis.gpu = gpu_use(trace, analysis.timing, focus);
    analysis.twins = find_eager_twins(trace, analysis.timing);
    of_calls.get();
    return analysis;
}

}  // namespace graphlens::core
