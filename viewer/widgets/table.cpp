#include "viewer/widgets/table.hpp"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>
#include <algorithm>
#include <numeric>

#include "exporters/csv.hpp"
#include "exporters/wording.hpp"
#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {

class TableView::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows.size());
    }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(columns.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) return {};
        const Column& column = columns[index.column()];
        const size_t key = rows[index.row()];
        if (role == Qt::DisplayRole && column.text) return column.text(key);
        if (role == Qt::ToolTipRole && column.text && !column.number) return tooltip(column.text(key));
        if (role == Qt::DecorationRole && column.icon) {
            const QImage icon = column.icon(key);
            return icon.isNull() ? picture({16, 16}, [](QPainter&) {}) : icon;
        }
        return role == Qt::TextAlignmentRole ? alignment(column) : QVariant();
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal || section < 0 || section >= columnCount({})) return {};
        if (role == Qt::TextAlignmentRole) return alignment(columns[section]);
        return role == Qt::DisplayRole ? columns[section].title : QVariant();
    }

    void sort(int column, Qt::SortOrder order) override {
        change([&] {
            sorted_by_ = column;
            descending_ = order == Qt::DescendingOrder;
        });
    }

    void change(const std::function<void()>& edit) {
        beginResetModel();
        edit();
        rows = keys;
        if (!filter.isEmpty()) std::erase_if(rows, [this](size_t key) { return !passes(key); });
        if (sorted_by_ >= 0 && sorted_by_ < columnCount({})) {
            const Column& column = columns[sorted_by_];
            if (column.number) {
                sort_by(column.number);
            } else if (column.text) {
                sort_by(column.text);
            }
        }
        endResetModel();
    }

    QStringList cells(std::optional<size_t> key) const {
        QStringList result;
        for (const Column& column : columns) {
            if (column.text) result << (key ? column.text(*key) : column.title);
        }
        return result;
    }

    std::vector<Column> columns;
    std::vector<size_t> keys;
    std::vector<size_t> rows;  ///< The keys that pass the filter, in order.
    QString filter;

private:
    static QVariant alignment(const Column& column) {
        return static_cast<int>(Qt::AlignVCenter | (column.number ? Qt::AlignRight : Qt::AlignLeft));
    }

    bool passes(size_t key) const {
        return std::ranges::any_of(columns, [&](const Column& column) {
            return column.text && !column.number && column.text(key).contains(filter, Qt::CaseInsensitive);
        });
    }

    template <class Value>
    void sort_by(const std::function<Value(size_t)>& value_of) {
        std::vector<std::pair<Value, size_t>> valued;
        valued.reserve(rows.size());
        for (const size_t key : rows) valued.emplace_back(value_of(key), key);
        std::sort(valued.begin(), valued.end(), [this](const auto& a, const auto& b) {
            return a.first == b.first ? a.second < b.second : (a.first < b.first) != descending_;
        });
        for (size_t i = 0; i < rows.size(); ++i) rows[i] = valued[i].second;
    }

    int sorted_by_ = -1;
    bool descending_ = false;
};

class TableView::Delegate : public QStyledItemDelegate {
public:
    explicit Delegate(Model* model) : QStyledItemDelegate(model), model_(*model) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyleOptionViewItem plain = option;
        plain.state.setFlag(QStyle::State_HasFocus, false);
        if (const auto& draw = model_.columns[index.column()].paint) {
            if (plain.state.testFlag(QStyle::State_Selected))
                painter->fillRect(option.rect, option.palette.highlight());
            plain.state.setFlag(QStyle::State_Selected, false);
            painter->save();
            painter->setClipRect(option.rect);
            draw(*painter, option.rect, model_.rows[index.row()]);
            painter->restore();
        }
        QStyledItemDelegate::paint(painter, plain, index);
    }

private:
    const Model& model_;
};

Column share_column(const std::function<double(size_t)>& share, const std::function<double()>& largest) {
    return {"Share", 11,
            [=](size_t key) { return share(key) > 0 ? shown(exporters::percent(share(key))) : ""; }, share,
            [=](QPainter& painter, const QRect& cell, size_t key) {
                QRectF bar = cell.adjusted(3, 3, -1, -3);
                bar.setLeft(bar.right() - bar.width() * share(key) / std::max(largest(), 1e-9));
                painter.fillRect(bar, theme().heat(0.6));
            }};
}

