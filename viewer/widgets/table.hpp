#pragma once

#include <QTableView>
#include <functional>
#include <optional>
#include <vector>

namespace graphlens::viewer {

/// Its functions take a row's key, and are called only for rows that are shown, sorted or filtered.
struct Column {
    QString title;
    int width = 0;  ///< In digits. Columns with none share what is left.
    std::function<QString(size_t)> text;
    std::function<double(size_t)> number;  ///< Makes it numeric: sorted by this, and aligned right.
    std::function<void(QPainter&, const QRect&, size_t)> paint;  ///< Under the text.
    std::function<QImage(size_t)> icon;
};

/// A column of shares, each with a bar. The largest fills its cell.
Column share_column(const std::function<double(size_t)>& share, const std::function<double()>& largest);

/// A column of durations, which are blank where they are 0.
Column time_column(const QString& title, const std::function<int64_t(size_t)>& time);

/// Rows of plain text that sort, filter and copy.
class TableView : public QTableView {
public:
    TableView();

    void set_columns(std::vector<Column> columns);
    void set_rows(std::vector<size_t> keys);
    void set_row_count(size_t count);
    void set_filter(const QString& text);
    void set_placeholder(const QString& text);

    /// Selects a row, or none, without calling `chosen`.
    void show_key(std::optional<size_t> key);

    /// The selected rows with tabs between their cells.
    QString selected_text() const;
    std::string csv() const;

    std::function<void(size_t)> chosen;
    std::function<void(size_t)> followed;  ///< By a double click or Enter.

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    class Model;
    class Delegate;
    void choose(const QModelIndex& index);

    Model* model_;
    QString placeholder_;
    std::optional<size_t> current_;
    bool quiet_ = false;
};

}  // namespace graphlens::viewer
