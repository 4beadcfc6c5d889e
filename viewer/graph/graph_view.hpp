#pragma once

#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>

#include "viewer/graph/graph_canvas.hpp"

namespace graphlens::viewer {

/// The canvas with its search, its buttons and the DOT text.
class GraphView : public QWidget {
public:
    explicit GraphView(Session& session);

private:
    void search();
    void show_match(int direction);
    void load_dot_text();

    Session& session_;
    GraphCanvas* canvas_;
    QLineEdit* search_;
    QLabel* match_count_;
    QPlainTextEdit* dot_text_;
    std::vector<layout::ItemId> matches_;
    size_t match_ = 0;
};

}  // namespace graphlens::viewer
