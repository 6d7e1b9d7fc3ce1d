#pragma once

#include <QLineF>
#include <optional>

#include "engine/core/edit/ToolSettings.h"
#include "engine/core/study/CaseNotes.h"
#include "render/slice/SliceCamera.h"

namespace limn::ui {

/// What one view shows now: converts between its pixels and the file's voxels.
struct SliceFrame {
    render::Plane plane;
    render::SlicePlane geometry;
    render::SliceCamera camera{};
    int slice = 0;

    [[nodiscard]] render::SlicePoint pointAt(QPointF at) const { return camera.toSlice({at.x(), at.y()}); }
    [[nodiscard]] QPointF pixelOf(render::SlicePoint point) const {
        const render::ViewPoint at = camera.toView(point);
        return {at.x, at.y};
    }
    [[nodiscard]] bool onImage(QPointF at) const { return geometry.contains(pointAt(at), slice); }
    /// Off the image, the nearest voxel of its edge.
    [[nodiscard]] VoxelIndex voxelAt(QPointF at) const { return geometry.nearestVoxel(pointAt(at), slice); }
    [[nodiscard]] QPointF centreOf(VoxelIndex voxel) const { return pixelOf(geometry.centreOf(voxel)); }
    [[nodiscard]] bool shows(VoxelIndex voxel) const { return geometry.shows(voxel, slice); }
    [[nodiscard]] Vector3 inPatient(QPointF at) const { return geometry.inPatient(pointAt(at), slice); }
    /// Nothing if the ruler lies in another slice.
    [[nodiscard]] std::optional<QLineF> lineOf(const Ruler& ruler) const {
        const auto [from, fromSlice] = geometry.placeOf(ruler.ends[0]);
        const auto [to, toSlice] = geometry.placeOf(ruler.ends[1]);
        if (std::max(std::abs(fromSlice - slice), std::abs(toSlice - slice)) > 0.5) return std::nullopt;
        return QLineF(pixelOf(from), pixelOf(to));
    }

    /// From the patient to the view's pixels, straight through the slices.
    [[nodiscard]] Projection projection() const {
        const auto seen = [this](const Vector3& mm) { return pixelOf(geometry.placeOf(mm).first); };
        const QPointF o = seen({}), x = seen({1, 0, 0}) - o, y = seen({0, 1, 0}) - o, z = seen({0, 0, 1}) - o;
        return {x.x(), y.x(), z.x(), o.x(), x.y(), y.y(), z.y(), o.y(), 0, 0, 0, 0, 0, 0, 0, 1};
    }
};

}  // namespace limn::ui
