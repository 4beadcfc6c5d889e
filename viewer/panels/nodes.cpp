#include <QComboBox>

#include "core/model/graph_queries.hpp"
#include "core/model/stack_queries.hpp"
#include "exporters/wording.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/widgets/bar.hpp"
#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/table.hpp"
#include "viewer/widgets/text.hpp"

namespace graphlens::viewer {
namespace {

/// A row for each node, or for each operator.
class Nodes : public QWidget {
public:
    explicit Nodes(Session& session) : session_(session), table_(new TableView), kind_(new QComboBox) {
        QToolBar* bar = add_bar(this, table_);
        connect(add_search(bar, "Filter by name or kernel"), &QLineEdit::textChanged, table_,
                &TableView::set_filter);
        kind_->addItems({"Nodes", "Operators"});
        bar->addWidget(kind_);
        note_ = add_note(bar);
        setFocusProxy(table_);
        table_->chosen = [this](size_t key) { session_.select(subject(key), table_); };
        table_->followed = [this](size_t key) { session_.follow(subject(key)); };
        connect(kind_, &QComboBox::currentIndexChanged, this, [this] {
            set_columns();
            fill();
            show_selection();
        });
        connect(&session, &Session::closing, this, [this] { table_->set_row_count(0); });
        connect(&session, &Session::opened, this, &Nodes::set_columns);
        connect(&session, &Session::measured, this, &Nodes::fill);
        connect(&session, &Session::selected, this, &Nodes::show_selection);
    }

private:
    bool lists_operators() const { return kind_->currentIndex() == 1; }
    static core::NodeId id(size_t key) { return {static_cast<uint32_t>(key)}; }
    const core::Trace& trace() const { return session_.trace(); }
    const core::Node& node(size_t key) const { return trace().nodes[id(key)]; }
    const core::OperatorTimes& op(size_t key) const { return session_.measures().timing.operators[key]; }
    const core::Times& times(size_t key) const {
        return lists_operators() ? op(key).times : session_.measures().timing.nodes[key];
    }

    Subject subject(size_t key) const {
        return lists_operators() ? Subject(OperatorNamed{op(key).segment, op(key).name}) : id(key);
    }

    std::vector<Column> node_columns() const {
        const auto graph = [this](size_t key) {
            return trace().graphs[core::top_graph(trace(), node(key).graph)].number;
        };
        const auto badge = [this](size_t key) {
            const auto severity =
                session_.document().marks[session_.document().hierarchy.of_node[key].index].own;
            return severity ? badge_picture(*severity) : QImage();
        };
        std::vector<Column> columns{
            {"Graph", 8, [=](size_t key) { return QString::number(graph(key)); }, graph},
            {"Node", 8, [this](size_t key) { return shown(exporters::node_path(trace(), id(key))); },
             [](size_t key) { return static_cast<double>(key); }}};
        const auto name = [this](size_t key) { return shown(core::work_name(trace(), node(key).origin)); };
        if (std::ranges::any_of(trace().nodes, [&](const core::Node& each) {
                return !core::work_name(trace(), each.origin).empty();
            }))
            columns.push_back({"Operator", 0, name});
        columns.push_back({.title = "Work",
                           .text =
                               [this](size_t key) {
                                   return shown(
                                       core::describe(trace(), trace().operations[node(key).operation]));
                               },
                           .icon = badge});
        return columns;
    }

    std::vector<Column> operator_columns() const {
        const auto segment = [this](size_t key) {
            return op(key).segment ? shown(trace().segments[op(key).segment].name) : "";
        };
        const auto name = [this](size_t key) {
            return op(key).name.empty() ? "(no name)" : shown(op(key).name);
        };
        return {{"Segment", 16, segment}, {"Operator", 0, name}};
    }

    void set_columns() {
        std::vector<Column> columns = lists_operators() ? operator_columns() : node_columns();
        const bool timed = lists_operators() || trace().timings.size() > 0;
        if (timed) {
            columns.insert(
                columns.end(),
                {{"Count", 8,
                  [this](size_t key) { return times(key) ? QString::number(times(key).count) : ""; },
                  [this](size_t key) { return static_cast<double>(times(key).count); }},
                 time_column("Median", [this](size_t key) { return times(key).median; }),
                 time_column("p99", [this](size_t key) { return times(key).p99; }),
                 share_column([this](size_t key) { return times(key).share; },
                              [this] { return largest_share_; })});
        } else {
            columns.push_back({"Launch sizes", 30, [this](size_t key) {
                                   return shown(
                                       exporters::launch_sizes(trace().operations[node(key).operation]));
                               }});
        }
        const int last = static_cast<int>(columns.size()) - 1;
        table_->set_row_count(0);
        table_->set_columns(std::move(columns));
        table_->sortByColumn(timed ? last : -1, Qt::DescendingOrder);
    }

    void fill() {
        const Measures& measures = session_.measures();
        table_->set_placeholder(lists_operators() ? "No operator was timed."
                                : measures.range  ? "No graph was captured or launched in the range."
                                                  : "No graph has a node.");
        largest_share_ = 0;
        if (lists_operators()) {
            if (!measures.timing.operators.empty()) largest_share_ = times(0).share;
            table_->show_key(std::nullopt);
            table_->set_row_count(measures.timing.operators.size());
            note_->setText(shown(count_of(measures.timing.operators.size(), "operator")) +
                           ", eager ones included");
            return;
        }
        std::vector<size_t> keys;
        for (size_t key = 0; key < trace().nodes.size(); ++key) {
            largest_share_ = std::max(largest_share_, times(key).share);
            const bool launched = measures.timing.of(core::top_graph(trace(), node(key).graph)).runs > 0;
            if (!measures.range || launched || measures.focus.has(trace(), node(key).origin))
                keys.push_back(key);
        }
        const core::Sampling& sampling = measures.timing.sampling;
        QString note = shown(count_of(keys.size(), "node"));
        if (sampling.launches > 0)
            note += QString(", timed in %1 of ").arg(sampling.traced_launches) +
                    shown(count_of(sampling.launches, "launch"));
        note_->setText(note);
        table_->set_rows(std::move(keys));
    }

    void show_selection() {
        const Selection& selection = session_.selection();
        if (selection.origin == table_) return;
        std::optional<size_t> key;
        if (selection.node && !lists_operators()) {
            key = selection.node.index;
        } else if (selection.node) {
            const std::string name = core::work_name(trace(), trace().nodes[selection.node].origin);
            const auto& operators = session_.measures().timing.operators;
            const auto found = std::ranges::find(operators, name, &core::OperatorTimes::name);
            if (found != operators.end()) key = found - operators.begin();
        }
        table_->show_key(key);
    }

    Session& session_;
    TableView* table_;
    QComboBox* kind_;
    QLabel* note_;
    double largest_share_ = 0;
};

}  // namespace

QWidget* make_nodes(Session& session) { return new Nodes(session); }

}  // namespace graphlens::viewer
