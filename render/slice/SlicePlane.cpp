#include "render/slice/SlicePlane.h"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace limn::render {
namespace {

std::string lettersAlong(const Grid& grid, int axis, double sign) {
    constexpr double worthNaming = 0.25;  // About 15 degrees off the axis.
    const auto part = [&](int row) { return sign * grid.direction[row * 3 + axis]; };
    std::array order{0, 1, 2};
    std::ranges::stable_sort(order, std::greater{}, [&](int row) { return std::abs(part(row)); });
    std::string letters;
    for (const int row : {order[0], order[1]})
        if (std::abs(part(row)) > worthNaming) letters += std::string_view(part(row) > 0 ? "LPS" : "RAI")[row];
    return letters;
}

Vector3 turnedBy(const Grid& grid, const Vector3& along) {
    const auto row = [&](std::size_t first) {
        return dot({grid.direction[first], grid.direction[first + 1], grid.direction[first + 2]}, along);
    };
    return {row(0), row(3), row(6)};
}

/// A grid on which the indices are LPS millimetres.
constexpr Grid patient{};

}  // namespace

SlicePlane::SlicePlane(Plane plane, const Orientation& orientation, const Reformat& reformat)
    : orientation_(orientation),
      normal_(static_cast<int>(plane)),
      across_(plane == Plane::Sagittal ? 1 : 0),
      down_(plane == Plane::Axial ? 1 : 2),
      grid_(orientation.uprightGrid()),
      slab_(reformat.slab) {
    if (std::abs(reformat.axes[normal_][normal_]) < 1 - 1e-9) turnTo(reformat.axes[normal_]);
    slabSlices_ = 1 + 2 * static_cast<int>(std::min<double>(reformat.slabMm / sliceMm() / 2, slices()));
}

// By the least turn that leads there, so that the picture stays as upright as it can.
void SlicePlane::turnTo(Vector3 normal) {
    if (normal[normal_] < 0) normal = plus({}, normal, -1);
    const Vector3 halfway = plus(normal, Reformat::upright[normal_]);
    for (const int axis : {across_, down_}) axes_[axis] = plus(axes_[axis], halfway, -normal[axis] / halfway[normal_]);
    axes_[normal_] = normal;

    const Grid& upright = orientation_.uprightGrid();
    Vector3 extentMm{}, halfMm{};
    for (int own = 0; own < 3; ++own) {
        halfMm[own] = (upright.size[own] - 1) * upright.spacingMm[own] / 2;
        for (int axis = 0; axis < 3; ++axis)
            extentMm[axis] += std::abs(axes_[axis][own]) * upright.size[own] * upright.spacingMm[own];
    }
    constexpr double mostColumns = 1024;
    grid_.spacingMm.fill(std::max(std::ranges::min(upright.spacingMm), std::ranges::max(extentMm) / mostColumns));
    Vector3 origin = plus({upright.origin.x, upright.origin.y, upright.origin.z}, turnedBy(upright, halfMm));
    for (int axis = 0; axis < 3; ++axis) {
        const Vector3 along = turnedBy(upright, axes_[axis]);
        grid_.size[axis] = std::max(1, static_cast<int>(extentMm[axis] / grid_.spacingMm[axis]));
        for (int row = 0; row < 3; ++row) grid_.direction[row * 3 + axis] = along[row];
        origin = plus(origin, along, -(grid_.size[axis] - 1) * grid_.spacingMm[axis] / 2);
    }
    grid_.origin = {origin[0], origin[1], origin[2]};
    turned_ = {IndexMap(grid_, upright), IndexMap(upright, grid_)};
}

Vector3 SlicePlane::positionOf(SlicePoint point, double slice) const {
    const double row = point.y / voxelMm().y - 0.5;
    Vector3 position{};
    position[across_] = point.x / voxelMm().x - 0.5;
    position[down_] = headUp() ? rows() - 1 - row : row;
    position[normal_] = slice;
    return position;
}

Vector3 SlicePlane::positionOf(VoxelIndex voxel) const {
    const VoxelIndex upright = orientation_.toUpright(voxel);
    return turned_ ? turned_->fromUpright(upright) : Vector3{1.0 * upright.i, 1.0 * upright.j, 1.0 * upright.k};
}

