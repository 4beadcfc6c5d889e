#include "exporters/dot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/support/text.hpp"
#include "exporters/formats.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

constexpr size_t kLineWidth = 44;
constexpr size_t kLongestParagraph = 400;

/// Printable text as part of a DOT string. Graphviz would read backslashes and HTML entities in it.
std::string escaped(std::string_view text) {
    std::string result;
    for (const char next : text) {
        if (next == '\\' || next == '"') result += '\\';
        result += next;
        if (next == '&') result += "amp;";
    }
    return result;
}

std::string line(std::string_view text) { return escaped(abbreviate(printable(text), kLineWidth)); }

/// Lines that are aligned left.
std::string paragraph(std::string_view text) {
    std::string result;
    for (const std::string& part :
         wrap(abbreviate(printable(text), kLongestParagraph), kLineWidth, kLineWidth)) {
        result += line(part) + "\\l";
    }
    return result;
}

/// These stay apart for people who confuse red and green.
std::string_view colour_of(core::Severity severity) {
    return severity == core::Severity::error     ? "#c2185b"
           : severity == core::Severity::warning ? "#7b1fa2"
                                                 : "#1565c0";
}

/// From white to orange.
std::string heat_colour(double heat) {
    const auto channel = [&](int hottest) { return 255 - std::lround((255 - hottest) * heat); };
    return fmt::format("#{:02x}{:02x}{:02x}", channel(253), channel(174), channel(84));
}

std::string_view shape_of(const Box& box) {
    if (box.folded != 0) return "shape=box3d, style=filled";
    const bool work = box.kind == core::NodeKind::kernel || box.kind == core::NodeKind::planned;
    return work ? "style=\"filled,rounded\"" : "style=filled";
}

std::string_view look_of(Cluster::Kind kind) {
    switch (kind) {
        case Cluster::Kind::eager:
            return R"(style="filled,dashed", fillcolor="#fff8e1", color="#a06800", penwidth=2)";
        case Cluster::Kind::unfinished:
            return R"(style="filled,dashed", fillcolor="#fdf0f4", color="#c2185b", penwidth=2)";
        case Cluster::Kind::body:
            return R"(style="filled,rounded", fillcolor="#dfe9f5", color="#7d93ad", penwidth=1)";
        default: return R"(style="filled,rounded", fillcolor="#eef4fb", color="#3f6fa3", penwidth=1.5)";
    }
}

core::Time longest_median(const Cluster& cluster) {
    core::Time longest = 0;
    for (const Box& box : cluster.boxes) longest = std::max(longest, box.median);
    for (const Cluster& inner : cluster.inner) longest = std::max(longest, longest_median(inner));
    return longest;
}

/// Box i of cluster c is named c<c>_<i>.
class DotWriter {
public:
    DotWriter(std::ostream& out, core::Time longest)
        : out_(out), longest_(std::max<core::Time>(longest, 1)) {}

    void write_contents(const Cluster& cluster) {
        const size_t id = clusters_++;
        std::string heading;
        for (const std::string& text : cluster.heading) heading += paragraph(text);
        out_ << fmt::format("label=\"{}\"\n", heading);
        for (size_t i = 0; i < cluster.boxes.size(); ++i) write_box(cluster.boxes[i], id, i);
        for (const Arrow& arrow : cluster.arrows) {
            out_ << fmt::format("c{0}_{1} -> c{0}_{2}{3}\n", id, arrow.from, arrow.to,
                                arrow.programmatic ? " [arrowhead=empty, tooltip=programmatic]" : "");
        }
        write_notes(cluster, id);
        // Graphviz draws no cluster without a node.
        if (cluster.boxes.empty() && cluster.inner.empty() && cluster.kind != Cluster::Kind::whole) {
            out_ << fmt::format("c{}_0 [shape=plaintext, label=\"no GPU work\"]\n", id);
        }
        for (const Cluster& inner : cluster.inner) {
            const size_t inner_id = clusters_;
            out_ << fmt::format("subgraph cluster_{} {{\ngraph [{}]\n", inner_id, look_of(inner.kind));
            write_contents(inner);
            out_ << "}\n";
            if (inner.kind != Cluster::Kind::body) continue;
            out_ << fmt::format("c{0}_{1} -> c{2}_0 [style=dotted, lhead=cluster_{2}, minlen=2]\n", id,
                                inner.owner, inner_id);
        }
    }

private:
    void write_box(const Box& box, size_t id, size_t index) {
        std::string label = line(box.title);
        for (const std::string& detail : box.details) label += "\\n" + line(detail);
        if (box.folded != 0) label += fmt::format("\\n{} folded", count_of(box.folded, "node"));
        if (box.median != 0) {
            label += fmt::format("\\n{}, {}", duration_text(box.median), percent(box.share));
        }
        out_ << fmt::format(
            R"(c{}_{} [label="{}", tooltip="{}", {}, fillcolor="{}")", id, index, label,
            escaped(abbreviate(printable(box.tooltip.empty() ? box.title : box.tooltip), kLongestParagraph)),
            shape_of(box), heat_colour(static_cast<double>(box.median) / static_cast<double>(longest_)));
        if (box.mark) out_ << fmt::format(", color=\"{}\", penwidth=3", colour_of(*box.mark));
        out_ << "]\n";
    }

    void write_notes(const Cluster& cluster, size_t id) {
        for (size_t i = 0; i < cluster.notes.size(); ++i) {
            const Note& note = cluster.notes[i];
            out_ << fmt::format(R"(note{}_{} [shape=note, style=filled, fillcolor=white, label="{}{}", )", id,
                                i, paragraph(note.title), paragraph(note.text))
                 << fmt::format("color=\"{0}\", fontcolor=\"{0}\", penwidth=2]\n", colour_of(note.severity));
            // What broke a capture came after its last node.
            if (cluster.kind == Cluster::Kind::unfinished && !cluster.boxes.empty()) {
                out_ << fmt::format("c{0}_{1} -> note{0}_{2} [style=dashed, color=\"{3}\"]\n", id,
                                    cluster.boxes.size() - 1, i, colour_of(note.severity));
            }
        }
    }

    std::ostream& out_;
    core::Time longest_;
    size_t clusters_ = 0;
};

}  // namespace

void write_dot(const Cluster& diagram, std::ostream& out) {
    // Fixed-width text fits its box whichever font the reader has. The limits bound the time that layout
    // spends on polish.
    out << R"(digraph graphlens {
graph [fontname=Courier, fontsize=11, labelloc=t, labeljust=l, compound=true, newrank=true, ranksep=0.25, nodesep=0.3, pad=0.2, nslimit=5, mclimit=0.5]
node [fontname=Courier, fontsize=10, shape=box, color="#55606e", height=0.3, margin="0.1,0.05"]
edge [color="#55606e", arrowsize=0.6]
)";
    DotWriter(out, longest_median(diagram)).write_contents(diagram);
    out << "}\n";
}

void write_dot(const Subject& subject, std::ostream& out) {
    write_dot(make_diagram(subject, core::analyze_timing(subject.trace, subject.focus)), out);
}

}  // namespace graphlens::exporters
