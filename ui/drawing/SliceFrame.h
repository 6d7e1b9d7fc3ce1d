#pragma once

#include <QPointF>

#include "engine/core/edit/ToolSettings.h"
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
    [[nodiscard]] bool onImage(QPointF at) const { return geometry.contains(pointAt(at)); }
    /// Off the image, the nearest voxel of its edge.
    [[nodiscard]] VoxelIndex voxelAt(QPointF at) const { return geometry.nearestVoxel(pointAt(at), slice); }
    [[nodiscard]] QPointF centreOf(VoxelIndex voxel) const { return pixelOf(geometry.centreOf(voxel)); }
    [[nodiscard]] bool shows(VoxelIndex voxel) const { return geometry.sliceOf(voxel) == slice; }

    /// From the patient to the view's pixels, straight through the slices.
    [[nodiscard]] Projection projection(const Grid& grid) const {
        const VoxelIndex corner = geometry.voxelAt(0, 0, slice);
        const WorldPoint from = grid.pointAt(corner);
        Projection matrix{};
        matrix[15] = 1;
        for (const int row : {0, 1}) {
            const WorldPoint to = grid.pointAt(geometry.voxelAt(1 - row, row, slice));
            const double scale = camera.pixelsPerMm() / (row == 0 ? geometry.voxelMm().x : geometry.voxelMm().y);
            const WorldPoint along{(to.x - from.x) * scale, (to.y - from.y) * scale, (to.z - from.z) * scale};
            const double start = row == 0 ? centreOf(corner).x() : centreOf(corner).y();
            std::ranges::copy(
                std::array{along.x, along.y, along.z, start - along.x * from.x - along.y * from.y - along.z * from.z},
                &matrix.at(4 * row));
        }
        return matrix;
    }
};

}  // namespace limn::ui
