#pragma once

#include <optional>

#include "render/slice/SliceScene.h"
#include "ui/drawing/SceneWidget.h"
#include "ui/tools/Toolbox.h"

class QSinglePointEvent;

namespace limn::ui {

/// One plane of the open case, through the crosshair.
class SliceView : public SceneWidget {
public:
    SliceView(Workbench& bench, Toolbox& toolbox, View view, QWidget* parent);

    /// Empty while nothing is open.
    [[nodiscard]] const std::optional<SliceFrame>& frame() const { return frame_; }

    void scroll(int slices);
    /// Moves the crosshair by whole voxels, rightwards and downwards.
    void nudge(int columns, int rows);
    void removePromptUnderPointer();
    /// What it shows now. Needs an open case.
    [[nodiscard]] KeyImage keyImage() const;
    /// Takes another view's zoom and pan, if it shows the same plane.
    void followCamera(const SliceView& other);

    Signal<> cameraMoved;

protected:
    void drawScene(QImage& scene) override;
    void paintMarks(QPainter& painter) override;

    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    struct Drag {
        Action action;
        Qt::MouseButton button;
        QPointF from, last;
    };

    void adoptCase();
    void followReformat();
    void followTool();
    void followCrosshair();
    void invalidateImage();
    void invalidateLabels();
    void moveCamera(const std::function<void(SliceFrame&)>& move);
    void hoverAt(std::optional<QPointF> at);
    void endDrag();
    [[nodiscard]] QPointF placeOf(const QSinglePointEvent& event) const;
    [[nodiscard]] std::optional<Action> actionOf(Motion motion, const QSinglePointEvent& event) const;
    [[nodiscard]] render::ViewPoint viewSize() const;
    /// The second image, if this view shows it alone.
    [[nodiscard]] const Fusion* shownAlone() const;
    [[nodiscard]] bool fuses() const;
    [[nodiscard]] render::SliceLook look() const;

    Workbench& bench_;
    Toolbox& toolbox_;
    View view_;
    render::SliceScene scene_;
    std::optional<SliceFrame> frame_;
    bool imageStale_ = true, labelsStale_ = true, dimmed_ = false, tinted_ = false;
    render::SlicePoint crosshairPlace_;
    /// Where scrolling began, while the crosshair is the voxel that it led to. Rounding would else make that wander.
    std::optional<std::pair<render::SlicePoint, VoxelIndex>> scrolled_;
    std::optional<QPointF> hover_;
    std::optional<Drag> drag_;
    int wheelEighths_ = 0;  ///< Of a degree: what a touchpad has turned towards the next notch.
};

}  // namespace limn::ui
