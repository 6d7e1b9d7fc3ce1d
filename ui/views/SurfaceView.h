#pragma once

#include <QTimer>
#include <set>

#include "render/surface/MeshWorker.h"
#include "render/surface/SceneWorker.h"
#include "ui/drawing/SceneWidget.h"
#include "ui/tools/Toolbox.h"

namespace limn::ui {

/// The labels and the scan in 3D. Left turns them, middle pans, right and the wheel zoom, and a click picks.
/// Other threads build the surfaces and draw them, so the view only ever shows their newest picture.
class SurfaceView : public SceneWidget {
public:
    SurfaceView(Workbench& bench, Toolbox& toolbox, QWidget* parent);

    /// Whether the picture is of the labels and the camera as they are now.
    [[nodiscard]] bool isCurrent() const { return touched_.empty() && !meshing_ && picture_.number == requested_; }

protected:
    void drawScene(QImage& scene) override;
    void paintMarks(QPainter& painter) override;
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    void adoptCase();
    void rebuild(const std::vector<LabelValue>& labels);
    void requestMeshes();
    void receive(const render::MeshWorker::Result& result);
    void reframe();
    void redraw();
    void lookFrom(double azimuth, double elevation);
    void pickAt(QPointF at);
    [[nodiscard]] std::optional<render::VolumeLook> volume() const;

    Workbench& bench_;
    Toolbox& toolbox_;
    const bool canDraw_;
    render::OrbitCamera camera_;
    std::map<LabelValue, render::Mesh> meshes_;
    std::set<LabelValue> touched_;
    QTimer pause_;
    bool meshing_ = false, framedByUser_ = false, moving_ = false;
    QPointF pressedAt_, last_;
    QPolygonF outline_;  ///< Being drawn for the tool.
    render::SceneWorker::Picture picture_;
    std::uint64_t requested_ = 0;
    render::MeshWorker meshWorker_;
    render::SceneWorker sceneWorker_;
};

}  // namespace limn::ui
