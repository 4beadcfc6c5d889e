// Writes a made-up trace with the real writer, for timing the commands that read traces. Its program is named
// "synthetic". Usage: synthetic_trace SHAPE TIMINGS OUT

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "core/format/records.hpp"
#include "core/format/trace_file.hpp"
#include "core/support/annotations.hpp"
#include "core/support/error.hpp"

namespace graphlens {
namespace {

struct Shape {
    std::string_view name;
    uint32_t graphs;  ///< Launched in turn. Between several, there is an eager kernel and a wait.
    uint32_t nodes;
    uint32_t passes;        ///< With more than 1, the nodes are the body of a WHILE node.
    uint32_t traced_every;  ///< The other launches are timed only as a whole.
};

constexpr std::array<Shape, 6> kShapes = {{{"model", 1, 1000, 1, 1},
                                           {"pieces", 8, 50, 1, 1},
                                           {"large", 1, 50'000, 1, 1},
                                           {"loop", 1, 20, 100, 1},
                                           {"sampled", 1, 1000, 1, 50},
                                           {"calls", 8, 2, 1, 1}}};

class Program {
public:
    Program(const Shape& shape, const std::filesystem::path& path) : shape_(shape), file_(path) {}

    void run(uint64_t timings) {
        file_.publish();
        file_.append(
            0, format::finish_record(builder_, nullptr, format::CreateRecordingStarted(builder_, now_)));
        builder_.Clear();
        define();
        for (uint32_t graph = 1; graph <= shape_.graphs; ++graph) build(graph);
        for (uint64_t round = 0; timed_ < timings; ++round) {
            push("step", annotations::Category::none);
            for (uint32_t graph = 1; graph <= shape_.graphs; ++graph) {
                launch(graph, round % shape_.traced_every == 0);
                if (shape_.graphs > 1) work_eagerly();
            }
            pop();
        }
        write_timings();
        file_.append(1, records_);
        file_.append(0,
                     format::finish_record(builder_, nullptr, format::CreateRecordingEnded(builder_, now_)));
    }

private:
    static constexpr uint32_t kKernels = 200;
    static constexpr uint32_t kNodesPerLayer = 25;
    static constexpr uint64_t kBuffers = 0x7f0000000000;
    static constexpr uint64_t kBufferBytes = 1U << 20U;
    enum Api : uint8_t { none, graph_launch, kernel_launch, synchronize };

    template <class Table>
    void add(flatbuffers::Offset<Table> event, Api api = none) {
        const int64_t start = std::exchange(now_, now_ + 200 + noise(400));
        const format::Call call(start, now_, 1, api, api);
        records_ += format::finish_record(builder_, &call, event);
        builder_.Clear();
        if (records_.size() >= format::kUsualChunkBytes) file_.append(1, std::exchange(records_, {}));
    }

    int64_t noise(uint32_t most) { return static_cast<int64_t>(random_() % most); }

    void push(const std::string& name, annotations::Category category) {
        add(format::CreateRangeStartedDirect(builder_, annotations::kDomain, name.c_str(),
                                             static_cast<uint32_t>(category)));
    }

    void pop() { add(format::CreateRangeEndedDirect(builder_, annotations::kDomain)); }

    void define() {
        add(format::CreateProcessStartedDirect(builder_, 1, "synthetic"));
        for (const char* api : {"cudaGraphLaunch", "cudaLaunchKernel", "cudaStreamSynchronize"})
            define_place(api);
        add(format::CreateThreadDefinedDirect(builder_, 1, "synthetic"));
        add(format::CreateStreamDefined(builder_, format::StreamKind::non_blocking, 1));
        for (uint32_t i = 0; i < kKernels; ++i) {
            const std::vector parameter = {format::CreateParameter(builder_, 0, sizeof(uint64_t))};
            add(format::CreateKernelDefinedDirect(builder_, fmt::format("synthetic_kernel_{}", i).c_str(),
                                                  &parameter));
            add(format::CreateAllocated(builder_, format::MemoryKind::device, kBuffers + i * kBufferBytes,
                                        kBufferBytes));
        }
    }

    void define_place(const char* api) {
        const std::vector location = {
            format::CreateLocationDirect(builder_, "main", "synthetic.py", ++places_, api)};
        add(format::CreateFrameDefinedDirect(builder_, format::Language::python, nullptr, 0, &location));
        const std::vector<format::StackLink> link = {{places_, 0}};
        add(format::CreateStacksDefinedDirect(builder_, &link));
        add(format::CreateNameDefinedDirect(builder_, api));
    }

    flatbuffers::Offset<format::Operation> kernel(uint32_t number) {
        const format::Extent extent(128, 1, 1);
        const uint64_t address = kBuffers + number % kKernels * kBufferBytes;
        const auto arguments =
            builder_.CreateVector(reinterpret_cast<const uint8_t*>(&address), sizeof(address));
        return format::CreateOperation(builder_, 0, 1 + number % kKernels, &extent, &extent, 0, arguments);
    }

    static uint64_t handle(uint32_t graph, uint32_t node) { return uint64_t{graph} << 32U | node; }

    void build(uint32_t graph) {
        std::vector<format::ListedNode> nodes;
        std::vector<format::ListedEdge> edges;
        for (uint32_t node = 0; node < shape_.nodes; ++node) {
            push(fmt::format("layer {}", node / kNodesPerLayer), annotations::Category::none);
            push(fmt::format("operator {}", node), annotations::Category::op);
            add(format::CreateNodeDescribed(builder_, handle(graph, node), graph, 0, true, kernel(node)),
                kernel_launch);
            pop();
            pop();
            nodes.emplace_back(handle(graph, node), handle(graph, node));
            if (node > 0) edges.emplace_back(node - 1, node, false);
        }
        std::vector<flatbuffers::Offset<format::GraphPart>> parts;
        if (shape_.passes > 1) {
            constexpr uint8_t kConditional = 13;
            const uint64_t loop = handle(graph, shape_.nodes);
            add(format::CreateNodeDescribed(
                builder_, loop, graph, 0, true,
                format::CreateOperationDirect(builder_, kConditional, 0, nullptr, nullptr, 0, nullptr, 0, 0,
                                              0, "WHILE")));
            const std::vector<format::ListedNode> outer = {{loop, loop}};
            const std::vector<format::ListedEdge> no_edges;
            parts.push_back(format::CreateGraphPartDirect(builder_, 0, 0, &outer, &no_edges));
        }
        parts.push_back(format::CreateGraphPartDirect(builder_, 0, 0, &nodes, &edges));
        add(format::CreateGraphListedDirect(builder_, graph, &parts));
        add(format::CreateInstantiated(builder_, graph, graph));
    }

    /// CUPTI names no launch for the nodes of a conditional's body.
    void launch(uint32_t graph, bool traced) {
        add(format::CreateLaunchBegan(builder_, graph, 1, ++correlation_), graph_launch);
        add(format::CreateLaunchReturned(builder_, true));
        if (!traced)
            time(correlation_, format::kWholeLaunch, shape_.nodes * 5000 + noise(shape_.nodes * 100));
        for (uint32_t pass = 0; traced && pass < shape_.passes; ++pass) {
            for (uint32_t node = 0; node < shape_.nodes; ++node) {
                const int64_t stall = noise(10'000) == 0 ? noise(2'000'000) : 0;
                time(shape_.passes > 1 ? 0 : correlation_, handle(graph, node),
                     1000 + node * 7919 % 9000 + noise(600) + stall);
            }
        }
    }

    void work_eagerly() {
        add(format::CreateWorkSubmitted(builder_, 1, ++correlation_, kernel(0)), kernel_launch);
        time(correlation_, 0, 3000 + noise(500));
        add(format::CreateSynchronized(builder_, format::SyncKind::host_waits_for_stream, 1), synchronize);
    }

    void time(uint32_t correlation, uint64_t id, int64_t duration) {
        constexpr size_t kRowsPerRecord = 5000;  // What one of CUPTI's buffers holds.
        now_ += 200 + noise(200);
        correlations_.push_back(correlation);
        ids_.push_back(id);
        starts_.push_back(now_ - std::exchange(last_start_, now_));
        durations_.push_back(duration);
        now_ += duration;
        ++timed_;
        if (ids_.size() == kRowsPerRecord) write_timings();
    }

    void write_timings() {
        add(format::CreateTimingsDirect(builder_, &correlations_, &ids_, &starts_, &durations_));
        correlations_.clear();
        ids_.clear();
        starts_.clear();
        durations_.clear();
        last_start_ = 0;
    }

    Shape shape_;
    format::TraceWriter file_;
    format::Builder builder_;
    std::string records_;
    std::minstd_rand random_{shape_.nodes};
    int64_t now_ = 1'000'000;
    uint32_t places_ = 0;
    uint32_t correlation_ = 0;
    uint64_t timed_ = 0;
    int64_t last_start_ = 0;
    std::vector<uint32_t> correlations_;
    std::vector<uint64_t> ids_;
    std::vector<int64_t> starts_;
    std::vector<int64_t> durations_;
};

}  // namespace
}  // namespace graphlens

int main(int count, char** arguments) {
    using graphlens::kShapes;
    try {
        const auto* shape =
            count == 4 ? std::ranges::find(kShapes, arguments[1], &graphlens::Shape::name) : kShapes.end();
        if (shape == kShapes.end())
            throw graphlens::InputError(
                "usage: synthetic_trace model|pieces|large|loop|sampled|calls TIMINGS OUT");
        graphlens::Program(*shape, arguments[3]).run(std::stoull(arguments[2]));
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 2;
    }
}