SlicePoint SlicePlane::pointOf(const Vector3& position) const {
    const double row = headUp() ? rows() - 1 - position[down_] : position[down_];
    return {(position[across_] + 0.5) * voxelMm().x, (row + 0.5) * voxelMm().y};
}

Vector3 SlicePlane::inFile(Vector3 position) const {
    if (turned_) position = turned_->toUpright(position);
    Vector3 exact{};
    for (int axis = 0; axis < 3; ++axis)
        exact[orientation_.fileAxis(axis)] =
            orientation_.flipped(axis) ? orientation_.uprightGrid().size[axis] - 1 - position[axis] : position[axis];
    return exact;
}

int SlicePlane::sliceOf(VoxelIndex voxel) const {
    return std::clamp(static_cast<int>(std::lround(positionOf(voxel)[normal_])), 0, slices() - 1);
}

bool SlicePlane::shows(VoxelIndex voxel, int slice) const {
    double thicknessMm = 0;
    for (int own = 0; own < 3; ++own)
        thicknessMm += std::abs(axes_[normal_][own]) * orientation_.uprightGrid().spacingMm[own];
    return sliceOf(voxel) == slice || std::abs(positionOf(voxel)[normal_] - slice) * sliceMm() <= thicknessMm / 2;
}

bool SlicePlane::cuts(const Box& box, int slice) const {
    const Box upright = orientation_.toUpright(box),
              reached = turned_ ? turned_->fromUpright.boxReachedBy(upright) : upright;
    return slice >= reached.begin[normal_] && slice < reached.end[normal_];
}

bool SlicePlane::contains(SlicePoint point, int slice) const {
    const Vector3 own = positionOf(point, slice), upright = turned_ ? turned_->toUpright(own) : own;
    return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
        return upright[axis] >= -0.5 && upright[axis] < orientation_.uprightGrid().size[axis] - 0.5;
    });
}

VoxelIndex SlicePlane::nearestVoxel(SlicePoint point, int slice) const {
    const std::array<int, 3>& size = orientation_.uprightGrid().size;
    Vector3 at = positionOf(point, slice);
    // Outside the scan, going to it and back to the plane by turns leads to where the two meet.
    for (int round = 0; turned_ && round < 30; ++round) {
        Vector3 inside = turned_->toUpright(at);
        for (int axis = 0; axis < 3; ++axis) inside[axis] = std::clamp(inside[axis], -0.5, size[axis] - 0.5);
        at = turned_->fromUpright(inside);
        at[normal_] = slice;
    }
    if (turned_) at = turned_->toUpright(at);
    VoxelIndex voxel;
    for (int axis = 0; axis < 3; ++axis)
        voxel[axis] = static_cast<int>(std::clamp(std::floor(at[axis] + 0.5), 0.0, size[axis] - 1.0));
    return orientation_.toFile(voxel);
}

Vector3 SlicePlane::exactVoxel(SlicePoint point, int slice) const { return inFile(positionOf(point, slice)); }

Vector3 SlicePlane::exactVoxel(int column, int row, int slice) const {
    Vector3 position{};
    position[across_] = column;
    position[down_] = headUp() ? rows() - 1 - row : row;
    position[normal_] = slice;
    return inFile(position);
}

SlicePoint SlicePlane::centreOf(VoxelIndex voxel) const { return pointOf(positionOf(voxel)); }

Vector3 SlicePlane::inPatient(SlicePoint point, int slice) const {
    return IndexMap(grid_, patient)(positionOf(point, slice));
}

std::pair<SlicePoint, double> SlicePlane::placeOf(const Vector3& inPatient) const {
    const Vector3 position = IndexMap(patient, grid_)(inPatient);
    return {pointOf(position), position[normal_]};
}

Vector3 SlicePlane::directionOf(SlicePoint step) const {
    return plus(plus({}, axes_[across_], step.x), axes_[down_], headUp() ? -step.y : step.y);
}

SlicePoint SlicePlane::stepAlong(const Vector3& direction) const {
    return {dot(direction, directionOf({1, 0})), dot(direction, directionOf({0, 1}))};
}

std::array<std::string, 4> SlicePlane::letters() const {
    const double up = headUp() ? 1 : -1;
    return {lettersAlong(grid_, across_, -1), lettersAlong(grid_, across_, 1), lettersAlong(grid_, down_, up),
            lettersAlong(grid_, down_, -up)};
}

}  // namespace limn::render
