#include "viewer/panels/compare.hpp"

#include <QComboBox>
#include <QPainter>
#include <QSplitter>

#include "cli/source.hpp"
#include "core/checks/support/phrases.hpp"
#include "core/model/graph_queries.hpp"
#include "exporters/wording.hpp"
#include "viewer/graph/labels.hpp"
#include "viewer/widgets/bar.hpp"
#include "viewer/widgets/table.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {
namespace {

using Verdict = core::TimeChange::Verdict;

QString change_text(const core::TimeChange& time) {
    if (!time.before || !time.after) return {};
    if (!time.is_real()) return QString::asprintf("%+.1f%%", time.change() * 100);
    return shown(exporters::percent(std::abs(time.change()))) + " " + shown(core::verdict_name(time.verdict));
}

void add_time_columns(std::vector<Column>& columns,
                      const std::function<const core::TimeChange&(size_t)>& time) {
    const auto shade = [=](QPainter& painter, const QRect& cell, size_t key) {
        if (time(key).is_real())
            painter.fillRect(
                cell.adjusted(2, 2, 0, -2),
                theme().tint(time(key).verdict == Verdict::slower ? theme().eager : theme().graph, 0.25));
    };
    columns.insert(columns.end(), {time_column("Before", [=](size_t key) { return time(key).before.median; }),
                                   time_column("After", [=](size_t key) { return time(key).after.median; }),
                                   {"Time", 16, [=](size_t key) { return change_text(time(key)); },
                                    [=](size_t key) { return time(key).change(); }, shade}});
}

QString state_of(const core::NodeDiff& node) {
    return !node.nodes.before     ? "added"
           : !node.nodes.after    ? "removed"
           : node.changes.empty() ? "same"
                                  : "changed";
}

/// "2 added, 1 changed".
QString tally(const core::GraphDiff& diff) {
    if (!diff.graphs.both()) return diff.graphs.before ? "removed" : "added";
    std::map<QString, size_t> counts;
    for (const core::NodeDiff& node : diff.nodes) ++counts[state_of(node)];
    QStringList parts;
    for (const auto& [state, count] : counts) parts << QString("%1 %2").arg(count).arg(state);
    return parts.join(", ");
}

void list_graphs(QComboBox* box, const core::Trace& trace) {
    box->clear();
    for (const core::GraphId graph : core::outermost_graphs(trace))
        box->addItem(shown(core::checks::graph_name(trace, graph)), graph.index);
}

}  // namespace

CompareView::CompareView(Session& session, const std::function<void()>& choose_baseline)
    : session_(session),
      before_(new QComboBox),
      after_(new QComboBox),
      graphs_(new TableView),
      nodes_(new TableView) {
    graphs_->setObjectName("compared graphs");
    nodes_->setObjectName("compared nodes");
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(graphs_);
    splitter->addWidget(nodes_);
    splitter->setSizes({100, 300});
    graphs_->hide();
    setFocusProxy(nodes_);
    QToolBar* bar = add_bar(this, splitter);
    bar->addAction("Baseline…", this, choose_baseline)
        ->setToolTip("Compare with an earlier trace, dump or model");
    drop_baseline_ = bar->addAction("Close baseline", this, [this] { start(nullptr); });
    for (const auto& [label, box] : {std::pair("Before", before_), {"After", after_}}) {
        bar->addWidget(new QLabel(label));
        bar->addWidget(box);
        box->setObjectName(label);
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(6);
        connect(box, &QComboBox::activated, this, &CompareView::compare_chosen);
    }
    note_ = add_note(bar);
    show_all_ = bar->addAction("All nodes", this, &CompareView::fill);
    show_all_->setCheckable(true);
    set_columns();

    graphs_->chosen = [this](size_t key) { choose_pair(key); };
    const auto node_of = [this](size_t key) {
        const core::Match<core::NodeId> nodes = diff_.nodes[key].nodes;
        const core::NodeId node = nodes.after || baseline_ ? nodes.after : nodes.before;
        return node ? Subject(node) : Subject();
    };
    nodes_->chosen = [this, node_of](size_t key) { session_.select(node_of(key), this); };
    nodes_->followed = [this, node_of](size_t key) { session_.follow(node_of(key)); };
    connect(&session, &Session::closing, this, [this] {
        show_diff({});
        closed_ = session_.document().path;
    });
    connect(&session, &Session::opened, this, [this] {
        const std::filesystem::path baseline = session_.baseline_path();
        start(nullptr);
        if (!baseline.empty() && session_.document().path == closed_) open_baseline(baseline);
    });
    connect(&session, &Session::selected, this, [this] {
        if (session_.selection().origin == this) return;
        const core::NodeId node = session_.selection().node;
        const auto row =
            std::ranges::find(diff_.nodes, node, [](const core::NodeDiff& each) { return each.nodes.after; });
        nodes_->show_key(node && row != diff_.nodes.end() ? std::optional<size_t>(row - diff_.nodes.begin())
                                                          : std::nullopt);
    });
}