Column time_column(const QString& title, const std::function<int64_t(size_t)>& time) {
    return {title, 11, [=](size_t key) { return time(key) != 0 ? duration_text(time(key)) : ""; },
            [=](size_t key) { return static_cast<double>(time(key)); }};
}

TableView::TableView() : model_(new Model(this)) {
    QTableView::setModel(model_);
    setItemDelegate(new Delegate(model_));
    setFrameShape(QFrame::NoFrame);
    setSelectionBehavior(SelectRows);
    setAlternatingRowColors(true);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    setSortingEnabled(true);
    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this, &TableView::choose);
    connect(this, &QTableView::doubleClicked, [this](const QModelIndex& index) {
        if (followed) followed(model_->rows[index.row()]);
    });
    connect(model_, &Model::modelReset, this, [this] { show_key(current_); });
}

void TableView::choose(const QModelIndex& index) {
    if (quiet_ || !index.isValid()) return;
    current_ = model_->rows[index.row()];
    if (chosen) chosen(*current_);
}

// A row that is marked because of another view's selection can still be chosen.
void TableView::mousePressEvent(QMouseEvent* event) {
    quiet_ = true;
    QTableView::mousePressEvent(event);
    quiet_ = false;
    choose(indexAt(event->pos()));
}

// Taking the focus makes the first row current, which is no choice of the user's.
void TableView::focusInEvent(QFocusEvent* event) {
    const QScopedValueRollback quietly(quiet_, true);
    QTableView::focusInEvent(event);
}

void TableView::set_columns(std::vector<Column> columns) {
    model_->change([&] { model_->columns = std::move(columns); });
    for (int i = 0; i < model_->columnCount({}); ++i) {
        const int digits = model_->columns[i].width;
        horizontalHeader()->setSectionResizeMode(
            i, digits > 0 ? QHeaderView::Interactive : QHeaderView::Stretch);
        if (digits > 0) setColumnWidth(i, digits * fontMetrics().horizontalAdvance('0'));
    }
}

void TableView::set_rows(std::vector<size_t> keys) {
    model_->change([&] { model_->keys = std::move(keys); });
}

void TableView::set_row_count(size_t count) {
    std::vector<size_t> keys(count);
    std::iota(keys.begin(), keys.end(), 0);
    set_rows(std::move(keys));
}

void TableView::set_filter(const QString& text) {
    model_->change([&] { model_->filter = text.trimmed(); });
}

void TableView::set_placeholder(const QString& text) {
    placeholder_ = text;
    viewport()->update();
}

void TableView::show_key(std::optional<size_t> key) {
    if (key && key == current_ && currentIndex().isValid()) return;
    current_ = key;
    const auto row = key ? std::ranges::find(model_->rows, *key) : model_->rows.end();
    const QScopedValueRollback quietly(quiet_, true);
    if (row == model_->rows.end()) {
        selectionModel()->clear();
    } else {
        selectionModel()->setCurrentIndex(model_->index(static_cast<int>(row - model_->rows.begin()), 0),
                                          QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
        scrollTo(currentIndex());
    }
}

QString TableView::selected_text() const {
    QString text;
    for (const QItemSelectionRange& range : selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row)
            text += model_->cells(model_->rows[row]).join('\t') + '\n';
    }
    return text;
}

std::string TableView::csv() const {
    std::string text;
    const auto add_line = [&](const QStringList& cells) {
        for (const QString& cell : cells) text += exporters::csv_field(cell.toStdString()) + ',';
        text.back() = '\n';
    };
    add_line(model_->cells({}));
    for (const size_t key : model_->rows) add_line(model_->cells(key));
    return text;
}

void TableView::paintEvent(QPaintEvent* event) {
    QTableView::paintEvent(event);
    if (!model_->rows.empty()) return;
    QPainter painter(viewport());
    painter.setPen(theme().faint);
    painter.drawText(viewport()->rect().adjusted(8, 0, -8, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     model_->keys.empty() ? placeholder_ : "No row matches the filter.");
}

void TableView::keyPressEvent(QKeyEvent* event) {
    if (event->matches(QKeySequence::Copy)) {
        QApplication::clipboard()->setText(selected_text());
    } else if ((event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) &&
               currentIndex().isValid()) {
        if (followed) followed(model_->rows[currentIndex().row()]);
    } else {
        QTableView::keyPressEvent(event);
    }
}

}  // namespace graphlens::viewer
