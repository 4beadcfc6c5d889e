#pragma once

#include <string>
#include <vector>

#include "core/analysis/timing_runs.hpp"
#include "viewer/state/selection.hpp"

namespace graphlens::viewer {

/// Something that took a stretch of time. `row` is its place in the trace's list of such things.
struct Block {
    enum class Kind : uint8_t {
        range,
        capture,
        launch,
        work,
        node,           ///< A row of Trace::timings.
        graph_segment,  ///< A launch.
        eager_segment,  ///< The first work of a run.
        launch_call,
        work_call,
        sync_call,
        failed_call,
        instantiation,
        update,
        allocation,
        release,
    };
    core::Time start = 0;
    core::Time end = 0;
    uint32_t row = 0;
    Kind kind = Kind::range;
    core::Time reach = 0;  ///< The latest end so far in its track, to search by.
};

/// In order of their starts. Blocks overlap only in a lane's last track.
using Track = std::vector<Block>;

struct Lane {
    std::string group;  ///< A thread or a stream, on its first lane.
    std::string name;
    std::vector<Track> tracks;
    /// For a lane of nodes, which has no tracks of its own: how many it shows for each launch in the lane
    /// above.
    size_t node_tracks = 0;

    size_t rows() const { return tracks.size() + node_tracks; }
};

/// A trace, ordered for drawing any stretch of it in time that depends only on the pixels.
class Lanes {
public:
    /// The name of the first lane, if any segment was timed.
    static constexpr const char* kSegments = "segments";

    explicit Lanes(const core::Trace& trace);

    size_t timed_nodes(core::LaunchId launch) const;
    std::vector<Track> node_tracks(const core::Trace& trace, core::LaunchId launch, size_t most) const;

    std::vector<Lane> lanes;
    Span whole;
    Span active;  ///< From the first capture or launch to the last.

private:
    /// Adds the streams that launch most graphs, the busiest on top. Returns the lanes of the others.
    std::vector<Lane> add_streams(const core::Trace& trace);

    core::RowsByLaunch rows_;
};

std::string name_of(const core::Trace& trace, const Block& block);
Subject subject_of(const core::Trace& trace, const Block& block);

}  // namespace graphlens::viewer
