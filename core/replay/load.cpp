#include "core/replay/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/format/trace_file.hpp"
#include "core/replay/nonsense.hpp"
#include "core/replay/process.hpp"
#include "core/replay/recording.hpp"
#include "core/replay/segments.hpp"

namespace graphlens::core {
namespace {

void index_launches(Trace& trace) {
    Table<Launch> submitted;
    std::vector<LaunchId> renamed;
    for (const Launch& launch : trace.launches) {
        renamed.push_back(launch.executable ? submitted.add(launch) : LaunchId{});
        if (!launch.executable) continue;
        trace.executables[launch.executable].launches.push_back(renamed.back());
        ++trace.graphs[launch.graph].launches;
    }
    if (submitted.size() == trace.launches.size()) return;
    trace.launches = std::move(submitted);
    const NodeTimings all = std::exchange(trace.timings, {});
    for (size_t i = 0; i < all.size(); ++i) {
        const LaunchId launch = renamed[all.launch[i].index];
        if (launch) trace.timings.add(all.node[i], launch, {all.start[i], all.start[i] + all.duration[i]});
    }
}

void number_graphs(Trace& trace) {
    std::vector<Graph*> outermost;
    for (Graph& graph : trace.graphs) {
        if (!graph.owner) outermost.push_back(&graph);
    }
    std::ranges::stable_sort(outermost, {}, [](const Graph* graph) { return graph->origin.start; });
    uint32_t number = 0;
    for (Graph* graph : outermost) graph->number = ++number;
}

class Loader {
public:
    void add(const format::Chunk& chunk) {
        if (abandoned_.contains(chunk.process)) return;
        try {
            for (std::string_view rest = chunk.records; !rest.empty();) {
                const format::Record* record = format::verified_record(format::take_record(rest));
                replay::require(record != nullptr);
                apply(*record, chunk.process);
            }
        } catch (const replay::Nonsense&) {
            abandoned_.insert(chunk.process);
            add_gap(fmt::format("record {} makes no sense, so the rest of its process was not read", order_));
        }
    }

    void add_gap(std::string message) { trace_.gaps.push_back({std::move(message), true}); }

    Trace finish(std::optional<uint64_t> damage) {
        if (damage) {
            add_gap(fmt::format("the trace is damaged at byte {}, and was read up to there", *damage));
        } else if (!trace_.exit_status) {
            add_gap("the trace is cut short, or is still being written");
        }
        if (trace_.streams.empty() && trace_.buffers.empty() && trace_.gaps.empty())
            add_gap("the command did no work with CUDA");
        for (auto& [number, process] : processes_) process.finish();
        processes_.clear();
        index_launches(trace_);
        number_graphs(trace_);
        replay::find_segments(trace_);
        return std::move(trace_);
    }

private:
    void apply(const format::Record& record, uint32_t process) {
        ++order_;
        if (record.call() != nullptr)
            trace_.duration = std::max(trace_.duration, replay::since(origin_, record.call()->end()));
        if (const auto* gap = record.event_as_Gap()) {
            trace_.gaps.push_back({gap->message()->str(), gap->hides_faults()});
        } else if (process != 0) {
            processes_.try_emplace(process, trace_, origin_).first->second.apply(record, order_);
        } else {
            replay::apply_to_recording(record, order_, trace_, origin_);
        }
    }

    Trace trace_;
    Time origin_ = 0;
    Order order_ = 0;
    std::map<uint32_t, replay::ProcessReplay> processes_;
    std::set<uint32_t> abandoned_;
};

}  // namespace

Trace load_trace(const std::filesystem::path& path, const Progress& progress) {
    format::TraceReader reader(path);
    Loader loader;
    std::error_code ignored;
    const auto size = static_cast<double>(std::filesystem::file_size(path, ignored));
    for (format::Chunk chunk; reader.next(chunk);) {
        loader.add(chunk);
        tell(progress, std::min(static_cast<double>(reader.position()) / size, 1.0));
    }
    return loader.finish(reader.damage());
}

bool is_trace(const std::filesystem::path& path) { return format::is_trace_file(path); }

}  // namespace graphlens::core
