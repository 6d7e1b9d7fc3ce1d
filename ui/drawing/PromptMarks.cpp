#include "ui/drawing/PromptMarks.h"

#include <QPainter>
#include <QPainterPath>
#include <algorithm>
#include <ranges>

#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

constexpr double clickRadius = 5.5;

QPainterPath boxOutline(const SliceFrame& frame, const Prompt& prompt) {
    const Box box = Box::around(prompt.points.front()).united(Box::around(prompt.points.back()));
    const bool flat = std::min({box.extent(0), box.extent(1), box.extent(2)}) == 1;
    const bool edgeOn = flat && box.extent(frame.geometry.fileAxis()) > 1;
    QPainterPath path;
    if (edgeOn || !frame.geometry.cuts(box, frame.slice)) return path;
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
