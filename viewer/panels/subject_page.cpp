#include "viewer/panels/subject_page.hpp"

#include "core/checks/support/phrases.hpp"
#include "core/model/stack_queries.hpp"
#include "exporters/wording.hpp"
#include "viewer/graph/labels.hpp"
#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {

Page::Piece SubjectPage::link(const QString& text, const Subject& subject) const {
    return {.text = text, .link = [this, subject] { session_.follow(subject); }};
}

Page::Piece SubjectPage::link(core::NodeId node) const {
    const std::string name =
        exporters::node_path(trace(), node) + " " + node_name(trace(), node).toStdString();
    return link(shown(abbreviate(name, 56)), node);
}

Page::Piece SubjectPage::link(core::SegmentId segment) const {
    if (!segment) return {};
    return link(shown(abbreviate(printable(trace().segments[segment].name), 32)),
                session_.document().hierarchy.of_segment[segment.index]);
}

Page::Piece SubjectPage::link(core::GraphId graph) const {
    if (!graph) return {};
    return link(shown(core::checks::graph_name(trace(), graph)),
                session_.document().hierarchy.of_graph[graph.index]);
}

Page::Piece SubjectPage::link(core::BufferId buffer) const {
    return link(shown(core::checks::buffer_name(trace().buffers[buffer])), buffer);
}

Page::Piece SubjectPage::place_link(const core::Call& call, const Subject& subject) const {
    return link(call.stack ? shown(abbreviate(printable(core::place_of(trace(), call)), 48)) : "(no stack)",
                subject);
}

Page::Pieces SubjectPage::finding_line(size_t index) const {
    const core::Finding& finding = session_.document().findings[index];
    Piece title = link(shown(exporters::finding_title(finding)), FindingAt{index});
    title.style = Style::strong;
    title.colour = theme().of(finding.severity);
    title.image = badge_picture(finding.severity);
    return {title, {"  " + shown(finding.message)}};
}

Page::Pieces SubjectPage::time_cell(core::Time time) { return {{time != 0 ? duration_text(time) : ""}}; }

}  // namespace graphlens::viewer
