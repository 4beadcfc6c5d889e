#pragma once

#include <QLabel>
#include <QLineEdit>
#include <QToolBar>
#include <QVBoxLayout>

/// The row of controls above a view.
namespace graphlens::viewer {

/// Lays a view out as a bar above its body, and returns the bar.
inline QToolBar* add_bar(QWidget* view, QWidget* body) {
    auto* bar = new QToolBar;
    auto* column = new QVBoxLayout(view);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(bar);
    column->addWidget(body, 1);
    return bar;
}

/// The field that Ctrl+F reaches.
inline QLineEdit* add_search(QToolBar* bar, const QString& placeholder) {
    auto* field = new QLineEdit;
    field->setObjectName("search");
    field->setPlaceholderText(placeholder);
    field->setClearButtonEnabled(true);
    field->setMaximumWidth(280);
    bar->addWidget(field);
    return field;
}

/// It takes the bar's spare room, and never widens the window.
inline QLabel* add_note(QToolBar* bar) {
    auto* label = new QLabel;
    label->setObjectName("note");
    label->setTextFormat(Qt::PlainText);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    label->setIndent(4);
    auto* room = new QWidget;
    room->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    auto* row = new QHBoxLayout(room);
    row->setContentsMargins({});
    row->addWidget(label);
    bar->addWidget(room);
    return label;
}

}  // namespace graphlens::viewer
