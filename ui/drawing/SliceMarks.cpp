#include "ui/drawing/SliceMarks.h"

#include <QPainter>
#include <QPainterPath>
#include <algorithm>
#include <cmath>
#include <ranges>

#include "ui/drawing/Annotations.h"
#include "ui/drawing/SceneWidget.h"
#include "ui/theme/Text.h"
#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

using render::Plane;

// By Plane, in 3D Slicer's colours.
constexpr std::array planeColours{QColor(0xe6, 0xc8, 0x5c), QColor(0x6c, 0xc9, 0x8a), QColor(0xee, 0x7c, 0x72)};

QColor colourOf(Plane plane, int alpha = 255) {
    QColor colour = planeColours.at(static_cast<std::size_t>(plane));
    colour.setAlpha(alpha);
    return colour;
}

// Each line has the colour of the plane that it stands for, and stops short of the letters.
void paintCrosshair(QPainter& painter, const SliceFrame& frame, const QRectF& view, VoxelIndex voxel,
                    const Reformat& reformat) {
    constexpr double gap = 14;
    const QPointF exact = frame.centreOf(voxel);
    const QPointF at(std::floor(exact.x()) + 0.5, std::floor(exact.y()) + 0.5);
    const double far = gap + (at - view.center()).manhattanLength() + view.width() + view.height();
    const int own = static_cast<int>(frame.plane);
    painter.save();
    painter.setClipRect(view.adjusted(22, 22, -22, -22));
    for (const int other : {(own + 1) % 3, (own + 2) % 3}) {
        const auto [x, y] = frame.geometry.stepAlong(reformat.axes[3 - own - other]);
        painter.setPen(QPen(colourOf(static_cast<Plane>(other), 130), 1));
        for (const QPointF way : {QPointF(x, y), QPointF(-x, -y)}) painter.drawLine(at + gap * way, at + far * way);
    }
    painter.restore();
}

constexpr double clickRadius = 5.5;

QPainterPath boxOutline(const SliceFrame& frame, const Prompt& prompt) {
    const Box box = Box::around(prompt.points.front()).united(Box::around(prompt.points.back()));
    const bool flat = std::min({box.extent(0), box.extent(1), box.extent(2)}) == 1;
    const bool edgeOn = flat && box.extent(frame.geometry.fileAxis()) > 1;
    QPainterPath path;
    if (edgeOn || frame.geometry.isOblique() || !frame.geometry.cuts(box, frame.slice)) return path;
    const double x = frame.geometry.voxelMm().x * frame.camera.pixelsPerMm() / 2;
    const double y = frame.geometry.voxelMm().y * frame.camera.pixelsPerMm() / 2;
    const QRectF centres(frame.centreOf(prompt.points.front()), frame.centreOf(prompt.points.back()));
    path.addRect(centres.normalized().adjusted(-x, -y, x, y));
    return path;
}

QPainterPath markOf(const SliceFrame& frame, const Prompt& prompt) {
    QPainterPath path;
    if (prompt.points.empty()) return path;
    if (prompt.kind == PromptKind::Box) return boxOutline(frame, prompt);
    if (!std::ranges::all_of(prompt.points, [&](VoxelIndex voxel) { return frame.shows(voxel); })) return path;
    const QPointF first = frame.centreOf(prompt.points.front());
    if (prompt.points.size() == 1) {
        const double radius = prompt.kind == PromptKind::Click ? clickRadius : 1;
        path.addEllipse(first, radius, radius);
        return path;
    }
    path.moveTo(first);
    for (const VoxelIndex voxel : prompt.points) path.lineTo(frame.centreOf(voxel));
    if (prompt.kind == PromptKind::Lasso) path.closeSubpath();
    return path;
}

bool visible(const Workbench& bench, const Prompt& prompt) {
    return bench.labelsShown() && bench.palette().shows(prompt.label);
}

}  // namespace

void paintSliceMarks(QPainter& painter, const SliceFrame& frame, const Workbench& bench, const QString& imageName,
                     render::Contrast contrast) {
    const QRectF view(0, 0, frame.camera.viewSize().x, frame.camera.viewSize().y);
    const QRectF within = view.adjusted(8, 6, -8, -6);
    if (bench.display.crosshairShown())
        paintCrosshair(painter, frame, view, bench.crosshair(), bench.display.reformat());

    painter.setFont(theme::font(12, true));
    paintLetters(painter, frame.geometry, within, theme::text);
    paintCaption(painter, within, Qt::AlignLeft | Qt::AlignTop, titleOf(frame), colourOf(frame.plane));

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
    for (const auto* rulers : {&bench.session.markups().rulers, &bench.lesionAxes()})
        for (const Ruler& ruler : *rulers) paintRuler(painter, frame, ruler, unit);
    paintScaleBar(painter, frame, within, unit);
}

void paintUnsurePlaces(QPainter& painter, const SliceFrame& frame, const Workbench& bench) {
    if (!bench.display.unsurePlacesShown() || !bench.labelsShown()) return;
    const double sliceMm = frame.geometry.sliceMm();
    QPainterPath rings;
    for (const UnsurePlace& place : bench.session.unsurePlaces()) {
        const double awayMm = (frame.geometry.sliceOf(place.at) - frame.slice) * sliceMm;
        const double squared = place.radiusMm * place.radiusMm - awayMm * awayMm;
        if (squared <= 0 || !bench.palette().shows(place.label)) continue;
        const double radius = std::sqrt(squared) * frame.camera.pixelsPerMm();
        rings.addEllipse(frame.centreOf(place.at), radius, radius);
    }
    QColor colour = theme::warning;
    colour.setAlpha(170);
    painter.strokePath(rings, QPen(colour, 1, Qt::DashLine));
}

void paintPrompt(QPainter& painter, const SliceFrame& frame, const Prompt& prompt) {
    const QPainterPath mark = markOf(frame, prompt);
    if (mark.isEmpty()) return;
    const QColor colour = prompt.include ? theme::include : theme::exclude;
    const QColor shade(0, 0, 0, 170);
    if (prompt.kind == PromptKind::Click) {
        const QPointF centre = mark.boundingRect().center();
        painter.fillPath(mark, colour);
        painter.strokePath(mark, QPen(shade, 1));
        painter.setPen(QPen(Qt::black, 1.5));
        painter.drawLine(centre - QPointF(2, 0), centre + QPointF(2, 0));
        if (prompt.include) painter.drawLine(centre - QPointF(0, 2), centre + QPointF(0, 2));
        return;
    }
    const double width = prompt.kind == PromptKind::Scribble ? 2.5 : 1.5;
    painter.strokePath(mark, QPen(shade, width + 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.strokePath(mark, QPen(colour, width, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
}

void paintPrompts(QPainter& painter, const SliceFrame& frame, const Workbench& bench) {
    for (const Prompt& prompt : bench.session.prompts()) {
        painter.setOpacity(prompt.label == bench.activeLabel() ? 1 : 0.45);
        if (visible(bench, prompt)) paintPrompt(painter, frame, prompt);
    }
    painter.setOpacity(1);
}

std::optional<PromptId> promptAt(const SliceFrame& frame, const Workbench& bench, QPointF at) {
    QPainterPathStroker reach;
    reach.setWidth(2 * clickRadius + 1);
    for (const Prompt& prompt : std::views::reverse(bench.session.draft().prompts)) {
        if (!visible(bench, prompt)) continue;
        const QPainterPath mark = markOf(frame, prompt);
        if (reach.createStroke(mark).contains(at) || (prompt.points.size() == 1 && mark.contains(at))) return prompt.id;
    }
    return {};
}

}  // namespace limn::ui
