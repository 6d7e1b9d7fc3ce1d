#include "engine/core/volume/Resample.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/core/Error.h"

namespace limn {
namespace {

using Vector = std::array<double, 3>;

Vector cross(const Vector& a, const Vector& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vector fromOrigin(const Grid& grid, WorldPoint point) {
    return {point.x - grid.origin.x, point.y - grid.origin.y, point.z - grid.origin.z};
}

/// Where a point lies among the grid's voxels, whose axes may be slightly skewed.
class Locator {
public:
    explicit Locator(const Grid& grid) : grid_(grid) {
        const std::array steps{fromOrigin(grid, grid.pointAt({1, 0, 0})), fromOrigin(grid, grid.pointAt({0, 1, 0})),
                               fromOrigin(grid, grid.pointAt({0, 0, 1}))};
        for (int axis = 0; axis < 3; ++axis) normals_[axis] = cross(steps[(axis + 1) % 3], steps[(axis + 2) % 3]);
        volume_ = dot(steps[0], normals_[0]);
    }
    Vector operator()(WorldPoint point) const {
        const Vector to = fromOrigin(grid_, point);
        return {dot(to, normals_[0]) / volume_, dot(to, normals_[1]) / volume_, dot(to, normals_[2]) / volume_};
    }

private:
    const Grid& grid_;
    std::array<Vector, 3> normals_{};
    double volume_ = 1;
};

/// False, and nothing written, if the place lies outside.
bool sample(const float* values, const Grid& grid, const Vector& at, float& into) {
    std::array<float, 3> share{};
    std::array<std::ptrdiff_t, 3> next{};
    std::ptrdiff_t stride = 1;
    for (int axis = 0; axis < 3; stride *= grid.size[axis++]) {
        const int last = grid.size[axis] - 1;
        if (!(at[axis] >= -0.5 && at[axis] <= last + 0.5)) return false;
        const double within = std::clamp<double>(at[axis], 0, last);
        const auto below = static_cast<int>(within);
        values += below * stride;
        share[axis] = static_cast<float>(within - below);
        next[axis] = below < last ? stride : 0;
    }
    const auto mix = [](float a, float b, float ofB) { return a + (b - a) * ofB; };
    const auto row = [&](std::ptrdiff_t first) { return mix(values[first], values[first + next[0]], share[0]); };
    const auto plane = [&](std::ptrdiff_t first) { return mix(row(first), row(first + next[1]), share[1]); };
    into = mix(plane(0), plane(next[2]), share[2]);
    return true;
}

}  // namespace

Image resampled(Image image, const Grid& onto) {
    const Grid grid = std::exchange(image.grid, onto);
    image.sourceHeader.clear();
    if (onto.matches(grid)) return image;
    image.unmeasured.clear();
    image.acquiredSlices.clear();
    image.formerGrid.reset();

    const std::vector<float> values =
        std::exchange(image.voxels, std::vector(onto.voxelCount() * image.channels, image.min));
    const Locator locate(grid);
    bool overlaps = false;
    float* into = image.voxels.data();
    for (int channel = 0; channel < image.channels; ++channel)
        for (int row = 0; row < onto.size[1] * onto.size[2]; ++row) {
            const int j = row % onto.size[1], k = row / onto.size[1];
            const Vector first = locate(onto.pointAt({0, j, k})), second = locate(onto.pointAt({1, j, k}));
            const Vector step{second[0] - first[0], second[1] - first[1], second[2] - first[2]};
            for (int i = 0; i < onto.size[0]; ++i)
                overlaps |= sample(&values[channel * grid.voxelCount()], grid,
                                   {first[0] + i * step[0], first[1] + i * step[1], first[2] + i * step[2]}, *into++);
        }
    if (!overlaps) throw Error("lies nowhere within the open image. Register the two first.");
    return image;
}

}  // namespace limn
