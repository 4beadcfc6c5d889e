#include <algorithm>
#include <numeric>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "exporters/wording.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/subject_page.hpp"
#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {
namespace {

constexpr size_t kMostRows = 8;
constexpr size_t kMostSegments = 16;

/// The positions of the `most` greatest of `count` costs, the greatest first.
template <class Cost>
std::vector<uint32_t> costliest(size_t count, size_t most, const Cost& cost) {
    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), cost);
    order.resize(std::min(count, most));
    return order;
}

template <class Value>
std::span<const Value> first_of(const std::vector<Value>& values, size_t most = kMostRows) {
    return std::span(values).first(std::min(values.size(), most));
}

class Summary : public SubjectPage {
public:
    explicit Summary(Session& shared) : SubjectPage(shared) {
        for (const auto signal : {&Session::measured, &Session::restyled})
            connect(&shared, signal, this, [this] { rewrite([this] { write(); }); });
    }

private:
    void write() {
        add({{shown(session().document().path.filename().string()), Style::large},
             {"   " + origin(), Style::faint}});
        add_tiles(tiles());
        write_findings();
        write_processes();
        write_segments();
        write_boundaries();
        write_nodes();
        write_bodies();
        write_scopes();
        write_idle_gaps();
    }

    QString origin() const {
        if (trace().origin == core::Trace::Origin::plan) return "the plan of a model, which has not run";
        if (trace().origin == core::Trace::Origin::dot_dump) return "a DOT dump of the CUDA driver's";
        QStringList parts;
        if (!trace().processes.empty()) {
            const core::Process& first = *trace().processes.begin();
            parts << shown(base_name(first.program)) << shown(first.gpu);
        }
        if (trace().processes.size() > 1) parts << shown(count_of(trace().processes.size(), "process"));
        parts << duration_text(trace().duration);
        parts.removeAll("");
        return parts.join(", ");
    }

    static Pieces tile(const QString& figure, const QString& meaning, const QColor& colour = {}) {
        return {{figure, Style::large, colour}, {'\n' + meaning, Style::faint}};
    }

    Pieces findings_tile() const {
        const auto& findings = session().document().findings;
        QStringList counts;
        for (const auto severity : {core::Severity::error, core::Severity::warning, core::Severity::note}) {
            if (const auto count = std::ranges::count(findings, severity, &core::Finding::severity);
                count > 0)
                counts << shown(count_of(count, core::severity_name(severity)));
        }
        if (counts.empty()) {
            if (!session().document().outcomes.empty())
                return tile("Failed", "with no finding to explain it", theme().error);
            const bool blind = std::ranges::any_of(trace().gaps, &core::Gap::hides_faults);
            return blind ? tile("Cannot judge", "the recording is incomplete", theme().warning)
                         : tile("No findings", "in what was recorded");
        }
        const QString gravest = counts.takeFirst();
        return tile(gravest, counts.empty() ? "found" : counts.join(", "), theme().of(findings[0].severity));
    }

    Row tiles() const {
        const Measures& measures = session().measures();
        Row row;
        if (trace().origin == core::Trace::Origin::recording) row.push_back(findings_tile());
        if (const auto share = measures.gpu.share_in_graphs()) {
            row.push_back(tile(shown(exporters::percent(*share)), measures.gpu.by_time
                                                                      ? "of GPU time is in graphs"
                                                                      : "of GPU operations are in graphs"));
        }
        const auto eager =
            std::ranges::count(trace().segments, core::Segment::Kind::eager, &core::Segment::kind);
        std::string contents = count_of(trace().nodes.size(), "node");
        if (eager > 0) contents += ", " + count_of(eager, "eager segment");
        row.push_back(
            tile(shown(count_of(core::outermost_graphs(trace()).size(), "graph")), shown(contents)));
        if (const core::Sampling& sampling = timing().sampling; sampling.launches > 0) {
            const core::Times round = core::slowest_round(measures.rounds).times;
            const QString launches = shown(count_of(sampling.launches, "launch"));
            row.push_back(round ? tile(duration_text(round.median), "a round; " + launches + " in all")
                                : tile(launches, QString("%1 timed").arg(sampling.timed_launches)));
        }
        return row;
    }

