#include "engine/core/score/SimulatedUser.h"

#include <algorithm>
#include <utility>

#include "engine/core/geometry/Orientation.h"
#include "engine/core/volume/DistanceTransform.h"
#include "engine/core/volume/Spans.h"

namespace limn {
namespace {

// Equal depths may differ in their last bits, by the order in which the axes were summed.
constexpr double tie = 1 + 1e-6;

struct ErrorRegion {
    Spans spans;
    Box box;
    double squaredDepthLimit = 0;  ///< No voxel of its box lies deeper.
    LabelValue label = 0;
    bool include = true;
};

double squaredDepthLimit(const Box& box, const Grid& grid) {
    const auto along = [&](int axis) { return (box.extent(axis) + 1) * grid.spacingMm[axis] / 2; };
    const double limit = std::min({along(0), along(1), along(2)});
    return limit * limit;
}

std::vector<ErrorRegion> errorRegions(const Outlines& truth, const Outlines& mask, const Grid& grid) {
    std::vector<ErrorRegion> regions;
    const auto addSurplus = [&](const Outlines& of, const Outlines& over, bool include) {
        for (const auto& [label, all] : of) {
            Spans spans = over.contains(label) ? without(all, over.at(label)) : all;
            if (spans.empty()) continue;
            const Box box = boxOf(spans, grid);
            regions.push_back({std::move(spans), box, squaredDepthLimit(box, grid), label, include});
        }
    };
    addSurplus(truth, mask, true);
    addSurplus(mask, truth, false);
    std::ranges::sort(regions, std::greater{}, &ErrorRegion::squaredDepthLimit);
    return regions;
}

}  // namespace

std::optional<Seed> nextClick(const LabelMap& truth, const LabelMap& mask, const LabelScheme& labels) {
    const auto ofLabels = [&](const LabelMap& map) {
        Outlines outlines = outlinesOf(map);
        std::erase_if(outlines, [&](const auto& entry) { return findLabel(labels, entry.first) == nullptr; });
        return outlines;
    };
    return nextClick(ofLabels(truth), ofLabels(mask), truth.grid);
}

std::optional<Seed> nextClick(const Outlines& truth, const Outlines& mask, const Grid& grid) {
    const Orientation orientation(grid);
    const auto rank = [&](const Seed& seed) {
        return std::pair(!seed.include, orientation.uprightGrid().offsetOf(orientation.toUpright(seed.voxel)));
    };
    std::optional<Seed> best;
    double deepest = 0;
    for (const ErrorRegion& error : errorRegions(truth, mask, grid)) {
        if (error.squaredDepthLimit * tie < deepest) break;
        const Box padded = error.box.grown({1, 1, 1});
        const std::vector<float> depths = squaredDepths(regionOf(error.spans, grid, padded), grid.spacingMm);
        for (const Span span : error.spans)
            for (VoxelIndex voxel = span.first(grid); voxel.i < span.end; ++voxel.i) {
                const double depth = depths[padded.offsetOf(voxel)];
                if (depth * tie < deepest) continue;
                const Seed seed{voxel, error.label, error.include};
                if (!best || depth > deepest * tie || rank(seed) < rank(*best)) best = seed;
                deepest = std::max(deepest, depth);
            }
    }
    return best;
}

}  // namespace limn
