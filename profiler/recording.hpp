#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

/// The recorder as a library, graphlens::profiler. See docs/testing.md.
namespace graphlens::profiler {

struct Times {
    uint64_t count = 0;  ///< 0 if it was not timed.
    std::chrono::nanoseconds median{};
    std::chrono::nanoseconds p99{};
};

/// What a program did with CUDA between two moments.
struct Recording {
    struct Finding {
        enum class Severity : uint8_t { note, warning, error };
        std::string id;
        Severity severity = Severity::error;
        std::string file;  ///< With `line`, the place at fault.
        uint32_t line = 0;
        std::string text;  ///< As `graphlens check` prints it.
    };
    struct Node {
        std::string work;  ///< A kernel's name, or words such as "copy HtoD 4 KiB".
        std::string name;  ///< Its operator, module or NVTX range, if it has one.
        Times times;
    };
    struct Graph {
        uint64_t launches = 0;
        Times times;
        std::vector<Node> nodes;
    };
    struct Segment {
        bool is_graph = false;
        std::string name;
        std::string reason;
        Times times;
    };

    std::vector<Finding> findings;
    /// Why it cannot vouch for the program: it saw no work, it is incomplete, or the GPU faulted.
    std::vector<std::string> problems;
    std::vector<Graph> graphs;  ///< Those that were launched.
    std::vector<Segment> segments;
    uint64_t captures = 0;
    uint64_t recaptures = 0;  ///< Graphs that were built by a call that had built an earlier one.
    std::string report;       ///< As `graphlens report` prints it.
};

inline std::ostream& operator<<(std::ostream& out, const Recording& recording) {
    return out << '\n' << recording.report;
}

struct RecorderOptions {
    std::filesystem::path trace;         ///< Where to keep the trace, if anywhere.
    std::filesystem::path suppressions;  ///< As for `graphlens check`.
};

/// Records every thread, from its construction until stop(). One at a time. A program that links it is
/// watched from its start, so buffers and graphs from before are known. Failures throw std::runtime_error.
class [[gnu::visibility("default")]] Recorder {
public:
    explicit Recorder(const RecorderOptions& options = {});
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;
    ~Recorder();

    /// Like the constructor, it first waits for the current device, unless a capture is under way.
    Recording stop();

private:
    struct Part;
    std::unique_ptr<Part> part_;
};

}  // namespace graphlens::profiler
