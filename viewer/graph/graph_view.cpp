#include "viewer/graph/graph_view.hpp"

#include <QApplication>
#include <QSplitter>
#include <sstream>

#include "core/model/graph_queries.hpp"
#include "core/support/files.hpp"
#include "exporters/formats.hpp"
#include "viewer/widgets/bar.hpp"
#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/text.hpp"

namespace graphlens::viewer {
namespace {

/// A dump's own text, or else what `export` writes.
QString dot_text(const Document& document) {
    constexpr size_t kMostBytes = 2U << 20U;
    std::ostringstream exported;
    const bool dump = document.trace.origin == core::Trace::Origin::dot_dump;
    if (!dump) exporters::write_dot(document.subject({}), exported);
    const std::string text = dump ? read_file(document.path) : std::move(exported).str();
    if (text.size() <= kMostBytes) return QString::fromStdString(text);
    return QString::fromStdString(text.substr(0, kMostBytes) + "\n\nThe other " +
                                  format_bytes(text.size() - kMostBytes) + " are not shown.");
}

}  // namespace

GraphView::GraphView(Session& session)
    : session_(session), canvas_(new GraphCanvas(session)), dot_text_(new QPlainTextEdit) {
    canvas_->setObjectName("graph canvas");
    dot_text_->setObjectName("dot text");
    dot_text_->setReadOnly(true);
    dot_text_->setFont(fixed_font());
    dot_text_->setLineWrapMode(QPlainTextEdit::NoWrap);
    auto* splitter = new QSplitter;
    splitter->addWidget(canvas_);
    splitter->addWidget(dot_text_);
    splitter->setSizes({600, 400});
    dot_text_->hide();
    setFocusProxy(canvas_);

    QToolBar* bar = add_bar(this, splitter);
    search_ = add_search(bar, "Find a node, kernel or scope");
    match_count_ = add_note(bar);
    const auto add_button = [&](const char* text, const char* help, const std::function<void()>& act) {
        bar->addAction(text, this, act)->setToolTip(help);
    };
    add_button("−", "Zoom out (-, or Ctrl and the wheel)",
               [this] { canvas_->zoom(0.8, canvas_->rect().center()); });
    add_button("+", "Zoom in (+, or Ctrl and the wheel)",
               [this] { canvas_->zoom(1.25, canvas_->rect().center()); });
    add_button("Fit", "Show everything (Home)", [this] { canvas_->fit(); });
    add_button("Fold all", "Fold every group", [this] { canvas_->unfold_all(false); });
    add_button("Unfold all", "Show every node", [this] { canvas_->unfold_all(true); });
    QAction* dot = bar->addAction("DOT text");
    dot->setCheckable(true);
    connect(dot, &QAction::toggled, this, [this](bool wanted) {
        dot_text_->setVisible(wanted);
        load_dot_text();
    });
    connect(search_, &QLineEdit::textChanged, this, &GraphView::search);
    connect(search_, &QLineEdit::returnPressed, this,
            [this] { show_match(QApplication::keyboardModifiers().testFlag(Qt::ShiftModifier) ? -1 : 1); });
    connect(&session, &Session::opened, this, [this] {
        search_->clear();
        load_dot_text();
    });
}

void GraphView::search() {
    const QString wanted = search_->text().trimmed();
    const core::Trace& trace = session_.trace();
    const auto has = [&](const std::string& text) {
        return QString::fromStdString(text).contains(wanted, Qt::CaseInsensitive);
    };
    std::vector<bool> kernels;
    for (const core::Kernel& kernel : trace.kernels) kernels.push_back(has(kernel.name));
    const auto matches = [&](const layout::Item& item) {
        if (item.kind == layout::Item::Kind::step)
            return has(trace.segments[item.segment].steps[item.index].name);
        if (!item.node) return has(item.segment ? trace.segments[item.segment].name : item.name);
        const core::Node& node = trace.nodes[item.node];
        const core::Operation& operation = trace.operations[node.operation];
        return (operation.kernel ? kernels[operation.kernel.index] : has(core::describe(trace, operation))) ||
               has(core::operator_name(trace, node.origin)) || wanted == QString::number(node.index);
    };
    matches_.clear();
    const auto& items = session_.document().hierarchy.items;
    for (const layout::ItemId id : items.ids()) {
        if (!wanted.isEmpty() && matches(items[id])) matches_.push_back(id);
    }
    match_ = matches_.size();
    match_count_->setText(wanted.isEmpty() ? QString() : shown(count_of(matches_.size(), "match")));
    canvas_->set_matches(matches_);
}

void GraphView::show_match(int direction) {
    const size_t count = matches_.size();
    if (count == 0) return;
    match_ = match_ == count && direction > 0 ? 0 : (match_ + count + direction) % count;
    match_count_->setText(QString("%1 of %2").arg(match_ + 1).arg(count));
    session_.select(matches_[match_]);
}

void GraphView::load_dot_text() {
    dot_text_->clear();
    if (dot_text_->isHidden()) return;
    session_.run(Session::Task::dot_text, "Writing the DOT text",
                 [this, document = session_.shared_document()](auto&) {
                     return [this, text = dot_text(*document)] { dot_text_->setPlainText(text); };
                 });
}

}  // namespace graphlens::viewer
