#include "ui/drawing/SceneWidget.h"

#include <QPainter>
#include <algorithm>
#include <utility>

namespace limn::ui {

SceneWidget::SceneWidget(QWidget* parent) : QWidget(parent) {
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMouseTracking(true);
    setMinimumSize(120, 90);
}

void SceneWidget::invalidateScene() {
    stale_ = true;
    update();
}

void SceneWidget::paintEvent(QPaintEvent* /*event*/) {
    const QSize pixels = size() * devicePixelRatio();
    if (std::exchange(stale_, false) || scene_.size() != pixels) {
        if (scene_.size() != pixels) scene_ = QImage(pixels, QImage::Format_RGB32);
        drawScene(scene_);
        ++sceneDraws_;
    }
    QPainter painter(this);
    painter.drawImage(rect(), scene_);
    painter.setRenderHint(QPainter::Antialiasing);
    paintMarks(painter);
    painted();
}

std::span<QRgb> pixelsOf(QImage& image) {
    return {reinterpret_cast<QRgb*>(image.bits()), image.sizeInBytes() / sizeof(QRgb)};
}

void paintOutline(QPainter& painter, const QPolygonF& corners, const QColor& colour) {
    if (corners.empty()) return;
    painter.setBrush(Qt::NoBrush);
    for (const QPen& pen : {QPen(QColor(0, 0, 0, 150), 3), QPen(colour, 1.5)}) {
        painter.setPen(pen);
        painter.drawPolyline(corners);
    }
    painter.setPen(QPen(colour, 1, Qt::DashLine));
    painter.drawLine(corners.back(), corners.front());
}

void paintCaption(QPainter& painter, const QRectF& within, Qt::Alignment alignment, const QString& text,
                  const QColor& colour) {
    const QRectF words = painter.boundingRect(within, static_cast<int>(alignment), text);
    const double margin = std::max(4.0, (16 - words.width()) / 2);
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(0, 0, 0, 190));
    painter.drawRoundedRect(words.adjusted(-margin, -1, margin, 1), 4, 4);
    painter.setPen(colour);
    painter.drawText(within, static_cast<int>(alignment), text);
}

}  // namespace limn::ui
