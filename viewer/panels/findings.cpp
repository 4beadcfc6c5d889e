#include "core/model/stack_queries.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/table.hpp"
#include "viewer/widgets/text.hpp"

namespace graphlens::viewer {

QWidget* make_findings(Session& session) {
    auto* table = new TableView;
    const auto finding = [&session](size_t key) -> const core::Finding& {
        return session.document().findings[key];
    };
    table->set_columns({{.title = "Finding",
                         .width = 21,
                         .text = [=](size_t key) { return shown(finding(key).id); },
                         .icon = [=](size_t key) { return badge_picture(finding(key).severity); }},
                        {"Where", 0, [=, &session](size_t key) {
                             return shown(core::place_of(session.trace(), finding(key).evidence[0].call));
                         }}});
    table->setTextElideMode(Qt::ElideMiddle);
    table->chosen = [&session, table](size_t key) { session.select(FindingAt{key}, table); };
    table->followed = [&session](size_t key) { session.follow(FindingAt{key}); };
    QObject::connect(&session, &Session::closing, table, [table] { table->set_row_count(0); });
    QObject::connect(&session, &Session::measured, table, [=, &session] {
        std::vector<size_t> keys;
        for (size_t key = 0; key < session.document().findings.size(); ++key) {
            if (session.measures().focus.has(finding(key))) keys.push_back(key);
        }
        table->set_placeholder(session.measures().range ? "No findings in the range."
                               : session.document().outcomes.empty()
                                   ? "No findings."
                                   : "No findings, but the program failed: see the summary.");
        table->set_rows(std::move(keys));
    });
    QObject::connect(&session, &Session::selected, table, [&session, table] {
        const auto* selected = std::get_if<FindingAt>(&session.selection().subject);
        table->show_key(selected != nullptr ? std::optional(selected->index) : std::nullopt);
    });
    return table;
}

}  // namespace graphlens::viewer