void CompareView::set_columns() {
    const auto pair = [this](size_t key) -> const core::GraphDiff& { return baseline_->diff.graphs[key]; };
    const auto name = [](const core::Trace& trace, core::GraphId graph) {
        return graph ? shown(core::checks::graph_name(trace, graph)) : "";
    };
    std::vector<Column> columns{
        {"Baseline", 14, [=, this](size_t key) { return name(before(), pair(key).graphs.before); }},
        {"This source", 14, [=, this](size_t key) { return name(session_.trace(), pair(key).graphs.after); }},
        {"Nodes", 0, [=](size_t key) { return tally(pair(key)); }}};
    add_time_columns(columns, [=](size_t key) -> const core::TimeChange& { return pair(key).time; });
    graphs_->set_columns(std::move(columns));

    const auto stripe = [this](QPainter& painter, const QRect& cell, size_t key) {
        const core::NodeDiff& node = diff_.nodes[key];
        const QColor colour = !node.nodes.before  ? theme().graph
                              : !node.nodes.after ? theme().error
                                                  : theme().eager;
        if (!node.changes.empty()) painter.fillRect(cell.adjusted(0, 2, -4, -2), theme().tint(colour, 0.25));
    };
    const auto node_text = [this](size_t key) {
        const core::Match<core::NodeId> nodes = diff_.nodes[key].nodes;
        const core::Trace& trace = nodes.after ? session_.trace() : before();
        const core::NodeId node = nodes.after ? nodes.after : nodes.before;
        return shown(exporters::node_path(trace, node)) + "  " + node_name(trace, node);
    };
    const auto changes = [this](size_t key) {
        QStringList words;
        for (const core::Change& change : diff_.nodes[key].changes) words << shown(change.words);
        return words.join("; ");
    };
    columns = {{"Change", 11, [this](size_t key) { return state_of(diff_.nodes[key]); }, {}, stripe},
               {"Node", 30, node_text},
               {"What differs", 0, changes}};
    add_time_columns(columns,
                     [this](size_t key) -> const core::TimeChange& { return diff_.node_times[key]; });
    nodes_->set_columns(std::move(columns));
}

void CompareView::open_baseline(const std::filesystem::path& path) {
    session_.run(Session::Task::compare, "Comparing",
                 [this, path, document = session_.shared_document()](const Progress& progress) {
                     const auto baseline = std::make_shared<Baseline>(
                         Baseline{std::filesystem::absolute(path), cli::open_source(path, progress)});
                     baseline->diff = core::diff_traces(baseline->trace, document->trace);
                     return [this, baseline] { start(baseline); };
                 });
}

void CompareView::start(std::shared_ptr<const Baseline> baseline) {
    graphs_->set_row_count(0);
    show_diff({});
    baseline_ = std::move(baseline);
    session_.set_baseline_path(baseline_ ? baseline_->path : "");
    graphs_->setVisible(baseline_ != nullptr);
    drop_baseline_->setVisible(baseline_ != nullptr);
    list_graphs(before_, before());
    list_graphs(after_, session_.trace());
    if (!baseline_) {
        after_->setCurrentIndex(std::min(1, after_->count() - 1));
        if (isVisible()) compare_chosen();
        return;
    }
    const auto& pairs = baseline_->diff.graphs;
    graphs_->set_row_count(pairs.size());
    if (pairs.empty()) return;
    const auto changed = std::ranges::find_if(
        pairs, [](const core::GraphDiff& each) { return each.graphs.both() && each.changed(); });
    choose_pair(changed != pairs.end() ? changed - pairs.begin() : 0);
}

void CompareView::showEvent(QShowEvent*) {
    if (!baseline_ && !diff_.graphs.both() && !session_.is_running(Session::Task::compare)) compare_chosen();
}

void CompareView::choose_pair(size_t index) {
    const core::GraphDiff& pair = baseline_->diff.graphs[index];
    graphs_->show_key(index);
    before_->setCurrentIndex(before_->findData(pair.graphs.before.index));
    after_->setCurrentIndex(after_->findData(pair.graphs.after.index));
    show_diff(pair);
}

void CompareView::compare_chosen() {
    if (before_->currentIndex() < 0 || after_->currentIndex() < 0) return;
    const core::Match<core::GraphId> graphs{{before_->currentData().toUInt()},
                                            {after_->currentData().toUInt()}};
    if (!baseline_ && graphs.before == graphs.after) {
        show_diff({});
        return;
    }
    graphs_->show_key(std::nullopt);
    session_.run(
        Session::Task::compare, "Comparing",
        [this, graphs, baseline = baseline_, document = session_.shared_document()](const Progress&) {
            const core::Trace& after = document->trace;
            const core::Timing timing = core::analyze_timing(after);
            return
                [this, baseline,
                 diff = baseline ? core::diff_graphs(baseline->trace, core::analyze_timing(baseline->trace),
                                                     after, timing, graphs)
                                 : core::diff_graphs(after, timing, after, timing, graphs)] {
                    if (baseline == baseline_) show_diff(diff);
                };
        });
}

void CompareView::show_diff(core::GraphDiff diff) {
    nodes_->set_row_count(0);
    nodes_->show_key(std::nullopt);
    diff_ = std::move(diff);
    fill();
}

void CompareView::fill() {
    std::vector<size_t> keys;
    for (size_t i = 0; i < diff_.nodes.size(); ++i) {
        if (show_all_->isChecked() || !diff_.nodes[i].changes.empty() || diff_.node_times[i].is_real())
            keys.push_back(i);
    }
    nodes_->set_rows(std::move(keys));
    const bool chosen = diff_.graphs.before || diff_.graphs.after;
    nodes_->set_placeholder(diff_.graphs.both() ? "No node differs."
                            : chosen ? "This graph is only on one side."
                                     : "Choose two graphs, or a baseline to compare this source with.");
    QString note = chosen ? tally(diff_) + "  " + change_text(diff_.time) : "";
    if (baseline_) {
        const QString round = change_text(baseline_->diff.round);
        note = (round.isEmpty() ? "Against " : "A round: " + round + ", against ") +
               shown(baseline_->path.filename().string());
    }
    note_->setText(note);
}

}  // namespace graphlens::viewer
