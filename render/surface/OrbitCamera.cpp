#include "render/surface/OrbitCamera.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace limn::render {
namespace {

double sine(double degrees) { return std::sin(degrees * std::numbers::pi / 180); }
double cosine(double degrees) { return std::cos(degrees * std::numbers::pi / 180); }

WorldPoint moved(WorldPoint point, const OrbitCamera::Direction& along, double mm) {
    return {point.x + mm * along[0], point.y + mm * along[1], point.z + mm * along[2]};
}

}  // namespace

void OrbitCamera::frame(const std::vector<WorldPoint>& points) {
    if (points.empty()) return;
    const auto middle = [&](double WorldPoint::* part) {
        const auto [least, most] = std::ranges::minmax(points, {}, part);
        return (least.*part + most.*part) / 2;
    };
    focus_ = {middle(&WorldPoint::x), middle(&WorldPoint::y), middle(&WorldPoint::z)};
    spanMm_ = 10;
    // The box's longest side and a margin: the sphere around it would leave the organs small.
    for (const WorldPoint point : points)
        spanMm_ = std::max({spanMm_, 2.3 * std::abs(point.x - focus_.x), 2.3 * std::abs(point.y - focus_.y),
                            2.3 * std::abs(point.z - focus_.z)});
}

void OrbitCamera::lookFrom(double azimuth, double elevation) {
    azimuth_ = azimuth;
    elevation_ = std::clamp(elevation, -90.0, 90.0);
}

void OrbitCamera::zoom(double factor) { spanMm_ = std::clamp(spanMm_ / factor, 1.0, 10'000.0); }

void OrbitCamera::pan(ViewPoint by) { focus_ = toPatient({view_.x / 2 - by.x, view_.y / 2 - by.y}); }

OrbitCamera::Direction OrbitCamera::right() const { return {cosine(azimuth_), sine(azimuth_), 0}; }

OrbitCamera::Direction OrbitCamera::up() const {
    return {-sine(elevation_) * sine(azimuth_), sine(elevation_) * cosine(azimuth_), cosine(elevation_)};
}

OrbitCamera::Direction OrbitCamera::towardsViewer() const {
    return {cosine(elevation_) * sine(azimuth_), -cosine(elevation_) * cosine(azimuth_), sine(elevation_)};
}

ViewPoint OrbitCamera::toView(WorldPoint point) const {
    const auto along = [&](const Direction& d) {
        return pixelsPerMm() *
               ((point.x - focus_.x) * d[0] + (point.y - focus_.y) * d[1] + (point.z - focus_.z) * d[2]);
    };
    return {view_.x / 2 + along(right()), view_.y / 2 - along(up())};
}

WorldPoint OrbitCamera::toPatient(ViewPoint point, double nearerMm) const {
    const WorldPoint across = moved(focus_, right(), (point.x - view_.x / 2) / pixelsPerMm());
    return moved(moved(across, up(), (view_.y / 2 - point.y) / pixelsPerMm()), towardsViewer(), nearerMm);
}

std::vector<WorldPoint> cornersOf(const Box& box, const Grid& grid) {
    std::vector<WorldPoint> corners;
    if (box.empty()) return corners;
    for (const int k : {box.begin.k - 1, box.end.k})
        for (const int j : {box.begin.j - 1, box.end.j})
            for (const int i : {box.begin.i - 1, box.end.i}) corners.push_back(grid.pointAt({i, j, k}));
    return corners;
}

std::optional<VoxelIndex> pick(const Grid& grid, const OrbitCamera& camera, ViewPoint at,
                               const std::function<bool(VoxelIndex)>& solid) {
    double reachMm = 0;
    const WorldPoint focus = camera.focus();
    for (const WorldPoint corner : cornersOf(grid.bounds(), grid))
        reachMm = std::max(reachMm, std::hypot(corner.x - focus.x, corner.y - focus.y, corner.z - focus.z));
    const int steps = static_cast<int>(std::min(2 * reachMm / std::ranges::min(grid.spacingMm), 20'000.0)) + 1;
    for (int step = steps; step >= -steps; --step) {
        const std::optional<VoxelIndex> voxel = grid.voxelAt(camera.toPatient(at, reachMm * step / steps));
        if (voxel && solid(*voxel)) return voxel;
    }
    return {};
}

}  // namespace limn::render
