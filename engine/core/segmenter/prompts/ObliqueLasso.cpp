#include "engine/core/segmenter/prompts/ObliqueLasso.h"

#include <algorithm>
#include <cmath>

#include "engine/core/Error.h"
#include "engine/core/geometry/Vectors.h"

namespace limn {

ObliqueLasso::ObliqueLasso(const std::vector<VoxelIndex>& points, const Grid& grid) : grid_(grid) {
    const auto mmOf = [&](VoxelIndex v) {
        return Vector{v.i * grid.spacingMm[0], v.j * grid.spacingMm[1], v.k * grid.spacingMm[2]};
    };
    for (std::size_t n = 0; n < points.size(); ++n) {
        const Vector here = mmOf(points[n]), area = cross(here, mmOf(points[(n + 1) % points.size()]));
        for (int axis = 0; axis < 3; ++axis) {
            centre_[axis] += here[axis] / static_cast<double>(points.size());
            normal_[axis] += area[axis];
        }
    }
    const bool hasArea = dot(normal_, normal_) > 1e-9;
    normal_ = unit(normal_);
    across_ = unit(cross(normal_, std::abs(normal_[0]) < 0.7 ? Vector{1, 0, 0} : Vector{0, 1, 0}));
    down_ = cross(normal_, across_);
    for (int axis = 0; axis < 3; ++axis) halfThicknessMm_ += std::abs(normal_[axis]) * grid.spacingMm[axis] / 2;
    for (const VoxelIndex point : points) {
        if (!hasArea || std::abs(along(normal_, point)) > 3 * halfThicknessMm_)
            throw Error("A lasso needs three or more voxels that enclose an area in one plane.");
        corners_.push_back({along(across_, point), along(down_, point)});
    }
}

double ObliqueLasso::along(const Vector& axis, VoxelIndex voxel) const {
    double sum = 0;
    for (int n = 0; n < 3; ++n) sum += axis[n] * (voxel[n] * grid_.spacingMm[n] - centre_[n]);
    return sum;
}

bool ObliqueLasso::cuts(VoxelIndex voxel) const { return std::abs(along(normal_, voxel)) <= halfThicknessMm_; }

Spans ObliqueLasso::plane() const {
    const double rise = normal_[0] * grid_.spacingMm[0], width = grid_.size[0];
    Spans spans;
    for (int row = 0; row < grid_.size[1] * grid_.size[2]; ++row) {
        const VoxelIndex first = Span{row}.first(grid_);
        Span span{row, 0, grid_.size[0]};
        if (std::abs(rise) > 1e-9) {
            const double middle = -along(normal_, first) / rise, half = halfThicknessMm_ / std::abs(rise);
            span.begin = static_cast<int>(std::clamp(std::ceil(middle - half), 0.0, width));
            span.end = static_cast<int>(std::clamp(std::floor(middle + half) + 1, 0.0, width));
        }
        if (span.length() > 0 && (std::abs(rise) > 1e-9 || cuts(first))) spans.push_back(span);
    }
    return spans;
}

double ObliqueLasso::depthMm(VoxelIndex voxel) const {
    const double x = along(across_, voxel), y = along(down_, voxel);
    double nearest = HUGE_VAL;
    int winding = 0;
    for (std::size_t n = 0; n < corners_.size(); ++n) {
        const auto [fromX, fromY] = corners_[n];
        const auto [toX, toY] = corners_[(n + 1) % corners_.size()];
        const double dx = toX - fromX, dy = toY - fromY, px = x - fromX, py = y - fromY;
        const double share = std::clamp((px * dx + py * dy) / std::max(dx * dx + dy * dy, 1e-12), 0.0, 1.0);
        nearest = std::min(nearest, std::pow(px - share * dx, 2) + std::pow(py - share * dy, 2));
        if ((fromY <= y) != (toY <= y) && px < py * dx / dy) winding += dy > 0 ? 1 : -1;
    }
    return winding != 0 ? std::sqrt(nearest) : -std::sqrt(nearest);
}

}  // namespace limn
