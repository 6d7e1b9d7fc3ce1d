#include "engine/core/volume/Resample.h"

#include <algorithm>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/geometry/IndexMap.h"

namespace limn {
namespace {

using Vector = IndexMap::Position;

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
    const IndexMap locate(onto, grid);
    bool overlaps = false;
    float* into = image.voxels.data();
    for (int channel = 0; channel < image.channels; ++channel)
        for (int row = 0; row < onto.size[1] * onto.size[2]; ++row) {
            const int j = row % onto.size[1], k = row / onto.size[1];
            const Vector first = locate(VoxelIndex{0, j, k}), second = locate(VoxelIndex{1, j, k});
            const Vector step{second[0] - first[0], second[1] - first[1], second[2] - first[2]};
            for (int i = 0; i < onto.size[0]; ++i)
                overlaps |= sample(&values[channel * grid.voxelCount()], grid,
                                   {first[0] + i * step[0], first[1] + i * step[1], first[2] + i * step[2]}, *into++);
        }
    if (!overlaps) throw Error("lies nowhere within the open image. Register the two first.");
    return image;
}

}  // namespace limn
