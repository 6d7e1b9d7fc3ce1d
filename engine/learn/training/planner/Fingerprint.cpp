#include "engine/learn/training/planner/Fingerprint.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/core/geometry/Orientation.h"
#include "engine/core/segmenter/InputProfile.h"
#include "engine/learn/runtime/data/LabelPieces.h"
#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {
namespace {

// Evenly spaced quantiles of voxels that are chosen by their upright place, so the file's axis order plays no part.
std::vector<float> valuesWithin(const Spans& spans, const Image& image) {
    constexpr std::size_t wanted = 200, enough = 5000;
    const Orientation orientation(image.grid);
    const std::size_t oneIn = 1 + voxelCount(spans) / enough;
    std::vector<float> values, quantiles;
    for (const Span span : spans)
        for (VoxelIndex voxel = span.first(image.grid); voxel.i < span.end; ++voxel.i) {
            const std::size_t place = orientation.uprightGrid().offsetOf(orientation.toUpright(voxel));
            if (randomBits(1, static_cast<std::uint32_t>(place)) % oneIn == 0)
                values.push_back(image.voxels[image.grid.offsetOf(voxel)]);
        }
    std::ranges::sort(values);
    for (std::size_t index = 0; index < wanted && !values.empty(); ++index)
        quantiles.push_back(values[(2 * index + 1) * values.size() / (2 * wanted)]);
    return quantiles;
}

double thicknessMmOf(const Spans& spans, const Grid& grid) {
    // The faces at which a single slice is cut off are no surface.
    const auto facesTowards = [&](int axis) {
        if (grid.size[axis] == 1) return 0.0;
        if (axis == 0) return static_cast<double>(spans.size());
        Spans moved = spans;
        if (axis == 1) std::erase_if(moved, [&](Span span) { return (span.row + 1) % grid.size[1] == 0; });
        for (Span& span : moved) span.row += axis == 1 ? 1 : grid.size[1];
        return static_cast<double>(voxelCount(without(spans, moved)));
    };
    double perMm = 1e-9;
    for (int axis = 0; axis < 3; ++axis) perMm += facesTowards(axis) / grid.spacingMm[axis];
    // Each face has an opposite, and steps make a surface half as large again as the smooth one.
    return 1.5 * static_cast<double>(voxelCount(spans)) / perMm;
}

}  // namespace

Fingerprint fingerprintOf(const Image& image, const LabelMap& truth, const LabelScheme& labels) {
    const Orientation orientation(image.grid);
    const Grid& upright = orientation.uprightGrid();
    const auto extentMmOf = [&](const Box& box) {
        std::array<double, 3> extentMm{};
        for (int axis = 0; axis < 3; ++axis) extentMm[axis] = box.extent(axis) * upright.spacingMm[axis];
        return extentMm;
    };
    const auto volumeMm3Of = [&](std::size_t voxels) { return static_cast<double>(voxels) * upright.voxelVolumeMm3(); };
    Fingerprint print{upright.spacingMm, extentMmOf(upright.bounds()), image.hasSpacing, image.channels,
                      inputsOf(image)};

    const std::map<LabelValue, Spans> byValue = spansByValue(truth);
    for (int target = 1; target <= std::ssize(labels); ++target) {
        if (!byValue.contains(labels[target - 1].value)) continue;
        const Spans& spans = byValue.at(labels[target - 1].value);
        std::ranges::copy(valuesWithin(spans, image), std::back_inserter(print.labelledValues));
        const std::vector<LabelPiece> pieces = piecesBySize(spans, truth.grid);
        for (const LabelPiece& piece : pieces)
            if (!piece.isSpeck())
                print.pieceDiametersMm.push_back(std::cbrt(6 / std::numbers::pi * volumeMm3Of(piece.voxels)));
        const auto counts = [&](const LabelPiece& piece) { return 20 * piece.voxels >= pieces.front().voxels; };
        print.shapes.push_back({target, volumeMm3Of(voxelCount(spans)), thicknessMmOf(spans, truth.grid),
                                extentMmOf(orientation.toUpright(boxOf(spans, truth.grid))),
                                static_cast<int>(std::ranges::count_if(pieces, counts)),
                                static_cast<int>(std::ranges::count(pieces, false, &LabelPiece::isSpeck))});
    }
    return print;
}

}  // namespace limn::learn
