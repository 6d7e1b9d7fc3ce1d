#pragma once

#include "render/slice/SliceScene.h"
#include "ui/drawing/SceneWidget.h"
#include "ui/runs/Comparison.h"

namespace limn::ui {

/// What the two views of a comparison share, so that they move together.
struct ComparisonFrame {
    std::optional<Comparison> comparison;
    render::Palette palette;
    render::Plane plane = render::Plane::Axial;
    render::SliceCamera camera;
    int slice = 0;
    Signal<> changed;

    [[nodiscard]] render::SlicePlane geometry() const { return {plane, comparison->truth->orientation()}; }
    /// Fitted, at the slice where proposal and truth differ most.
    void showPlane(render::Plane chosen);
    void showSlice(int chosen);
};

/// A slice with the proposal, or with the truth. The wheel scrolls, or zooms with Ctrl, and a drag pans.
class ComparisonView : public SceneWidget {
public:
    ComparisonView(ComparisonFrame& frame, bool showsTruth);

protected:
    void drawScene(QImage& scene) override;
    void paintMarks(QPainter& painter) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    ComparisonFrame& frame_;
    bool showsTruth_;
    render::SliceScene scene_;
    QPointF held_;
    int wheel_ = 0;  ///< What is left of a notch.
};

}  // namespace limn::ui
