#include "core/replay/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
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

template <class Visit>
void for_each_column(NodeTimings& timings, Visit visit) {
    visit(timings.node);
    visit(timings.launch);
    visit(timings.start);
    visit(timings.duration);
}

/// Also drops the launches that failed, and the timings of no launch.
void index_launches(Trace& trace) {
    uint32_t count = 0;
    std::vector<LaunchId> renamed;
    for (const Launch& launch : trace.launches) {
        renamed.push_back(launch.executable ? LaunchId{count++} : LaunchId{});
        if (!launch.executable) continue;
        trace.executables[launch.executable].launches.push_back(renamed.back());
        ++trace.graphs[launch.graph].launches;
    }
    if (count == trace.launches.size() && std::ranges::count(trace.timings.launch, LaunchId{}) == 0) return;
    Table<Launch> submitted;
    for (const Launch& launch : trace.launches) {
        if (launch.executable) submitted.add(launch);
    }
    trace.launches = std::move(submitted);
    NodeTimings& timings = trace.timings;
    size_t kept = 0;
    for (size_t row = 0; row < timings.size(); ++row) {
        if (!timings.launch[row] || !renamed[timings.launch[row].index]) continue;
        timings.node[kept] = timings.node[row];
        timings.launch[kept] = renamed[timings.launch[row].index];
        timings.start[kept] = timings.start[row];
        timings.duration[kept++] = timings.duration[row];
    }
    for_each_column(timings, [&](auto& column) { column.resize(kept); });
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

/// Nanoseconds since 1970 at which a trace begins.
std::optional<int64_t> unix_start_of(const std::filesystem::path& path) {
    format::Chunk chunk;
    if (!format::TraceReader(path).next(chunk)) return std::nullopt;
    std::string_view records = chunk.records;
    const format::Record* first = format::verified_record(format::take_record(records));
    if (first == nullptr || first->event_as_RecordingStarted() == nullptr) return std::nullopt;
    Trace trace;
    Time origin = 0;
    replay::apply_to_recording(*first, 1, trace, origin);
    return trace.unix_start;
}

/// Adds one file's records to a trace.
class FileLoader {
public:
    /// `name` and `unix_start` are given if the file is one of several.
    FileLoader(Trace& trace, Order& order, std::string name, std::optional<int64_t> unix_start)
        : trace_(trace), order_(order), name_(std::move(name)), unix_start_(unix_start) {}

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
            add_gap(fmt::format("record {} makes no sense, so the rest of its process was not read",
                                order_ - first_order_));
        }
    }

    void finish(std::optional<uint64_t> damage) {
        if (damage) {
            add_gap(fmt::format("the trace is damaged at byte {}, and was read up to there", *damage));
        } else if (!own_.exit_status) {
            add_gap("the trace is cut short, or is still being written");
        }
        if (trace_.streams.size() + trace_.buffers.size() == earlier_uses_ &&
            std::ranges::none_of(own_.gaps, &Gap::hides_faults))
            add_gap("the command did no work with CUDA");
        for (Gap& gap : own_.gaps)
            trace_.gaps.push_back(
                {name_.empty() ? gap.message : name_ + ": " + gap.message, gap.hides_faults});
        trace_.unix_start = unix_start_.value_or(own_.unix_start);
        trace_.duration = std::max(trace_.duration, own_.duration);
        if (trace_.stopped_on_request || trace_.exit_status.value_or(0) == 0) {
            trace_.exit_status = own_.exit_status;
            trace_.stopped_on_request = own_.stopped_on_request;
        }
        if (first_order_ == 0) trace_.resumed = own_.resumed;
        for (auto& [number, process] : processes_) process.finish();
        for (ProcessId id{first_process_}; id.index < trace_.processes.size(); ++id.index) {
            trace_.processes[id].source = name_;
            trace_.processes[id].resumed = own_.resumed.order;
        }
    }

