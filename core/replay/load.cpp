#include "core/replay/load.hpp"

#include <algorithm>
#include <future>
#include <set>
#include <utility>

#include "core/format/trace_file.hpp"
#include "core/replay/file_loader.hpp"
#include "core/replay/parts.hpp"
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

/// Copying a table each time that it doubles would take longer than filling it. Room that stays unused is
/// never touched, and so takes no memory.
void make_room(Trace& trace, double done) {
    constexpr size_t kFewBytes = size_t{1} << 19U;
    constexpr double kMostGrowth = 256;
    const auto widen = [&](auto& rows) {
        if (rows.size() * sizeof(*rows.begin()) < kFewBytes || rows.size() < rows.capacity() / 4 * 3) return;
        rows.reserve(
            static_cast<size_t>(static_cast<double>(rows.size()) * std::min(1.5 / done, kMostGrowth)));
    };
    for_each_column(trace.timings, widen);
    widen(trace.launches);
    widen(trace.work);
    widen(trace.syncs);
    widen(trace.ranges);
}

/// Decompresses each chunk while the one before it is replayed. `done` gets the bytes that have been read.
void read_file_into(replay::FileLoader& loader, const std::filesystem::path& path,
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
    loader.end_file(reader.damage());
}

}  // namespace

Trace load_traces(std::span<const std::filesystem::path> paths, const Progress& progress) {
    const std::vector<replay::Parts> recordings = replay::group_parts(paths);
    std::optional<int64_t> unix_start;
    for (const replay::Parts& parts : recordings) {
        if (parts.unix_start)
            unix_start = std::min(*parts.unix_start, unix_start.value_or(*parts.unix_start));
    }
    std::set<std::filesystem::path> file_names;
    double all_bytes = 1;
    for (const std::filesystem::path& path : paths) {
        file_names.insert(path.filename());
        std::error_code error;
        const uintmax_t bytes = std::filesystem::file_size(path, error);
        all_bytes += error ? 0 : static_cast<double>(bytes);
    }
    const auto name_of = [&](const std::filesystem::path& path) {
        return (file_names.size() == paths.size() ? path.filename() : path).string();
    };

    Trace trace;
    Order order = 0;
    uint64_t read = 0;
    for (const replay::Parts& parts : recordings) {
        for (size_t next = 0; next < parts.paths.size();) {
            const size_t first = next;
            replay::FileLoader loader(trace, order, unix_start);
            while (next == first || (next < parts.paths.size() && loader.go_on())) {
                read_file_into(loader, parts.paths[next++], [&, earlier = read](uint64_t position) {
                    read = earlier + position;
                    const double done = std::min(static_cast<double>(read) / all_bytes, 1.0);
                    make_room(trace, done);
                    tell(progress, done);
                });
            }
            loader.finish(next - first == paths.size() ? "" : name_of(parts.paths[next - 1]));
        }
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
