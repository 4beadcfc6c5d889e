#include "benchmarks/viewer/synthetic.hpp"

#include <fmt/core.h>

#include <numeric>
#include <random>

#include "core/format/records.hpp"
#include "core/format/trace_file.hpp"
#include "core/support/files.hpp"

namespace graphlens::benchmarks {
namespace {

constexpr uint32_t kKernels = 300;
constexpr int64_t kStart = 1'000'000;

std::vector<format::ListedEdge> edges_of(Shape shape, uint32_t nodes) {
    std::minstd_rand random(nodes);
    std::vector<format::ListedEdge> edges;
    for (uint32_t node = 1; node < nodes; ++node) {
        const auto after = [&](uint64_t back) {
            if (back <= node) edges.emplace_back(node - back, node, false);
        };
        if (shape == Shape::fan && node + 1 < nodes) {
            after(node);
            edges.emplace_back(node, nodes - 1, false);
        }
        if (shape != Shape::fan) after(shape == Shape::streams ? 8 : 1);
        if (shape == Shape::chain && node % 4 == 0) after(4);
        if (shape == Shape::streams && node % 3 == 0) after(9 + random() % 7);
        if (shape == Shape::tangle) after(2 + random() % node);
    }
    return edges;
}

class Recording {
public:
    explicit Recording(const std::filesystem::path& path) : file_(path) { file_.publish(); }

    template <class Table>
    void add(flatbuffers::Offset<Table> event) {
        const format::Call call(now, now + 1000, 1, 0, 0);
        records_ += format::finish_record(builder, &call, event);
        builder.Clear();
        if (records_.size() > (4U << 20U)) flush(1);
    }

    void flush(uint32_t process) {
        file_.append(process, records_);
        records_.clear();
    }

    void finish() {
        flush(1);
        add(format::CreateRecordingEnded(builder, now));
        flush(0);
    }

    format::Builder builder;
    int64_t now = kStart;

private:
    format::TraceWriter file_;
    std::string records_;
};

void add_graph(Recording& out, Shape shape, uint32_t nodes) {
    std::minstd_rand random(nodes);
    const std::vector<flatbuffers::Offset<format::Parameter>> no_parameters;
    for (uint32_t i = 0; i < kKernels; ++i)
        out.add(format::CreateKernelDefinedDirect(out.builder, fmt::format("synthetic_kernel_{}", i).c_str(),
                                                  &no_parameters));
    std::vector<format::ListedNode> listed;
    const format::Extent extent(128, 1, 1);
    for (uint32_t i = 0; i < nodes; ++i) {
        listed.emplace_back(i + 2, i + 2);
        const auto operation =
            format::CreateOperation(out.builder, 0, 1 + random() % kKernels, &extent, &extent);
        out.add(format::CreateNodeDescribed(out.builder, i + 2, 1, 0, true, operation));
    }
    const auto edges = edges_of(shape, nodes);
    const std::vector parts{format::CreateGraphPartDirect(out.builder, 0, 0, &listed, &edges)};
    out.add(format::CreateGraphListedDirect(out.builder, 1, &parts));
    out.add(format::CreateInstantiated(out.builder, 1, 1));
}

}  // namespace

void write_trace(const std::filesystem::path& path, Shape shape, uint32_t nodes, uint32_t launches) {
    Recording out(path);
    out.add(format::CreateRecordingStarted(out.builder, kStart));
    out.flush(0);
    out.add(format::CreateProcessStartedDirect(out.builder, 1, "synthetic"));
    out.add(format::CreateThreadDefinedDirect(out.builder, 1, "synthetic"));
    out.add(format::CreateStreamDefined(out.builder, format::StreamKind::non_blocking, 1));
    add_graph(out, shape, nodes);
    std::minstd_rand random(launches);
    std::vector<uint64_t> ids(nodes);
    std::iota(ids.begin(), ids.end(), 2);
    std::vector<int64_t> starts(nodes);
    std::vector<int64_t> durations(nodes);
    for (uint32_t launch = 1; launch <= launches; ++launch) {
        out.add(format::CreateLaunchBegan(out.builder, 1, 1, launch));
        out.add(format::CreateLaunchReturned(out.builder, true));
        for (uint32_t i = 0; i < nodes; ++i) {
            starts[i] = i == 0 ? out.now + 5000 : durations[i - 1] + 300;
            durations[i] = 1000 + i * 7919 % 9000 + static_cast<int64_t>(random() % 500);
        }
        const std::vector<uint32_t> correlations(nodes, launch);
        out.add(format::CreateTimingsDirect(out.builder, &correlations, &ids, &starts, &durations));
        out.now = std::accumulate(starts.begin(), starts.end(), durations.back());
    }
    out.finish();
}

void write_dot_dump(const std::filesystem::path& path, Shape shape, uint32_t nodes) {
    std::minstd_rand random(nodes);
    std::string text = "digraph dot {\nsubgraph cluster_1 {\nlabel=\"graph_1\" graph[style=\"dashed\"];\n";
    for (uint32_t i = 0; i < nodes; ++i) {
        text += fmt::format(
            "\"graph_1_node_{0}\"[style=\"bold\" shape=\"octagon\" label=\"{0}\nsynthetic_kernel_{1}\n\"];\n",
            i, random() % kKernels);
    }
    for (const format::ListedEdge& edge : edges_of(shape, nodes))
        text += fmt::format("\"graph_1_node_{}\" -> \"graph_1_node_{}\";\n", edge.from(), edge.to());
    write_file(path, text + "}\n}\n");
}

}  // namespace graphlens::benchmarks
