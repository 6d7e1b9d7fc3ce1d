#include "ui/drawing/Annotations.h"

#include <QPainter>
#include <cmath>

#include "ui/drawing/SceneWidget.h"
#include "ui/theme/Text.h"
#include "ui/theme/Theme.h"

namespace limn::ui {

const char* nameOf(render::Plane plane) {
    return std::array{"Sagittal", "Coronal", "Axial"}.at(static_cast<std::size_t>(plane));
}

QString titleOf(const SliceFrame& frame) {
    const render::SlicePlane& geometry = frame.geometry;
    QString title = nameOf(frame.plane);
    if (geometry.isOblique()) title = "Oblique " + title.toLower();
    if (geometry.slabSlices() == 1) return title;
    return QString("%1, %2 mm %3")
        .arg(title, shortNumber(geometry.slabSlices() * geometry.sliceMm()),
             std::array{"maximum", "minimum", "mean"}.at(static_cast<std::size_t>(geometry.slab())));
}

void paintLetters(QPainter& painter, const render::SlicePlane& geometry, const QRectF& within, const QColor& colour) {
    const std::array<Qt::Alignment, 4> sides{Qt::AlignLeft | Qt::AlignVCenter, Qt::AlignRight | Qt::AlignVCenter,
                                             Qt::AlignTop | Qt::AlignHCenter, Qt::AlignBottom | Qt::AlignHCenter};
    const std::array<std::string, 4> letters = geometry.letters();
    for (std::size_t side = 0; side < sides.size(); ++side)
        paintCaption(painter, within, sides.at(side), toQt(letters.at(side)), colour);
}

void paintScaleBar(QPainter& painter, const SliceFrame& frame, const QRectF& within, const QString& unit) {
    const double longestMm = std::min(100.0, within.width() / 4) / frame.camera.pixelsPerMm();
    const double decade = std::pow(10, std::floor(std::log10(longestMm)));
    const double lengthMm = decade * (longestMm >= 5 * decade ? 5 : (longestMm >= 2 * decade ? 2 : 1));
    const double right = within.right() - 0.5, y = within.bottom() - 2.5;
    const double left = right - std::round(lengthMm * frame.camera.pixelsPerMm());
    const QPolygonF bar{{left, y - 3}, {left, y}, {right, y}, {right, y - 3}};
    for (const QPen& pen : {QPen(QColor(0, 0, 0, 150), 3), QPen(theme::text, 1)}) {
        painter.setPen(pen);
        painter.drawPolyline(bar);
    }
    paintCaption(painter, within.adjusted(0, 0, -4, -8), Qt::AlignRight | Qt::AlignBottom,
                 QString::number(lengthMm) + unit, theme::muted);
}

void paintRuler(QPainter& painter, const SliceFrame& frame, const Ruler& ruler, const QString& unit) {
    const QLineF line = frame.lineOf(ruler).value_or(QLineF());
    if (line.isNull()) return;
    const QLineF normal = line.normalVector().unitVector();
    const QPointF tick = 4 * QPointF(normal.dx(), normal.dy());
    for (const QPen& pen : {QPen(QColor(0, 0, 0, 150), 3), QPen(Qt::white, 1.5)}) {
        painter.setPen(pen);
        painter.drawLine(line);
        for (const QPointF end : {line.p1(), line.p2()}) painter.drawLine(end - tick, end + tick);
    }
    const QPointF end = line.x2() >= line.x1() ? line.p2() : line.p1();
    paintCaption(painter, QRectF(end + QPointF(12, -10), QSizeF(120, 20)), Qt::AlignLeft | Qt::AlignVCenter,
                 QString::number(ruler.lengthMm(), 'f', 1) + unit, Qt::white);
}

void paintColourBar(QPainter& painter, const QRectF& within, const render::FusionLook& look, bool inverted,
                    const QString& units) {
    const QRectF bar(within.right() - 8, within.top() + 42, 8, std::clamp(within.height() / 2 - 58, 24.0, 120.0));
    QLinearGradient shades(bar.bottomLeft(), bar.topLeft());
    for (const int shade : {0, 85, 170, 255}) {
        const auto [red, green, blue] = look.colourOf(inverted ? 255 - shade : shade);
        shades.setColorAt(shade / 255.0, QColor(red, green, blue));
    }
    painter.setPen(QPen(theme::faint, 1));
    painter.setBrush(shades);
    painter.drawRect(bar);
    const QRectF beside(within.left(), bar.top(), within.width() - 16, bar.height());
    paintCaption(painter, beside, Qt::AlignRight | Qt::AlignTop, shortNumber(look.contrast.white()), theme::text);
    paintCaption(painter, beside, Qt::AlignRight | Qt::AlignBottom, shortNumber(look.contrast.black()), theme::text);
    if (!units.isEmpty())
        paintCaption(painter, within.adjusted(0, 23, 0, 0), Qt::AlignRight | Qt::AlignTop, units, theme::text);
}

}  // namespace limn::ui
