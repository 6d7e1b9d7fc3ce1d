#include "engine/core/pet/Uptake.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <queue>
#include <tuple>

#include "engine/core/Error.h"
#include "engine/core/edit/Brush.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/pet/FusedImage.h"
#include "engine/core/volume/Pieces.h"

namespace limn {
namespace {

constexpr double largestLesionMl = 5000;

std::array<int, 3> stepsWithin(double mm, const Grid& grid) {
    std::array<int, 3> steps{};
    for (int axis = 0; axis < 3; ++axis)
        steps[axis] = static_cast<int>(std::clamp<double>(mm / grid.spacingMm[axis], 1, grid.size[axis]));
    return steps;
}

/// One channel.
class Activity {
public:
    Activity(const Image& image, int channel) : grid_(image.grid), orientation_(image.grid) {
        if (channel < 0 || channel >= image.channels)
            throw Error(std::format("The image has no channel {}. The first is 0.", channel));
        values_ = image.channel(channel);
    }

    [[nodiscard]] float at(VoxelIndex voxel) const { return values_[grid_.offsetOf(voxel)]; }

    [[nodiscard]] Spans atLeast(float threshold, const Spans& within) const {
        Spans above;
        for (const Span span : within) {
            const float* row = &values_[span.offset(grid_) - span.begin];
            for (int i = span.begin; i < span.end; ++i)
                if (row[i] >= threshold) append(above, {span.row, i, i + 1});
        }
        return above;
    }

    [[nodiscard]] VoxelIndex hottestOf(const Spans& voxels) const {
        VoxelIndex hottest = voxels.front().first(grid_);
        for (const Span span : voxels)
            for (VoxelIndex voxel = span.first(grid_); voxel.i < span.end; ++voxel.i)
                if (at(voxel) >= at(hottest) && rankOf(voxel) > rankOf(hottest)) hottest = voxel;
        return hottest;
    }

    // By more than a voxel a step, so that noise does not stop it.
    [[nodiscard]] VoxelIndex uphillFrom(VoxelIndex voxel) const {
        while (true) {
            const VoxelIndex next = hottestOf(spansOf(Box::around(voxel).grown(stepsWithin(6, grid_)), grid_));
            if (at(next) <= at(voxel)) return voxel;
            voxel = next;
        }
    }

    /// Looks further only while the piece reaches the edge of where it has looked.
    [[nodiscard]] Spans pieceAt(VoxelIndex voxel, float threshold, const Spans& excluded = {}) const {
        for (double mm = 40;; mm *= 2) {
            const Box box = Box::around(voxel).grown(stepsWithin(mm, grid_)).intersected(grid_.bounds());
            Spans piece = connectedTo(without(atLeast(threshold, spansOf(box, grid_)), excluded),
                                      {Span::of(voxel, grid_)}, grid_);
            if (boxOf(piece, grid_).grown({1, 1, 1}).intersected(grid_.bounds()).united(box) == box) return piece;
        }
    }

    /// The part of `piece` that drains to `peak` and not to `other`, by flooding from the hottest voxels down.
    [[nodiscard]] Spans basinOf(VoxelIndex peak, const Spans& other, const Spans& piece) const {
        constexpr std::uint8_t open = 1, ours = 2, theirs = 3;
        Region state = regionOf(piece, grid_, boxOf(piece, grid_).grown({1, 1, 1}));
        const auto isCooler = [this](VoxelIndex a, VoxelIndex b) { return rankOf(a) < rankOf(b); };
        std::priority_queue<VoxelIndex, std::vector<VoxelIndex>, decltype(isCooler)> front(isCooler);
        const auto reach = [&](VoxelIndex voxel, std::uint8_t side) {
            if (state.inside[state.box.offsetOf(voxel)] != open) return;
            state.inside[state.box.offsetOf(voxel)] = side;
            front.push(voxel);
        };
        reach(peak, ours);
        for (const Span span : other)
            for (VoxelIndex voxel = span.first(grid_); voxel.i < span.end; ++voxel.i) reach(voxel, theirs);
        while (!front.empty()) {
            const VoxelIndex from = front.top();
            front.pop();
            forEachVoxel(Box::around(from).grown({1, 1, 1}),
                         [&](VoxelIndex next) { reach(next, state.inside[state.box.offsetOf(from)]); });
        }
        for (std::uint8_t& side : state.inside) side = side == ours ? 1 : 0;
        return spansOf(state, grid_, state.box);
    }

    [[nodiscard]] Uptake uptakeOf(Spans voxels, float threshold) const {
        const VoxelIndex hottest = hottestOf(voxels);
        return {std::move(voxels), hottest, {at(hottest), threshold}};
    }

private:
    /// Ties fall the same way for any order of the file's axes.
    [[nodiscard]] std::pair<float, std::size_t> rankOf(VoxelIndex voxel) const {
        return {at(voxel), orientation_.uprightGrid().offsetOf(orientation_.toUpright(voxel))};
    }

