#include "viewer/widgets/theme.hpp"

#include <QApplication>
#include <QIcon>
#include <QPalette>
#include <QProxyStyle>
#include <QToolTip>
#include <algorithm>

#include "viewer/widgets/marks.hpp"

namespace graphlens::viewer {
namespace {

const Theme kLight{.window = 0xf0f2f5U,
                   .canvas = 0xffffffU,
                   .box = 0xffffffU,
                   .text = 0x1b2028U,
                   .faint = 0x56606eU,
                   .line = 0xc9cfd8U,
                   .accent = 0x0b63ceU,
                   .graph = 0x0072b2U,
                   .eager = 0xa86a00U,
                   .capture = 0x008566U,
                   .critical = 0x6a3fb5U,
                   .hot = 0xfba14bU,
                   .error = 0xc2185bU,
                   .warning = 0x9a6200U};

const Theme kDark{.dark = true,
                  .window = 0x272b33U,
                  .canvas = 0x1b1e24U,
                  .box = 0x2c313aU,
                  .text = 0xe8ebf0U,
                  .faint = 0xaab3c0U,
                  .line = 0x454c59U,
                  .accent = 0x6cb2ffU,
                  .graph = 0x56b4e9U,
                  .eager = 0xe6b03cU,
                  .capture = 0x3cc9a0U,
                  .critical = 0xbda0ffU,
                  .hot = 0xa34c0aU,
                  .error = 0xff77a8U,
                  .warning = 0xf0c04aU};

const Theme* current = &kLight;

QColor blend(const QColor& from, const QColor& to, double part) {
    const auto channel = [&](int a, int b) { return a + qRound((b - a) * std::clamp(part, 0.0, 1.0)); };
    return {channel(from.red(), to.red()), channel(from.green(), to.green()),
            channel(from.blue(), to.blue())};
}

/// Fusion, with roomier cells, flat bars, and buttons for docks that can be made out on a dark ground.
class Style : public QProxyStyle {
public:
    Style() : QProxyStyle("Fusion") {}

    int pixelMetric(PixelMetric which, const QStyleOption* option, const QWidget* widget) const override {
        const bool pads =
            which == PM_FocusFrameHMargin || which == PM_HeaderMargin || which == PM_ToolBarItemSpacing;
        return pads ? 4 : QProxyStyle::pixelMetric(which, option, widget);
    }

    void drawControl(ControlElement which, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
        if (which != CE_ToolBar) QProxyStyle::drawControl(which, option, painter, widget);
    }

    QIcon standardIcon(StandardPixmap which, const QStyleOption* option,
                       const QWidget* widget) const override {
        if (which != SP_TitleBarCloseButton && which != SP_TitleBarNormalButton)
            return QProxyStyle::standardIcon(which, option, widget);
        return QPixmap::fromImage(picture({16, 16}, [which](QPainter& painter) {
            painter.setRenderHint(QPainter::Antialiasing);
            painter.setPen(QPen(QColor(0x7d8796U), 1.6));
            if (which == SP_TitleBarNormalButton) painter.drawRect(3, 3, 10, 10);
            if (which == SP_TitleBarCloseButton)
                painter.drawLines({QLineF(3, 3, 13, 13), QLineF(3, 13, 13, 3)});
        }));
    }
};

}  // namespace

QColor Theme::of(core::Severity severity) const {
    return severity == core::Severity::error ? error : severity == core::Severity::warning ? warning : graph;
}

QColor Theme::heat(double level) const { return blend(box, hot, level); }

QColor Theme::tint(const QColor& colour, double strength) const { return blend(canvas, colour, strength); }

const Theme& theme() { return *current; }

void set_theme(bool dark) {
    current = dark ? &kDark : &kLight;
    if (dynamic_cast<Style*>(QApplication::style()) == nullptr) QApplication::setStyle(new Style);
    const Theme& colours = theme();
    QPalette palette(dark ? colours.box : colours.window, colours.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText,
                            QPalette::HighlightedText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, colours.tint(colours.faint, 0.6));
    }
    palette.setColor(QPalette::Base, colours.canvas);
    palette.setColor(QPalette::AlternateBase, colours.tint(colours.faint, 0.05));
    palette.setColor(QPalette::ToolTipBase, colours.box);
    palette.setColor(QPalette::PlaceholderText, colours.tint(colours.faint, 0.8));
    palette.setColor(QPalette::Highlight, colours.tint(colours.accent, 0.3));
    palette.setColor(QPalette::Link, colours.accent);
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
}

}  // namespace graphlens::viewer