    void write_findings() {
        const Document& document = session().document();
        if (document.findings.empty() && document.outcomes.empty() && trace().gaps.empty()) return;
        add_heading("Findings");
        for (size_t i = 0; i < std::min(document.findings.size(), kMostRows); ++i) {
            Pieces line = finding_line(i);
            line.insert(line.end(),
                        {{"  "}, place_link(document.findings[i].evidence[0].call, FindingAt{i})});
            add(line);
        }
        add_rest(document.findings.size(), kMostRows, "more finding");
        for (const core::Outcome& outcome : document.outcomes) {
            Pieces line{
                {shown(outcome.message) + "  ", Style::plain, {}, badge_picture(core::Severity::error)}};
            if (!outcome.evidence.empty()) {
                const core::Call& call = outcome.evidence[0].call;
                line.push_back(place_link(call, CallAt{call, outcome.message}));
            }
            add(line);
        }
        for (size_t i = 0; i < std::min(trace().gaps.size(), kMostRows); ++i)
            add({{"Not seen: " + shown(trace().gaps[i].message), Style::faint}});
        add_rest(trace().gaps.size(), kMostRows, "more gap");
    }

    void add_rest(size_t count, size_t listed, std::string_view noun) {
        if (count > listed) add({{"and " + shown(count_of(count - listed, noun)), Style::faint}});
    }

    static Pieces share_cell(double share) {
        if (share <= 0) return {};
        const QImage bar = picture({60, 10}, [&](QPainter& painter) {
            painter.fillRect(0, 0, 60, 10, theme().tint(theme().faint, 0.2));
            painter.fillRect(QRectF(0, 0, 60 * share, 10),
                             theme().dark ? theme().hot.lighter() : theme().hot);
        });
        return {{shown(exporters::percent(share)) + " "}, {.image = bar}};
    }

    static Row with_times(Row row, const core::Times& times) {
        row.insert(row.end(), {time_cell(times.median), time_cell(times.p99), share_cell(times.share)});
        return row;
    }

    void write_processes() {
        const Measures& measures = session().measures();
        if (measures.processes.size() < 2) return;
        std::vector<Row> rows;
        for (const auto& [process, round, gpu] : first_of(measures.processes)) {
            rows.push_back({{{shown(exporters::process_name(trace(), process))}},
                            time_cell(round.median),
                            time_cell(round.p99),
                            share_cell(gpu.share_in_graphs().value_or(0)),
                            time_cell(gpu.idle)});
        }
        add_heading("Processes, the slowest first");
        add_table({{"Process"}, {"Round", true}, {"p99", true}, {"In graphs", true}, {"GPU idle", true}},
                  rows);
        add_rest(measures.processes.size(), kMostRows, "more process");
    }

    void write_segments() {
        if (trace().segments.empty()) return;
        std::vector<uint32_t> listed = costliest(trace().segments.size(), kMostSegments,
                                                 [&](uint32_t i) { return timing().segments[i].total; });
        std::ranges::sort(listed);
        const bool ran = trace().origin == core::Trace::Origin::recording;
        std::vector<Row> rows;
        for (const uint32_t i : listed) {
            const core::SegmentId id{i};
            const core::Segment& segment = trace().segments[id];
            const bool eager = segment.kind == core::Segment::Kind::eager;
            const auto& hierarchy = session().document().hierarchy;
            Row row{{link(id)},
                    {{shown(exporters::segment_kind_name(segment.kind)), Style::plain,
                      eager ? theme().eager : QColor()}},
                    {{QString::number(hierarchy.items[hierarchy.of_segment[i]].contents)}}};
            if (ran) {
                row.push_back({{QString::number(timing().of(id).runs)}});
                row = with_times(row, timing().of(id));
            }
            row.push_back({{shown(segment.reason), Style::faint}});
            rows.push_back(row);
        }
        std::vector<Heading> headings{{"Segment"}, {"Kind", true}, {"Size", true}};
        if (ran)
            headings.insert(headings.end(),
                            {{"Runs", true}, {"Median", true}, {"p99", true}, {"Share", true}});
        headings.push_back({"Reason"});
        add_heading("Segments");
        add_table(headings, rows);
        add_rest(trace().segments.size(), kMostSegments, "cheaper segment");
    }

