#pragma once

#include <filesystem>
#include <memory>

#include "core/analysis/buffer_history.hpp"
#include "core/analysis/outcome.hpp"
#include "core/analysis/processes.hpp"
#include "core/support/progress.hpp"
#include "exporters/layout/scene.hpp"
#include "exporters/subject.hpp"
#include "viewer/timeline/lanes.hpp"

namespace graphlens::viewer {

/// An open source, with all that is worked out once. It never changes, so any thread may read it.
struct Document {
    /// The gravest finding of an item.
    struct Mark {
        std::optional<core::Severity> own;
        std::optional<core::Severity> within;  ///< Its own, or one of anything below it.
    };

    Document(std::filesystem::path source, core::Trace contents);
    Document(const Document&) = delete;
    Document& operator=(const Document&) = delete;

    /// As the exporters take it.
    exporters::Subject subject(const core::Focus& focus) const;

    std::filesystem::path path;
    core::Trace trace;
    std::vector<core::Finding> findings;
    std::vector<core::Outcome> outcomes;
    core::BufferHistories buffers;
    layout::Hierarchy hierarchy;
    std::shared_ptr<const layout::Scene> first_scene;
    std::vector<Mark> marks;  ///< By ItemId.
    Lanes lanes;
};

/// The times of a document, or of a stretch of it.
struct Measures : core::Analysis {
    Measures(const Document& document, std::optional<Span> stretch);

    std::optional<Span> range;
    core::Focus focus;
    std::vector<core::ProcessTimes> processes;
    std::vector<core::Edge> critical_edges;
    std::vector<bool> critical;  ///< By NodeId.
    /// By ItemId: the sum of the medians of its nodes and steps, with a body's for each of its passes.
    std::vector<core::Time> item_times;
};

}  // namespace graphlens::viewer
