#include "viewer/widgets/marks.hpp"

#include <QApplication>
#include <QRegularExpression>

#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {

void draw_badge(QPainter& painter, QPointF centre, double radius, core::Severity severity) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(centre);
    painter.scale(radius, radius);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().of(severity));
    if (severity == core::Severity::warning) {
        painter.drawPolygon(QPolygonF({{0, -1}, {1.05, 0.9}, {-1.05, 0.9}}));
    } else {
        painter.drawEllipse(QPointF(), 1, 1);
    }
    painter.setPen(QPen(theme().canvas, 0.26, Qt::SolidLine, Qt::RoundCap));
    if (severity == core::Severity::error) {
        painter.drawLines({QLineF(-0.36, -0.36, 0.36, 0.36), QLineF(-0.36, 0.36, 0.36, -0.36)});
    } else if (severity == core::Severity::warning) {
        painter.drawLines({QLineF(0, -0.3, 0, 0.18), QLineF(0, 0.57, 0, 0.58)});
    } else {
        painter.drawLines({QLineF(0, -0.05, 0, 0.5), QLineF(0, -0.5, 0, -0.49)});
    }
    painter.restore();
}

QImage picture(QSize size, const std::function<void(QPainter&)>& draw) {
    const double ratio = qApp->devicePixelRatio();
    QImage image(size * ratio, QImage::Format_ARGB32_Premultiplied);
    image.setDevicePixelRatio(ratio);
    image.fill(Qt::transparent);
    QPainter painter(&image);
    draw(painter);
    painter.end();
    return image;
}

QImage badge_picture(core::Severity severity) {
    return picture({16, 16}, [&](QPainter& painter) { draw_badge(painter, {8, 8}, 7, severity); });
}

QFont sized_font(int pixels, bool bold) {
    QFont font = QApplication::font();
    font.setPixelSize(pixels);
    font.setBold(bold);
    return font;
}

QString fitted(QString name, const QFontMetricsF& metrics, double width, Qt::TextElideMode mode) {
    constexpr int kLongest = 300;
    if (name.size() > kLongest) name = name.left(kLongest / 2) + "…" + name.right(kLongest / 2);
    if (metrics.horizontalAdvance(name) <= width) return name;
    static const QRegularExpression kNamespace(R"((\w+|\(anonymous namespace\))::)");
    return metrics.elidedText(name.remove(kNamespace), mode, width);
}

QFont fixed_font() {
    QFont font = QApplication::font();
    font.setFamily("monospace");
    font.setStyleHint(QFont::Monospace);
    return font;
}

}  // namespace graphlens::viewer