    void write_boundaries() {
        const auto& boundaries = session().measures().boundaries;
        std::vector<Row> rows;
        for (const uint32_t i : costliest(boundaries.size(), kMostRows,
                                          [&](uint32_t at) { return boundaries[at].cost.total; })) {
            const core::Boundary& boundary = boundaries[i];
            if (boundary.cost.total == 0) continue;
            rows.push_back({{link(boundary.from),
                             {" → "},
                             link(boundary.to),
                             {boundary.next_round ? " (next round)" : "", Style::faint}},
                            time_cell(boundary.cost.median),
                            share_cell(boundary.cost.share),
                            time_cell(boundary.waiting),
                            time_cell(boundary.copies),
                            time_cell(boundary.eager_work),
                            time_cell(boundary.relaunch)});
        }
        if (rows.empty()) return;
        add_heading("Costliest boundaries");
        add_table({{"Between"},
                   {"Median", true},
                   {"Share", true},
                   {"Idle", true},
                   {"Copies", true},
                   {"Eager", true},
                   {"Relaunch", true}},
                  rows);
    }

    void write_nodes() {
        std::vector<Row> rows;
        for (const uint32_t i : costliest(trace().nodes.size(), kMostRows,
                                          [&](uint32_t at) { return timing().nodes[at].total; })) {
            const core::NodeId id{i};
            if (timing().of(id))
                rows.push_back(with_times({{link(id)}, {link(trace().nodes[id].graph)}}, timing().of(id)));
        }
        const core::Sampling& sampling = timing().sampling;
        if (rows.empty()) {
            if (sampling.launches > 0) add({{"No launch had its nodes timed.", Style::faint}});
            return;
        }
        add_heading("Costliest nodes");
        add_table({{"Node"}, {"Graph"}, {"Median", true}, {"p99", true}, {"Share", true}}, rows);
        add({{QString("Nodes were timed in %1 of ").arg(sampling.traced_launches) +
                  shown(count_of(sampling.launches, "launch")) + ".",
              Style::faint}});
    }

    void write_bodies() {
        const std::vector<core::BodyTimes>& bodies = timing().bodies;
        if (bodies.empty()) return;
        std::vector<Row> rows;
        for (const uint32_t i :
             costliest(bodies.size(), kMostRows, [&](uint32_t at) { return bodies[at].pass.total; })) {
            const core::BodyTimes& row = bodies[i];
            const Piece name = link(shown(exporters::body_name(trace(), row.body)),
                                    session().document().hierarchy.of_graph[row.body.index]);
            rows.push_back(with_times({{name},
                                       {link(core::top_graph(trace(), row.body))},
                                       {{QString::number(row.passes_per_launch, 'f', 1)}}},
                                      row.pass));
        }
        add_heading("Conditional bodies, by pass");
        add_table(
            {{"Body"}, {"Graph"}, {"Per launch", true}, {"Median", true}, {"p99", true}, {"Share", true}},
            rows);
    }

    void write_scopes() {
        std::vector<Row> rows;
        for (const core::ScopeTimes& row : timing().scopes) {
            if (rows.size() == kMostRows || core::names_engine(trace(), row.scope)) continue;
            const std::string name = abbreviate(printable(exporters::scope_path(trace(), row.scope)), 56);
            rows.push_back(with_times({{{shown(name)}}, {{row.captured ? "capture" : "calls"}}}, row.times));
        }
        if (rows.empty()) return;
        add_heading("Costliest NVTX ranges");
        add_table({{"Range"}, {"Around"}, {"Median", true}, {"p99", true}, {"Share", true}}, rows);
    }

    void write_idle_gaps() {
        std::vector<Row> rows;
        for (const core::IdleGap& gap : first_of(session().measures().gpu.longest_gaps, 3)) {
            rows.push_back(
                {time_cell(gap.span.duration()),
                 time_cell(gap.span.start),
                 {{shown(core::api_of(trace(), gap.next))}},
                 {link(shown(abbreviate(printable(exporters::segment_or_place(trace(), gap.next)), 48)),
                       CallAt{gap.next, "The end of an idle gap"})}});
        }
        if (rows.empty()) return;
        add_heading("Longest idle gaps");
        add_table({{"Idle", true}, {"From", true}, {"Until the GPU got"}, {"At"}}, rows);
    }
};

}  // namespace

QWidget* make_summary(Session& session) { return new Summary(session); }

}  // namespace graphlens::viewer
