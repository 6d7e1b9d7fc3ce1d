#pragma once

#include <QTimer>
#include <memory>

#include "engine/core/platform/BackgroundThread.h"
#include "render/mip/Mip.h"
#include "ui/drawing/SceneWidget.h"
#include "ui/tools/Toolbox.h"

namespace limn::ui {

/// The PET's maximum intensity projection. It turns by itself until the pointer is over it. A drag or the wheel turns
/// it then, and a click goes to the voxel that is seen there.
class MipView : public SceneWidget {
public:
    MipView(Workbench& bench, Toolbox& toolbox, QWidget* parent);

    /// Where a voxel of the case is seen. Nothing until the projection is ready.
    [[nodiscard]] std::optional<QPointF> placeOf(VoxelIndex voxel) const;

protected:
    void drawScene(QImage& scene) override;
    void paintMarks(QPainter& painter) override;
    void showEvent(QShowEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    static constexpr int anglesInATurn = 48;

    void adoptImage();
    void turn(int steps);
    [[nodiscard]] double radians() const;
    [[nodiscard]] render::Contrast contrast() const;
    [[nodiscard]] QRectF pictureRect() const;

    Workbench& bench_;
    Toolbox& toolbox_;
    std::shared_ptr<const render::Mip> mip_;
    std::map<int, QImage> pictures_;  ///< By angle, in the present contrast.
    int angle_ = 0, requests_ = 0;
    QPointF pressedAt_, turnedAt_;
    QTimer turning_;
    BackgroundThread thread_{8};  ///< Last, so that it ends first.
};

}  // namespace limn::ui
