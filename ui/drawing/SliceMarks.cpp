#include "ui/drawing/SliceMarks.h"

#include <QPainter>
#include <cmath>

#include "ui/drawing/SceneWidget.h"
#include "ui/theme/Text.h"
#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

using render::Plane;

// By Plane, in 3D Slicer's colours.
constexpr std::array planeNames{"Sagittal", "Coronal", "Axial"};
constexpr std::array planeColours{QColor(0xe6, 0xc8, 0x5c), QColor(0x6c, 0xc9, 0x8a), QColor(0xee, 0x7c, 0x72)};

QColor colourOf(Plane plane, int alpha = 255) {
    QColor colour = planeColours.at(static_cast<std::size_t>(plane));
    colour.setAlpha(alpha);
    return colour;
}

// Each line has the colour of the plane that it stands for, and stops short of the letters.
void paintCrosshair(QPainter& painter, const SliceFrame& frame, const QRectF& view, VoxelIndex voxel) {
    constexpr double gap = 14;
    const QPointF exact = frame.centreOf(voxel);
    const QPointF at(std::floor(exact.x()) + 0.5, std::floor(exact.y()) + 0.5);
    painter.save();
    painter.setClipRect(view.adjusted(22, 22, -22, -22));
    painter.setPen(QPen(colourOf(frame.plane == Plane::Sagittal ? Plane::Coronal : Plane::Sagittal, 130), 1));
    painter.drawLine(QPointF(at.x(), std::min(0.0, at.y() - gap)), at - QPointF(0, gap));
    painter.drawLine(at + QPointF(0, gap), QPointF(at.x(), std::max(view.height(), at.y() + gap)));
    painter.setPen(QPen(colourOf(frame.plane == Plane::Axial ? Plane::Coronal : Plane::Axial, 130), 1));
    painter.drawLine(QPointF(std::min(0.0, at.x() - gap), at.y()), at - QPointF(gap, 0));
    painter.drawLine(at + QPointF(gap, 0), QPointF(std::max(view.width(), at.x() + gap), at.y()));
    painter.restore();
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
    const QLineF line(frame.pixelOf(ruler.ends[0]), frame.pixelOf(ruler.ends[1]));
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

}  // namespace

void paintSliceMarks(QPainter& painter, const SliceFrame& frame, const Workbench& bench, const QString& imageName,
                     render::Contrast contrast) {
    const QRectF view(0, 0, frame.camera.viewSize().x, frame.camera.viewSize().y);
    const QRectF within = view.adjusted(8, 6, -8, -6);
    if (bench.display.crosshairShown()) paintCrosshair(painter, frame, view, bench.crosshair());

    painter.setFont(theme::font(12, true));
    const std::array<Qt::Alignment, 4> sides{Qt::AlignLeft | Qt::AlignVCenter, Qt::AlignRight | Qt::AlignVCenter,
                                             Qt::AlignTop | Qt::AlignHCenter, Qt::AlignBottom | Qt::AlignHCenter};
    const std::array<std::string, 4> letters = frame.geometry.letters();
    for (std::size_t side = 0; side < sides.size(); ++side)
        paintCaption(painter, within, sides.at(side), toQt(letters.at(side)), theme::text);
    paintCaption(painter, within, Qt::AlignLeft | Qt::AlignTop, planeNames.at(static_cast<std::size_t>(frame.plane)),
                 colourOf(frame.plane));

    painter.setFont(theme::font(11));
    paintCaption(painter, within.adjusted(0, 0, -22, 0), Qt::AlignRight | Qt::AlignTop,
                 QString("%1 / %2").arg(frame.slice + 1).arg(frame.geometry.slices()), theme::text);
    paintCaption(painter, within, Qt::AlignLeft | Qt::AlignBottom,
                 QString("W %1  L %2").arg(shortNumber(contrast.width), shortNumber(contrast.level)), theme::muted);
    QRectF line = within;
    const auto addLine = [&](const QString& words, const QColor& colour) {
        line.adjust(0, 17, 0, 0);
        paintCaption(painter, line, Qt::AlignLeft | Qt::AlignTop,
                     painter.fontMetrics().elidedText(words, Qt::ElideMiddle, 160), colour);
    };
    if (!imageName.isEmpty()) addLine(imageName, theme::text);
    if (!bench.labelsShown() || bench.solo())
        addLine(bench.labelsShown() ? "One label only" : "Labels hidden", theme::warning);
    const QString unit = bench.session.shown()->image().hasSpacing ? " mm" : " voxels";
    for (const Ruler& ruler : bench.rulers())
        if (ruler.plane == frame.plane && ruler.slice == frame.slice) paintRuler(painter, frame, ruler, unit);
    paintScaleBar(painter, frame, within, unit);
}

}  // namespace limn::ui
