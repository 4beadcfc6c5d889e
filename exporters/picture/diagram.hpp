#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/timing.hpp"
#include "exporters/subject.hpp"

/// What a picture of a trace shows, before any layout. Its text may hold any of the user's bytes.
namespace graphlens::exporters {

/// A node, a step of an eager segment, or several of them folded together.
struct Box {
    std::string title;
    std::vector<std::string> details;
    std::string tooltip;
    core::NodeKind kind = core::NodeKind::kernel;
    size_t folded = 0;      ///< How many nodes or steps it stands for, if it is a fold.
    core::Time median = 0;  ///< Of one run. For a fold, the sum of its parts'. 0 if it was not timed.
    double share = 0;
    std::optional<core::Severity> mark;  ///< Its gravest finding.
};

/// Between two of a cluster's boxes.
struct Arrow {
    uint32_t from = 0;
    uint32_t to = 0;
    bool programmatic = false;
};

struct Note {
    std::string title;
    std::string text;
    core::Severity severity = core::Severity::note;
};

/// It holds either boxes with their bodies, or only other clusters.
struct Cluster {
    enum class Kind : uint8_t { whole, graph, eager, unfinished, body };
    Kind kind = Kind::whole;
    std::vector<std::string> heading;
    core::Time total = 0;
    std::vector<Box> boxes;
    std::vector<Arrow> arrows;
    std::vector<Note> notes;
    std::vector<Cluster> inner;
    uint32_t owner = 0;  ///< Bodies: the box, in the cluster around it, that runs it.
};

/// A cluster for each segment in focus, and for each graph that is in none. `timing` has the subject's focus.
Cluster make_diagram(const Subject& subject, const core::Timing& timing);

}  // namespace graphlens::exporters