    const Grid& grid_;
    Orientation orientation_;
    std::span<const float> values_;
};

/// The share of each voxel around the centre that lies in the sphere.
std::vector<std::pair<VoxelIndex, double>> sphereOfOneMl(const Grid& grid) {
    const double radius = std::cbrt(1000 * 3 / (4 * std::numbers::pi));
    std::array<int, 3> parts{};
    for (int axis = 0; axis < 3; ++axis)
        parts[axis] = static_cast<int>(std::min(std::ceil(grid.spacingMm[axis] * 5), 64.0));
    std::vector<std::pair<VoxelIndex, double>> weights;
    forEachVoxel(Box::around({}).grown(stepsWithin(radius, grid)).grown({1, 1, 1}), [&](VoxelIndex step) {
        int inside = 0;
        forEachVoxel({{}, {parts[0], parts[1], parts[2]}}, [&](VoxelIndex part) {
            const auto mm = [&](int axis) {
                return (step[axis] - 0.5 + (part[axis] + 0.5) / parts[axis]) * grid.spacingMm[axis];
            };
            inside += mm(0) * mm(0) + mm(1) * mm(1) + mm(2) * mm(2) <= radius * radius ? 1 : 0;
        });
        if (inside > 0) weights.emplace_back(step, inside);
    });
    return weights;
}

}  // namespace

Uptake uptakeAtShare(const Image& image, int channel, VoxelIndex voxel, double share) {
    const Activity activity(image, channel);
    const auto thresholdAt = [&](VoxelIndex top) { return static_cast<float>(share * activity.at(top)); };
    const auto requireLesion = [&](const Spans& piece, VoxelIndex top) {
        // A bump of noise is parted from the real lesions too, but most of its rim is as bright as it is.
        const Spans rim = without(swept(piece, {std::ranges::max(image.grid.spacingMm)}, image.grid), piece);
        if (activity.at(top) <= 0 || 2 * voxelCount(activity.atLeast(thresholdAt(top), rim)) > voxelCount(rim) ||
            static_cast<double>(voxelCount(piece)) * image.grid.voxelVolumeMm3() > 1000 * largestLesionMl)
            throw Error("No lesion stands out from its surroundings there. Point at one, or raise the percentage.");
    };
    VoxelIndex peak = activity.uphillFrom(voxel);
    requireLesion({}, peak);
    Spans excluded;
    while (true) {
        Uptake found = activity.uptakeOf(activity.pieceAt(peak, thresholdAt(peak), excluded), thresholdAt(peak));
        if (found.levels.maximum <= activity.at(peak)) {
            requireLesion(found.voxels, peak);
            return found;
        }
        const Spans hotter = activity.pieceAt(found.hottest, thresholdAt(found.hottest), excluded);
        if (contains(hotter, peak, image.grid)) {
            peak = found.hottest;
        } else {
            requireLesion(found.voxels, peak);
            excluded = united(excluded, without(found.voxels, activity.basinOf(peak, hotter, found.voxels)));
        }
    }
}

Uptake uptakeAtValue(const Image& image, int channel, VoxelIndex voxel, float threshold) {
    const Activity activity(image, channel);
    if (activity.at(voxel) < threshold) voxel = activity.uphillFrom(voxel);
    if (!(activity.at(voxel) >= threshold))
        throw Error(std::format("The uptake there reaches only {:.3g}, and the threshold is {:g}.", activity.at(voxel),
                                threshold));
    return activity.uptakeOf(activity.pieceAt(voxel, threshold), threshold);
}

std::vector<Uptake> allUptake(const Image& image, int channel, const Spans& within, float threshold) {
    const Activity activity(image, channel);
    std::vector<Uptake> all;
    for (Spans& piece : piecesOf(activity.atLeast(threshold, within), image.grid, Touch::Corner))
        all.push_back(activity.uptakeOf(std::move(piece), threshold));
    std::ranges::stable_sort(all, std::greater(), [](const Uptake& one) { return one.levels.maximum; });
    return all;
}

double peakOf(const Image& image, int channel, const Spans& voxels) {
    const Activity activity(image, channel);
    const auto sphere = sphereOfOneMl(image.grid);
    double peak = -HUGE_VAL;
    for (const Span span : voxels)
        for (VoxelIndex centre = span.first(image.grid); centre.i < span.end; ++centre.i) {
            double sum = 0, weights = 0;
            for (const auto& [step, weight] : sphere)
                if (const VoxelIndex at{centre.i + step.i, centre.j + step.j, centre.k + step.k};
                    image.grid.contains(at)) {
                    sum += weight * activity.at(at);
                    weights += weight;
                }
            peak = std::max(peak, sum / weights);
        }
    return peak;
}

Spans uptakeOn(const Image& resampled, const Image& own, int channel, const Uptake& uptake) {
    if (resampled.grid.matches(own.grid)) return uptake.voxels;
    // The outline passes between its voxels and their cooler neighbours. Those that are as hot are another lesion's.
    Region around(boxOf(uptake.voxels, own.grid).grown({1, 1, 1}));
    for (const Span span : uptake.voxels) {
        const VoxelIndex first = span.first(own.grid);
        forEachVoxel(Box{first, {span.end, first.j + 1, first.k + 1}}.grown({1, 1, 1}),
                     [&](VoxelIndex voxel) { around.inside[around.box.offsetOf(voxel)] = 1; });
    }
    const Spans near = spansOf(around, own.grid, around.box);
    const Spans reach =
        united(uptake.voxels, without(near, Activity(own, channel).atLeast(uptake.levels.threshold, near)));
    const Spans above =
        Activity(resampled, channel).atLeast(uptake.levels.threshold, centresInside(reach, own.grid, resampled.grid));
    // Interpolation leaves specks beside it, which would count as lesions.
    const std::vector<Spans> pieces = piecesOf(above, resampled.grid, Touch::Corner);
    return pieces.empty() ? above : std::ranges::max(pieces, {}, [](const Spans& piece) { return voxelCount(piece); });
}

}  // namespace limn
