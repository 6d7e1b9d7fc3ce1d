#include "engine/learn/families/nnunet/interactive/Views.h"

#include <cmath>

#include "engine/core/platform/CpuBudget.h"
#include "engine/learn/families/nnunet/interactive/CubeFilter.h"

namespace limn::learn::nnunet {
namespace {

/// Each point of the patch gets the mean over its part of the view, of values that are 0 beyond their box.
template <class Value>
void shrink(const std::vector<Value>& values, const Box& box, const Box& view, Size3 patch, float* to) {
    const Box shown = box.intersected(view);
    if (shown.empty()) return;
    std::array<std::vector<Stretch>, 3> spans;
    Box points;
    for (int axis = 0; axis < 3; ++axis) {
        spans[axis] = areaSpans(view.extent(axis), patch[axis]);
        for (Stretch& span : spans[axis]) span = {span.begin + view.begin[axis], span.end + view.begin[axis]};
        points.begin[axis] = static_cast<int>(
            std::ranges::count_if(spans[axis], [&](Stretch span) { return span.end <= shown.begin[axis]; }));
        points.end[axis] = static_cast<int>(
            std::ranges::count_if(spans[axis], [&](Stretch span) { return span.begin < shown.end[axis]; }));
    }
    forEachVoxel(points, [&](VoxelIndex point) {
        const Stretch x = spans[0][point.i], y = spans[1][point.j], z = spans[2][point.k];
        const Box cell{{x.begin, y.begin, z.begin}, {x.end, y.end, z.end}};
        float sum = 0;
        forEachVoxel(cell.intersected(shown), [&](VoxelIndex at) { sum += values[box.offsetOf(at)]; });
        to[patch.offset(point.i, point.j, point.k)] = sum / static_cast<float>(cell.voxelCount());
    });
}

void sampleScan(const Views& views, const Box& view, float* to) {
    const Orientation orientation(views.order);
    const Box bounds = orientation.uprightGrid().bounds();
    const float* voxels = views.scan.channel(0).data();
    const Size3 patch = views.patch;
    Interpolation near;
    for (int axis = 0; axis < 3; ++axis)
        near[axis] = neighboursAt(centredPositions(view.extent(axis), patch[axis]), view.extent(axis), 1);
    const auto at = [&](int x, int y, int z) {
        const VoxelIndex voxel{view.begin.i + x, view.begin.j + y, view.begin.k + z};
        return bounds.contains(voxel) ? views.standardised(voxels[orientation.fileOffset(voxel)]) : 0;
    };
#pragma omp parallel for num_threads(threadsAllowed(views.threads)) schedule(static)
    for (int row = 0; row < patch.rows(); ++row) {
        const Neighbours y = near[1][row % patch.y], z = near[2][row / patch.y];
        const auto across = [&](int x) {
            return mix(mix(at(x, y.low, z.low), at(x, y.high, z.low), y.share),
                       mix(at(x, y.low, z.high), at(x, y.high, z.high), y.share), z.share);
        };
        for (int x = 0; x < patch.x; ++x)
            to[patch.rowStart(row) + x] = mix(across(near[0][x].low), across(near[0][x].high), near[0][x].share);
    }
}

}  // namespace

std::vector<float> Views::inputsFor(const Box& view, double zoom, const Region& mask) const {
    std::vector<float> inputs(Mark::channels * patch.voxels());
    sampleScan(*this, view, inputs.data());
    shrink(mask.inside, mask.box, view, patch, &inputs[patch.voxels()]);
    const Box seen = inScan(view);
    for (int channel = Mark::firstChannel; channel < Mark::channels; ++channel) {
        Box box;
        for (const Mark& mark : marks)
            if (mark.channel == channel) box = box.united(mark.box.intersected(seen));
        if (box.empty()) continue;
        const int reach = channel >= Mark::firstThinChannel ? static_cast<int>(zoom - 0.5) : 0;
        box = box.grown({reach, reach, reach});
        std::vector<float> drawn(box.voxelCount());
        for (const Mark& mark : marks)
            forEachVoxel(mark.channel == channel ? mark.box.intersected(seen) : Box(), [&](VoxelIndex at) {
                drawn[box.offsetOf(at)] = greater(drawn[box.offsetOf(at)], mark.values[mark.box.offsetOf(at)]);
            });
        filterByCube(drawn, box, reach, greater);
        shrink(drawn, box, view, patch, &inputs[channel * patch.voxels()]);
    }
    return inputs;
}

Box Views::boxAround(VoxelIndex centre, double zoom) const {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        const auto length = static_cast<int>(std::nearbyint(patch[axis] * zoom));
        box.begin[axis] = centre[axis] - length / 2;
        box.end[axis] = box.begin[axis] + length;
    }
    return box;
}

}  // namespace limn::learn::nnunet