private:
    void add_gap(std::string message) { own_.gaps.push_back({std::move(message), true}); }

    void apply(const format::Record& record, uint32_t process) {
        ++order_;
        if (record.call() != nullptr)
            own_.duration = std::max(own_.duration, replay::since(origin_, record.call()->end()));
        if (const auto* gap = record.event_as_Gap()) {
            own_.gaps.push_back({gap->message()->str(), gap->hides_faults()});
        } else if (process != 0) {
            processes_.try_emplace(process, trace_, origin_).first->second.apply(record, order_);
        } else {
            replay::apply_to_recording(record, order_, own_, origin_);
            if (record.event_as_RecordingStarted() != nullptr && unix_start_)
                origin_ = std::max<Time>(origin_, 0) - std::max<Time>(own_.unix_start - *unix_start_, 0);
        }
    }

    Trace& trace_;
    Order& order_;
    std::string name_;
    std::optional<int64_t> unix_start_;
    Order first_order_ = order_;
    uint32_t first_process_ = static_cast<uint32_t>(trace_.processes.size());
    size_t earlier_uses_ = trace_.streams.size() + trace_.buffers.size();
    Trace own_;  ///< What the file says of the recording as a whole.
    Time origin_ = 0;
    std::map<uint32_t, replay::ProcessReplay> processes_;
    std::set<uint32_t> abandoned_;
};

/// Copying the columns each time that they double would take longer than filling them. Room that stays unused
/// is never touched, and so takes no memory.
void make_room(NodeTimings& timings, double done) {
    constexpr size_t kFewRows = size_t{1} << 16U;
    constexpr double kMostGrowth = 256;
    if (timings.size() < kFewRows || timings.size() < timings.node.capacity() / 4 * 3) return;
    const auto rows =
        static_cast<size_t>(static_cast<double>(timings.size()) * std::min(1.5 / done, kMostGrowth));
    for_each_column(timings, [&](auto& column) { column.reserve(rows); });
}

/// Decompresses each chunk while the one before it is replayed. `done` gets the bytes that have been read.
void read_file_into(FileLoader& loader, const std::filesystem::path& path,
                    const std::function<void(uint64_t)>& done) {
    constexpr size_t kWorthAThread = 64U << 10U;
    format::TraceReader reader(path);
    format::Chunk chunk;
    format::Chunk next;
    for (bool more = reader.next(chunk); more; std::swap(chunk, next)) {
        const uint64_t position = reader.position();
        auto reading =
            std::async(chunk.records.size() >= kWorthAThread ? std::launch::async : std::launch::deferred,
                       [&] { return reader.next(next); });
        loader.add(chunk);
        more = reading.get();
        done(position);
    }
    loader.finish(reader.damage());
}

}  // namespace

Trace load_traces(std::span<const std::filesystem::path> paths, const Progress& progress) {
    std::optional<int64_t> unix_start;
    std::set<std::filesystem::path> file_names;
    double all_bytes = 1;
    for (const std::filesystem::path& path : paths) {
        const std::optional<int64_t> own = paths.size() > 1 ? unix_start_of(path) : std::nullopt;
        if (own) unix_start = std::min(*own, unix_start.value_or(*own));
        file_names.insert(path.filename());
        std::error_code error;
        const uintmax_t bytes = std::filesystem::file_size(path, error);
        all_bytes += error ? 0 : static_cast<double>(bytes);
    }
    Trace trace;
    Order order = 0;
    uint64_t read = 0;
    for (const std::filesystem::path& path : paths) {
        const std::filesystem::path name = file_names.size() == paths.size() ? path.filename() : path;
        FileLoader loader(trace, order, paths.size() > 1 ? name.string() : "", unix_start);
        read_file_into(loader, path, [&, earlier = read](uint64_t position) {
            read = earlier + position;
            const double done = std::min(static_cast<double>(read) / all_bytes, 1.0);
            make_room(trace.timings, done);
            tell(progress, done);
        });
    }
    index_launches(trace);
    number_graphs(trace);
    replay::find_segments(trace);
    return trace;
}

Trace load_trace(const std::filesystem::path& path, const Progress& progress) {
    return load_traces({&path, 1}, progress);
}

bool is_trace(const std::filesystem::path& path) { return format::is_trace_file(path); }

}  // namespace graphlens::core
