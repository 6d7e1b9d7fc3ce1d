#include "engine/learn/families/nnunet/automatic/TotalSegmentator.h"

#include <cmath>

#include "engine/core/Error.h"
#include "engine/core/volume/Pieces.h"
#include "engine/learn/families/nnunet/pipeline/Preprocessing.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn::nnunet {
namespace {

/// Stored as RAS. If it has to be resampled, its values are also cut to whole numbers.
Image atSpacing(const Image& scan, int channel, const Grid& order, double spacingMm, int threads) {
    const Grid upright = Orientation(order).uprightGrid();
    Volume volume = volumeOf(scan, channel, order, upright.bounds());
    const auto storedMm = [&](int axis) { return static_cast<float>(upright.spacingMm[axis]); };
    if (storedMm(0) != spacingMm || storedMm(1) != spacingMm || storedMm(2) != spacingMm) {
        for (int axis = 0; axis < 3; ++axis) {
            const int points =
                std::max(1, static_cast<int>(std::nearbyint(upright.size[axis] * (storedMm(axis) / spacingMm))));
            volume = resampledAlong(volume, axis, cornerPositions(upright.size[axis], points), 1, threads);
        }
        for (float& value : volume.values) value = std::trunc(value);
    }
    return {.grid = {.size = {volume.size.x, volume.size.y, volume.size.z},
                     .spacingMm = {spacingMm, spacingMm, spacingMm},
                     .direction = {-1, 0, 0, 0, -1, 0, 0, 0, 1}},
            .voxels = std::move(volume.values)};
}

LabelMap onScan(const LabelMap& coarse, const Grid& order, const Grid& scan) {
    const Orientation orientation(order);
    const Grid& upright = orientation.uprightGrid();
    Interpolation nearest;
    for (int axis = 0; axis < 3; ++axis)
        nearest[axis] =
            neighboursAt(cornerPositions(coarse.grid.size[axis], upright.size[axis]), coarse.grid.size[axis], 0);
    LabelMap fine(scan);
    forEachVoxel(upright.bounds(), [&](VoxelIndex at) {
        if (const LabelValue value = coarse.at({nearest[0][at.i].low, nearest[1][at.j].low, nearest[2][at.k].low});
            value != 0)
            fine.voxels[orientation.fileOffset(at)] = value;
    });
    return fine;
}

void cleanBody(LabelMap& mask) {
    constexpr LabelValue trunk = 1, extremities = 2;
    constexpr double leastMm3 = 50'000;
    keepLargestPiece(mask, {trunk}, Touch::Face);
    const Spans limbs =
        selected(mask, spansOf(mask.grid.bounds(), mask.grid), [](LabelValue value) { return value == extremities; });
    for (const Spans& piece : piecesOf(limbs, mask.grid, Touch::Face))
        if (static_cast<double>(voxelCount(piece)) * mask.grid.voxelVolumeMm3() <= leastMm3) eraseVoxels(mask, piece);
}

}  // namespace

SoftProposal predictInParts(const Model& task, const Image& scan, int channel, const std::vector<LabelValue>& wanted,
                            const Request& request) {
    if (request.withProbabilities && task.members.size() > 1)
        throw Error("The parts of this TotalSegmentator task have no probabilities in common.");
    const Pipeline pipeline = pipelineOf(task.plan);
    const double spacingMm = pipeline.taskSpacingMm;
    std::ignore = plannedSampling(
        scan, {.architecture = {}, .patch = {}, .spacingMm = {spacingMm, spacingMm, spacingMm}, .needsSpacing = true});
    const Grid order = inNetworkOrder(scan.grid, {.storedAs = "RAS"});
    const Image coarse = atSpacing(scan, channel, order, spacingMm, request.device.threads);

    std::vector<const Model*> parts;
    for (const Model& part : task.members)
        if (std::ranges::any_of(wanted,
                                [&](LabelValue value) { return findLabel(part.info.labels, value) != nullptr; }))
            parts.push_back(&part);
    SoftProposal all{LabelMap(coarse.grid), {}};
    for (std::size_t index = 0; index < parts.size(); ++index) {
        Request ofPart = request;
        ofPart.windows.overlap = request.windows.overlap.value_or(pipeline.overlap);
        ofPart.progress = progressOfPart(request.progress, index, parts.size());
        SoftProposal found = predict({parts[index], 1}, coarse, {0}, ofPart);
        std::ranges::transform(found.mask.voxels, all.mask.voxels, all.mask.voxels.begin(),
                               [](LabelValue later, LabelValue before) { return later != 0 ? later : before; });
        all.probabilities = std::move(found.probabilities);
    }
    if (pipeline.task == "body" || pipeline.task == "body_fast") cleanBody(all.mask);
    all.mask = onScan(all.mask, order, scan.grid);
    for (Probabilities::Output& output : all.probabilities.outputs)
        output.levels = onScan(output.levels, order, scan.grid);
    return all;
}

}  // namespace limn::learn::nnunet
