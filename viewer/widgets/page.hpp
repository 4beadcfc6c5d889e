#pragma once

#include <QTextBrowser>
#include <QTextCursor>
#include <functional>
#include <vector>

namespace graphlens::viewer {

/// Text and pictures that wrap, can be copied and hold links. Nothing in it is ever parsed as markup.
class Page : public QTextBrowser {
public:
    enum class Style : uint8_t { plain, faint, strong, code, large };

    struct Piece {
        QString text;
        Style style = Style::plain;
        QColor colour;
        QImage image;  ///< Comes before the text.
        std::function<void()> link;
    };
    /// A paragraph or a table's cell.
    using Pieces = std::vector<Piece>;
    using Row = std::vector<Pieces>;

    struct Heading {
        QString title;
        bool numeric = false;
    };

    Page();

    /// Replaces the contents with what `write` adds.
    void rewrite(const std::function<void()>& write);

    void add_heading(const QString& title);
    void add(const Pieces& paragraph, int indent = 0);
    void add_table(const std::vector<Heading>& headings, const std::vector<Row>& rows);

    /// Names with their values. Those with no value are left out.
    void add_facts(const std::vector<std::pair<QString, Piece>>& facts);

    /// Equal tiles side by side.
    void add_tiles(const Row& tiles);

private:
    void start_block(int top_margin, int indent);
    void insert(QTextCursor& cursor, const Pieces& pieces);
    QTextTable* start_table(size_t rows, size_t columns, QTextTableFormat format);

    QTextCursor cursor_;
    std::vector<std::function<void()>> links_;
    int images_ = 0;
};

}  // namespace graphlens::viewer
