#pragma once

#include "viewer/state/session.hpp"
#include "viewer/widgets/page.hpp"

namespace graphlens::viewer {

/// A page whose links select things.
class SubjectPage : public Page {
public:
    explicit SubjectPage(Session& session) : session_(session) {}

protected:
    Session& session() const { return session_; }
    const core::Trace& trace() const { return session_.trace(); }
    const core::Timing& timing() const { return session_.measures().timing; }

    Piece link(const QString& text, const Subject& subject) const;
    Piece link(core::NodeId node) const;
    Piece link(core::SegmentId segment) const;
    Piece link(core::GraphId graph) const;
    Piece link(core::BufferId buffer) const;

    /// The source line of a call.
    Piece place_link(const core::Call& call, const Subject& subject) const;

    /// Its badge, title and message.
    Pieces finding_line(size_t index) const;

    static Pieces time_cell(core::Time time);

private:
    Session& session_;
};

}  // namespace graphlens::viewer
