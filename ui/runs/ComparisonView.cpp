#include "ui/runs/ComparisonView.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "ui/theme/Text.h"
#include "ui/theme/Theme.h"

namespace limn::ui {

void ComparisonFrame::showPlane(render::Plane chosen) {
    plane = chosen;
    if (!comparison) return;
    camera.fit(geometry().sizeMm());
    showSlice(comparison->worstSlices.at(static_cast<std::size_t>(plane)));
}

void ComparisonFrame::showSlice(int chosen) {
    if (!comparison) return;
    slice = std::clamp(chosen, 0, geometry().slices() - 1);
    changed();
}

ComparisonView::ComparisonView(ComparisonFrame& frame, bool showsTruth)
    : SceneWidget(nullptr), frame_(frame), showsTruth_(showsTruth) {
    setObjectName(showsTruth ? "truth" : "proposal");
    frame.changed.connect([this] { invalidateScene(); });
}

void ComparisonView::drawScene(QImage& scene) {
    scene.fill(Qt::black);
    if (!frame_.comparison) return;
    const render::ShownCase& shown = *(showsTruth_ ? frame_.comparison->truth : frame_.comparison->proposal);
    const render::SlicePlane geometry = frame_.geometry();
    frame_.camera.resize({static_cast<double>(width()), static_cast<double>(height())});
    scene_.setImage(shown.image(), 0, geometry, frame_.slice);
    scene_.setLabels(shown, frame_.palette, geometry, frame_.slice);
    scene_.setView(geometry, frame_.camera, {frame_.comparison->contrast, 0.25, 1});
    drawSlice(scene_, scene);
}

void ComparisonView::paintMarks(QPainter& painter) {
    if (!frame_.comparison) return;
    const QRectF within = QRectF(rect()).adjusted(10, 6, -10, -6);
    painter.setFont(theme::font(13, true));
    paintCaption(painter, within, Qt::AlignTop | Qt::AlignLeft, showsTruth_ ? "Truth" : "Proposal", theme::text);
    painter.setFont(theme::font(12));
    const std::array<Qt::Alignment, 4> sides{Qt::AlignLeft | Qt::AlignVCenter, Qt::AlignRight | Qt::AlignVCenter,
                                             Qt::AlignTop | Qt::AlignHCenter, Qt::AlignBottom | Qt::AlignHCenter};
    const auto letters = frame_.geometry().letters();
    for (std::size_t side = 0; side < sides.size(); ++side)
        paintCaption(painter, within, sides.at(side), toQt(letters.at(side)), theme::muted);
}

void ComparisonView::wheelEvent(QWheelEvent* event) {
    const int turn = event->angleDelta().y();
    if (event->modifiers() == Qt::ControlModifier) {
        const QPointF at = event->position();
        frame_.camera.zoom(std::pow(1.2, static_cast<double>(turn) / wheelNotch), {at.x(), at.y()});
    } else {
        wheel_ += turn;
    }
    frame_.showSlice(frame_.slice + std::exchange(wheel_, wheel_ % wheelNotch) / wheelNotch);
}

void ComparisonView::mousePressEvent(QMouseEvent* event) { held_ = event->position(); }

void ComparisonView::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons() == Qt::NoButton) return;
    const QPointF by = event->position() - std::exchange(held_, event->position());
    frame_.camera.pan({by.x(), by.y()});
    frame_.changed();
}

}  // namespace limn::ui
