#include "render/mip/Mip.h"

#include <algorithm>
#include <cmath>

namespace limn::render {

Mip::Mip(const Image& image, int channel) {
    constexpr std::array most{200, 200, 640};
    const Orientation orientation(image.grid);
    const Grid& upright = orientation.uprightGrid();
    std::array<int, 3> pooled{};
    Vector3 firstCentre{};
    cells_ = upright;
    for (int axis = 0; axis < 3; ++axis) {
        pooled[axis] = (upright.size[axis] + most[axis] - 1) / most[axis];
        cells_.size[axis] = (upright.size[axis] + pooled[axis] - 1) / pooled[axis];
        cells_.spacingMm[axis] *= pooled[axis];
        firstCentre[axis] = (pooled[axis] - 1) / 2.0;
    }
    const Vector3 origin = IndexMap(upright, {})(firstCentre);
    cells_.origin = {origin[0], origin[1], origin[2]};
    maxima_.assign(cells_.voxelCount(), image.min);
    const float* values = image.channel(channel).data();
    forEachVoxel(upright.bounds(), [&](VoxelIndex voxel) {
        const std::size_t line = static_cast<std::size_t>(voxel.j / pooled[1]) * cells_.size[0] + voxel.i / pooled[0];
        float& maximum = maxima_[(line + 1) * rows() - 1 - voxel.k / pooled[2]];
        maximum = std::max(maximum, values[orientation.fileOffset(voxel)]);
    });
    const double diagonalMm = std::hypot(cells_.size[0] * cells_.spacingMm[0], cells_.size[1] * cells_.spacingMm[1]);
    stepMm_ = std::max(diagonalMm / 300, std::min(cells_.spacingMm[0], cells_.spacingMm[1]) / 3);
    columns_ = static_cast<int>(std::ceil(diagonalMm / stepMm_));
}

const float* Mip::lineAt(int i, int j) const {
    return &maxima_[(static_cast<std::size_t>(std::min(j, cells_.size[1] - 1)) * cells_.size[0] +
                     std::min(i, cells_.size[0] - 1)) *
                    rows()];
}

template <class Visit>
void Mip::trace(double radians, int column, const Visit& visit) const {
    const double cosine = std::cos(radians), sine = std::sin(radians),
                 across = (column - (columns_ - 1) / 2.0) * stepMm_;
    for (int step = 0; step < columns_; ++step) {
        const double depth = (step - (columns_ - 1) / 2.0) * stepMm_;
        const double i = (across * cosine - depth * sine) / cells_.spacingMm[0] + (cells_.size[0] - 1) / 2.0;
        const double j = (across * sine + depth * cosine) / cells_.spacingMm[1] + (cells_.size[1] - 1) / 2.0;
        if (i >= -0.5 && j >= -0.5 && i < cells_.size[0] - 0.5 && j < cells_.size[1] - 0.5)
            visit(std::max(i, 0.0), std::max(j, 0.0));
    }
}

std::vector<std::uint8_t> Mip::picture(double radians, Contrast contrast) const {
    std::vector<std::uint8_t> greys(static_cast<std::size_t>(columns_) * rows());
    const auto black = static_cast<float>(contrast.black());
    std::vector<float> highest;
    for (int column = 0; column < columns_; ++column) {
        highest.assign(rows(), black);
        trace(radians, column, [&](double x, double y) {
            const auto i = static_cast<int>(x), j = static_cast<int>(y);
            const auto u = static_cast<float>(x - i), v = static_cast<float>(y - j);
            const float *a = lineAt(i, j), *b = lineAt(i + 1, j), *c = lineAt(i, j + 1), *d = lineAt(i + 1, j + 1);
            for (std::size_t row = 0; row < highest.size(); ++row)
                highest[row] = std::max(
                    highest[row], (1 - v) * (a[row] + u * (b[row] - a[row])) + v * (c[row] + u * (d[row] - c[row])));
        });
        for (std::size_t row = 0; row < highest.size(); ++row)
            greys[row * columns_ + column] =
                static_cast<std::uint8_t>(255 * (1 - std::min(1.0, (highest[row] - black) / contrast.width)));
    }
    return greys;
}

std::optional<Vector3> Mip::pick(double radians, SlicePoint point) const {
    if (!(point.x >= 0 && point.y >= 0 && point.x < sizeMm().x && point.y < sizeMm().y)) return std::nullopt;
    const int row = std::min(static_cast<int>(point.y / cells_.spacingMm[2]), rows() - 1);
    std::optional<VoxelIndex> best;
    trace(radians, static_cast<int>(point.x / stepMm_), [&](double x, double y) {
        const VoxelIndex cell{static_cast<int>(std::lround(x)), static_cast<int>(std::lround(y)), rows() - 1 - row};
        if (!best || lineAt(cell.i, cell.j)[row] > lineAt(best->i, best->j)[row]) best = cell;
    });
    return best ? std::optional(IndexMap(cells_, {})(*best)) : std::nullopt;
}

SlicePoint Mip::pointOf(double radians, const Vector3& inPatient) const {
    const Vector3 cell = IndexMap({}, cells_)(inPatient);
    const auto fromMiddle = [&](int axis) {
        return (cell[axis] - (cells_.size[axis] - 1) / 2.0) * cells_.spacingMm[axis];
    };
    return {sizeMm().x / 2 + fromMiddle(0) * std::cos(radians) + fromMiddle(1) * std::sin(radians),
            sizeMm().y / 2 - fromMiddle(2)};
}

}  // namespace limn::render
