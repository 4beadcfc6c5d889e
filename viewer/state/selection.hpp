#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "exporters/layout/hierarchy.hpp"

namespace graphlens::viewer {

namespace layout = exporters::layout;
struct Document;

struct Span {
    core::Time start = 0;
    core::Time end = 0;

    core::Time length() const { return end - start; }
    bool operator==(const Span&) const = default;
};

/// Rows of the document's and its measures' lists.
struct FindingAt {
    size_t index = 0;
    size_t evidence = 0;
};
struct RangeAt {
    size_t index = 0;
};
struct TimingAt {
    size_t row = 0;
};
struct CallAt {
    core::Call call;
    std::string title;
};
struct OperatorNamed {
    core::SegmentId segment;
    std::string name;
};
struct SourceLine {
    std::string file;
    uint32_t line = 0;
};

/// What the user picked, in whichever view.
using Subject = std::variant<std::monostate, layout::ItemId, core::NodeId, core::LaunchId, core::WorkId,
                             core::BufferId, core::CaptureId, core::FailureId, FindingAt, RangeAt, TimingAt,
                             CallAt, OperatorNamed, SourceLine>;

/// A subject, and what stands for it in each view.
struct Selection {
    Subject subject;
    layout::ItemId item;
    core::NodeId node;
    std::vector<core::NodeId> related;
    core::LaunchId launch;
    core::BufferId buffer;
    core::Call call;
    core::StackId frame;  ///< The part of the call's stack that starts at the source line to show.
    std::optional<Span> moment;

    const void* origin = nullptr;  ///< The view that made it, which need not move.
    bool followed = false;         ///< The views zoom in on it.
};

Selection resolve(const Document& document, const Subject& subject);

}  // namespace graphlens::viewer
