#include "core/model/graph_queries.hpp"
#include "exporters/diff_report.hpp"
#include "exporters/json.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

Json time_change(const core::TimeChange& time) {
    return {{"before", times_json(time.before)},
            {"after", times_json(time.after)},
            {"change", time.before && time.after ? Json(time.change()) : Json()},
            {"verdict", core::verdict_name(time.verdict)}};
}

Json node(const core::Trace& trace, core::NodeId id) {
    if (!id) return nullptr;
    return {{"node", node_path(trace, id)},
            {"work", core::describe(trace, trace.operations[trace.nodes[id].operation])},
            {"operator", core::operator_name(trace, trace.nodes[id].origin)}};
}

Json graph(const DiffSubject& subject, const core::GraphDiff& diff) {
    const auto number = [](const core::Trace& trace, core::GraphId id) {
        return id ? Json(trace.graphs[id].number) : Json();
    };
    Json json{{"before", number(subject.before, diff.graphs.before)},
              {"after", number(subject.after, diff.graphs.after)},
              {"changed", diff.changed()},
              {"time", time_change(diff.time)},
              {"nodes", Json::array()}};
    for (size_t i = 0; i < diff.nodes.size(); ++i) {
        const core::NodeDiff& row = diff.nodes[i];
        if (row.changes.empty() && !diff.node_times[i].is_real()) continue;
        json["nodes"].push_back({{"before", node(subject.before, row.nodes.before)},
                                 {"after", node(subject.after, row.nodes.after)},
                                 {"changes", array_of(row.changes,
                                                      [](const core::Change& change) {
                                                          return Json{
                                                              {"kind", core::change_name(change.kind)},
                                                              {"message", change.words}};
                                                      })},
                                 {"time", time_change(diff.node_times[i])}});
    }
    return json;
}

}  // namespace

void write_json_diff(const DiffSubject& subject, std::ostream& out) {
    const core::Diff& diff = subject.diff;
    Json json{{"passed", !subject.failure},
              {"failure", or_null(subject.failure)},
              {"changed", diff.changed()},
              {"round", time_change(diff.round)}};
    json["share_in_graphs"] = {{"before", or_null(diff.share_in_graphs.before)},
                               {"after", or_null(diff.share_in_graphs.after)}};
    json["segments"] =
        diff.segments ? Json{{"before", diff.segments->first}, {"after", diff.segments->second}} : Json();
    json["graphs"] = array_of(diff.graphs, [&](const core::GraphDiff& row) { return graph(subject, row); });
    write_json(json, out);
}

}  // namespace graphlens::exporters
