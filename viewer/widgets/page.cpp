#include "viewer/widgets/page.hpp"

#include <QTextTable>

#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {

Page::Page() {
    setOpenLinks(false);
    setFrameShape(QFrame::NoFrame);
    document()->setDocumentMargin(10);
    document()->setUndoRedoEnabled(false);
    connect(this, &QTextBrowser::anchorClicked, [this](const QUrl& url) {
        // A copy, because following it rewrites the page.
        const std::function<void()> link = links_.at(url.fragment().toULongLong());
        link();
    });
}

void Page::rewrite(const std::function<void()>& write) {
    document()->clear();
    links_.clear();
    images_ = 0;
    cursor_ = QTextCursor(document());
    cursor_.beginEditBlock();
    write();
    cursor_.endEditBlock();
    moveCursor(QTextCursor::Start);
}

void Page::start_block(int top_margin, int indent) {
    QTextBlockFormat format;
    format.setTopMargin(top_margin);
    format.setLeftMargin(indent);
    if (cursor_.atBlockStart()) {
        cursor_.setBlockFormat(format);
    } else {
        cursor_.insertBlock(format, {});
    }
}

void Page::insert(QTextCursor& cursor, const Pieces& pieces) {
    for (const Piece& piece : pieces) {
        if (!piece.image.isNull()) {
            QTextImageFormat format;
            format.setName(QString("picture%1").arg(images_++));
            format.setWidth(piece.image.deviceIndependentSize().width());
            format.setHeight(piece.image.deviceIndependentSize().height());
            format.setVerticalAlignment(QTextCharFormat::AlignMiddle);
            document()->addResource(QTextDocument::ImageResource, QUrl(format.name()), piece.image);
            cursor.insertImage(format);
            if (!piece.text.isEmpty()) cursor.insertText(" ", {});
        }
        QTextCharFormat format;
        if (piece.style == Style::code) format.setFont(fixed_font());
        if (piece.style == Style::strong || piece.style == Style::large) format.setFontWeight(QFont::Bold);
        if (piece.style == Style::large) format.setProperty(QTextFormat::FontSizeAdjustment, 2);
        if (piece.style == Style::faint) format.setForeground(theme().faint);
        if (piece.link) {
            format.setAnchor(true);
            format.setAnchorHref(QString("#%1").arg(links_.size()));
            format.setForeground(theme().accent);
            links_.push_back(piece.link);
        }
        if (piece.colour.isValid()) format.setForeground(piece.colour);
        cursor.insertText(QString(piece.text).replace('\n', QChar::LineSeparator), format);
    }
}

void Page::add_heading(const QString& title) {
    start_block(12, 0);
    insert(cursor_, {{title, Style::strong}});
}

void Page::add(const Pieces& paragraph, int indent) {
    start_block(indent > 0 ? 1 : 5, indent);
    insert(cursor_, paragraph);
}

QTextTable* Page::start_table(size_t rows, size_t columns, QTextTableFormat format) {
    format.setBorder(0);
    format.setTopMargin(4);
    format.setBottomMargin(8);
    QTextTable* table = cursor_.insertTable(static_cast<int>(rows), static_cast<int>(columns), format);
    cursor_.movePosition(QTextCursor::End);
    return table;
}

void Page::add_table(const std::vector<Heading>& headings, const std::vector<Row>& rows) {
    if (rows.empty()) return;
    const bool titled =
        std::ranges::any_of(headings, [](const Heading& each) { return !each.title.isEmpty(); });
    QTextTableFormat format;
    format.setCellSpacing(0);
    format.setCellPadding(titled ? 3 : 1);
    QTextTable* table = start_table(rows.size() + (titled ? 1 : 0), headings.size(), format);
    for (int row = 0; row < table->rows(); ++row) {
        for (int column = 0; column < table->columns(); ++column) {
            QTextTableCell cell = table->cellAt(row, column);
            QTextTableCellFormat look;
            look.setRightPadding(10);
            if (titled && row % 2 == 1) look.setBackground(theme().tint(theme().faint, 0.07));
            cell.setFormat(look);
            QTextCursor cursor = cell.firstCursorPosition();
            QTextBlockFormat block;
            block.setAlignment(headings[column].numeric ? Qt::AlignRight : Qt::AlignLeft);
            block.setNonBreakableLines(headings[column].numeric || column == 0);
            cursor.setBlockFormat(block);
            insert(cursor, titled && row == 0 ? Pieces{{headings[column].title, Style::faint}}
                                              : rows[row - (titled ? 1 : 0)].at(column));
        }
    }
}

void Page::add_facts(const std::vector<std::pair<QString, Piece>>& facts) {
    std::vector<Row> rows;
    for (const auto& [name, value] : facts) {
        if (!value.text.isEmpty()) rows.push_back({{{name, Style::faint}}, {value}});
    }
    add_table({{}, {}}, rows);
}

void Page::add_tiles(const Row& tiles) {
    QTextTableFormat format;
    format.setCellSpacing(6);
    format.setCellPadding(10);
    format.setLeftMargin(-6);
    format.setColumnWidthConstraints(QList<QTextLength>(
        static_cast<qsizetype>(tiles.size()),
        QTextLength(QTextLength::PercentageLength, 100.0 / static_cast<double>(tiles.size()))));
    QTextTable* table = start_table(1, tiles.size(), format);
    for (int column = 0; column < table->columns(); ++column) {
        QTextTableCell cell = table->cellAt(0, column);
        QTextTableCellFormat look;
        look.setBackground(theme().tint(theme().faint, 0.1));
        cell.setFormat(look);
        QTextCursor cursor = cell.firstCursorPosition();
        insert(cursor, tiles[column]);
    }
}

}  // namespace graphlens::viewer
