#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/support/text.hpp"
#include "runtime/gpu/autotuning.hpp"
#include "runtime/gpu/cudnn_graph.hpp"

namespace graphlens::runtime {
namespace {

using Engine = CudnnGraph::Engine;
using Note = EngineNote;

constexpr size_t kMostTimedEngines = 12;

/// Chooses an engine for one graph. Its verdict is text, so that it can be cached: a line with the chosen
/// engine and its two traits, which is empty if there is none, then a line for each that was rejected.
class Selection {
public:
    Selection(const SharedState& shared, const CudnnGraph& graph, const Convolution& convolution,
              bool is_fused)
        : shared_(shared),
          policy_(shared.options().engines),
          graph_(graph),
          convolution_(convolution),
          is_fused_(is_fused) {}

    std::string cache_key() const {
        return fmt::format("graphlens {} on {} with cuDNN {}: {}; {} {} {} {} {} {} {} {}", GRAPHLENS_VERSION,
                           shared_.device_name, CudnnGraph::library_version(), graph_.signature(),
                           needs_exact_float(), policy_.autotune, policy_.allow_nondeterministic,
                           policy_.allow_reduced_precision_reduction, policy_.allow_down_converted_inputs,
                           policy_.allow_tensor_cores, policy_.workspace_limit,
                           shared_.errata.digest().hex());
    }

    std::string decide(cudaStream_t stream) {
        std::vector<std::pair<double, std::string>> usable;
        std::string traits;
        for (const Engine& engine : graph_.engines()) {
            if (!usable.empty() && !policy_.autotune) break;
            if (usable.size() == kMostTimedEngines && objection_to(engine).empty()) continue;
            if (std::optional<LibraryLaunch> launch = try_engine(engine)) {
                usable.emplace_back(policy_.autotune ? median_time(*launch, stream) : 0, engine.tag.text());
                if (usable.back() != std::ranges::min(usable)) continue;
                best = std::move(launch);
                traits = fmt::format(" {:d} {:d}\n", engine.notes.contains(Note::tensor_cores),
                                     engine.notes.contains(Note::fallback));
            }
        }
        if (usable.empty()) return fmt::format("\n{}{}: no engine fits\n", rejections_, graph_.operation());
        std::ranges::sort(usable);
        for (size_t i = 1; i < usable.size(); ++i)
            rejections_ += fmt::format("{}: takes {:.1f} µs against {:.1f}\n", usable[i].second,
                                       usable[i].first, usable[0].first);
        return usable[0].second + traits + rejections_;
    }

    std::optional<LibraryLaunch> best;

private:
    bool needs_exact_float() const {
        return convolution_.x->format.storage == DataType::f32 &&
               shared_.options().precision != Precision::tf32;
    }

    std::string objection_to(const Engine& engine) const {
        const std::string_view objection = runtime::objection_to(engine.notes, policy_, needs_exact_float());
        if (!objection.empty()) return std::string(objection);
        if (engine.notes.contains(Note::compiles) && is_fused_ && !policy_.autotune)
            return "compiles at run time, which only autotuning tries";
        const auto rule = shared_.errata.blocking_rule(engine.tag, convolution_.x->shape,
                                                       convolution_.w->shape, CudnnGraph::library_version());
        return rule ? "blocked by errata rule " + *rule : "";
    }

    std::optional<LibraryLaunch> try_engine(const Engine& engine) {
        std::string objection = objection_to(engine);
        try {
            if (objection.empty()) {
                LibraryLaunch launch = graph_.build(engine);
                if (launch.workspace_bytes <= policy_.workspace_limit) return launch;
                objection = "needs a workspace of " + format_bytes(launch.workspace_bytes);
            }
        } catch (const CudnnGraph::Unsupported& error) {
            objection = error.what();
        }
        rejections_ += fmt::format("{}: {}\n", engine.tag.text(), objection);
        return std::nullopt;
    }

    const SharedState& shared_;
    const EnginePolicy& policy_;
    const CudnnGraph& graph_;
    const Convolution& convolution_;
    bool is_fused_;
    std::string rejections_;
};

std::optional<EngineTag> pin_for(const Step& step, const EnginePolicy& policy) {
    for (const Node* node : step.origins)
        if (policy.pinned.contains(node->shown_name()))
            return EngineTag::parse(policy.pinned.at(node->shown_name()));
    return policy.pinned.contains("*") ? std::optional(EngineTag::parse(policy.pinned.at("*")))
                                       : std::nullopt;
}

}  // namespace

ConvolutionLibrary::ConvolutionLibrary(SharedState& shared, cudaStream_t stream)
    : shared_(shared), stream_(stream), handle_(CudnnGraph::make_handle()) {}

std::optional<LibraryLaunch> ConvolutionLibrary::prepare(const Convolution& convolution,
                                                         const LibraryRequest& request,
                                                         EngineChoice& choice) {
    std::optional<EngineTag> pin = pin_for(request.step, shared_.options().engines);
    try {
        const CudnnGraph graph(handle_.get(), convolution, request);
        if (pin) {
            if (!pin->operation.empty() && pin->operation != graph.operation())
                throw CudnnGraph::Unsupported("the operation is " + graph.operation());
            LibraryLaunch launch = graph.build({*pin});
            pin->operation = graph.operation();
            choice.engine = pin->text();
            return launch;
        }
        Selection selection(shared_, graph, convolution, request.epilogue != nullptr);
        const std::string key = selection.cache_key();
        choice.from_cache = true;
        std::istringstream verdict(shared_.engine_choice(key, [&] {
            choice.from_cache = false;
            return selection.decide(stream_);
        }));
        std::string chosen;
        std::getline(verdict, chosen);
        std::istringstream(chosen) >> choice.engine >> choice.uses_tensor_cores >> choice.is_fallback;
        for (std::string line; std::getline(verdict, line);) choice.rejections.push_back(line);
        if (choice.engine.empty()) return std::nullopt;
        return selection.best ? selection.best : graph.build({EngineTag::parse(choice.engine)});
    } catch (const CudnnGraph::Unsupported& error) {
        if (pin && request.epilogue == nullptr)
            throw InputError("{} cannot run on the pinned engine {}: {}", request.step.label(), pin->text(),
                             error.what());
        choice.rejections.push_back(
            fmt::format("{}: {}", pin ? pin->text() : std::exchange(choice.engine, {}), error.what()));
        return std::nullopt;
    }
}

std::string EngineChoice::text() const {
    // Engines that were rejected for the same reason are listed together.
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const std::string& rejection : rejections) {
        const size_t colon = rejection.find(": ");
        by_reason[rejection.substr(colon + 2)].push_back(rejection.substr(0, colon));
    }
    std::string line = engine.empty() ? "no cuDNN engine, so a generated kernel" : "cuDNN engine " + engine;
    if (uses_tensor_cores) line += " on tensor cores";
    if (is_fallback) line += " from the fallback list";
    for (const auto& [reason, tags] : by_reason) {
        line += fmt::format("; rejected {}{} ({})", tags[0],
                            tags.size() > 1 ? fmt::format(" and {} more", tags.size() - 1) : "", reason);
    }
    return line;
}

}  // namespace graphlens::runtime
