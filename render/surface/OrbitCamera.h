#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "engine/core/geometry/Grid.h"
#include "render/slice/SliceCamera.h"

namespace limn::render {

/// Circles the patient with the head kept up. It projects in parallel, so a drawn outline cuts a straight prism.
class OrbitCamera {
public:
    using Direction = std::array<double, 3>;  ///< A unit vector, LPS.

    void resize(ViewPoint viewSize) { view_ = viewSize; }
    /// Fills the view with these points, from any direction.
    void frame(const std::vector<WorldPoint>& points);
    /// Degrees from straight in front: towards the patient's left, and towards the head.
    void lookFrom(double azimuth, double elevation);
    void orbit(double azimuth, double elevation) { lookFrom(azimuth_ + azimuth, elevation_ + elevation); }
    void zoom(double factor);
    void pan(ViewPoint by);

    [[nodiscard]] Direction right() const;
    [[nodiscard]] Direction up() const;
    [[nodiscard]] Direction towardsViewer() const;
    [[nodiscard]] WorldPoint focus() const { return focus_; }
    [[nodiscard]] ViewPoint viewSize() const { return view_; }
    [[nodiscard]] double pixelsPerMm() const { return std::min(view_.x, view_.y) / spanMm_; }

    [[nodiscard]] ViewPoint toView(WorldPoint point) const;
    /// What is seen there, `nearerMm` in front of the focus.
    [[nodiscard]] WorldPoint toPatient(ViewPoint point, double nearerMm = 0) const;

private:
    ViewPoint view_{1, 1};
    WorldPoint focus_{};
    double spanMm_ = 100;  ///< Of the view's shorter side.
    double azimuth_ = 0, elevation_ = 0;
};

/// The corners of a box of voxels.
[[nodiscard]] std::vector<WorldPoint> cornersOf(const Box& box, const Grid& grid);
/// The solid voxel nearest to the viewer at that place of the view.
[[nodiscard]] std::optional<VoxelIndex> pick(const Grid& grid, const OrbitCamera& camera, ViewPoint at,
                                             const std::function<bool(VoxelIndex)>& solid);

}  // namespace limn::render
