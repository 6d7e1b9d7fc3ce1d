#include "engine/core/registration/Warp.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/core/Error.h"
#include "engine/core/registration/Trilinear.h"

namespace limn {
namespace {

/// A registration between indices: from those of a fixed grid to those of a moving one.
class IndexWarp {
public:
    IndexWarp(const Grid& fixed, const Grid& moving, const Registration& registration)
        : field_(registration.field ? &*registration.field : nullptr),
          toMoving_(Affine::placing(moving).inverse()),
          affine_(toMoving_ * registration.affine * Affine::placing(fixed)),
          toField_(field_ != nullptr ? Affine::placing(field_->grid).inverse() * Affine::placing(fixed) : Affine()) {}

    [[nodiscard]] Affine::Vector operator()(const Affine::Vector& index) const {
        const Affine::Vector to = affine_(index);
        if (field_ == nullptr) return to;
        const Affine::Vector by = toMoving_.linear(field_->atIndex(toField_(index)));
        return {to[0] + by[0], to[1] + by[1], to[2] + by[2]};
    }

    /// Holds every fixed voxel that can land in that box.
    [[nodiscard]] Box sourceOf(Box moving) const {
        if (field_ != nullptr) {
            Box displacements;
            forEachVoxel(field_->grid.bounds(), [&](VoxelIndex node) {
                const auto [i, j, k] = toMoving_.linear(field_->atIndex(positionOf(node)));
                const auto below = [](double voxels) {
                    return static_cast<int>(std::clamp(std::floor(voxels), -1e6, 1e6));
                };
                displacements = displacements.united(Box::around({below(i), below(j), below(k)}));
            });
            for (int axis = 0; axis < 3; ++axis) {
                moving.begin[axis] -= displacements.end[axis];
                moving.end[axis] -= displacements.begin[axis];
            }
        }
        return affine_.inverse().reachOf(moving);
    }

    /// Places within a fixed voxel, about its centre, that are no more than a moving voxel apart.
    [[nodiscard]] std::vector<Affine::Vector> subsamples() const {
        constexpr double rounding = 0.05, most = 16;
        VoxelIndex count;
        for (int axis = 0; axis < 3; ++axis)
            count[axis] = static_cast<int>(std::clamp(std::ceil(affine_.stretch(axis) - rounding), 1.0, most));
        std::vector<Affine::Vector> places;
        forEachVoxel({{}, count}, [&](VoxelIndex n) {
            places.push_back({(n.i + 0.5) / count.i - 0.5, (n.j + 0.5) / count.j - 0.5, (n.k + 0.5) / count.k - 0.5});
        });
        return places;
    }

private:
    const DisplacementField* field_;
    Affine toMoving_, affine_, toField_;
};

}  // namespace

Image resampled(const Image& moving, const Grid& onto, const Registration& registration) {
    const std::size_t count = onto.voxelCount(), movingCount = moving.grid.voxelCount();
    Image image{.grid = onto,
                .channels = moving.channels,
                .voxels = std::vector(count * moving.channels, moving.min),
                .min = moving.min,
                .max = moving.max,
                .modality = moving.modality,
                .channelNames = moving.channelNames,
                .storedWindow = moving.storedWindow};
    const IndexWarp warp(onto, moving.grid, registration);
    Spans reached;
    forEachVoxel(warp.sourceOf(moving.grid.bounds()).intersected(onto.bounds()), [&](VoxelIndex voxel) {
        const Trilinear place(moving.grid.size, warp(positionOf(voxel)));
        if (!place.inside()) return;
        append(reached, Span::of(voxel, onto));
        for (int channel = 0; channel < moving.channels; ++channel)
            image.voxels[channel * count + onto.offsetOf(voxel)] = place.of(&moving.voxels[channel * movingCount]);
    });
    if (reached.empty()) throw Error("lies nowhere within the fixed scan under this registration.");
    image.unmeasured = united(without(spansOf(onto.bounds(), onto), reached),
                              carried(moving.unmeasured, moving.grid, onto, registration));
    return image;
}

Spans carried(const Spans& spans, const Grid& from, const Grid& onto, const Registration& registration) {
    if (spans.empty()) return {};
    const Region region = regionOf(spans, from, boxOf(spans, from).grown({1, 1, 1}));
    const Grid cropped{{region.box.extent(0), region.box.extent(1), region.box.extent(2)},
                       from.spacingMm,
                       from.pointAt(region.box.begin),
                       from.direction};
    const IndexWarp warp(onto, cropped, registration);
    const std::vector<Affine::Vector> subsamples = warp.subsamples();

    struct Partial {
        double share;
        VoxelIndex voxel;
    };
    // After a shift of half a voxel two faces would tie, and each be kept in part. This lets one of them win.
    constexpr double tieBreak = 1e-4;
    Spans whole;
    std::vector<Partial> partial;
    double partialVoxels = 0;
    forEachVoxel(warp.sourceOf(cropped.bounds()).intersected(onto.bounds()), [&](VoxelIndex voxel) {
        double share = 0;
        for (Affine::Vector at : subsamples) {
            for (int axis = 0; axis < 3; ++axis) at[axis] += voxel[axis] + tieBreak;
            share += Trilinear(cropped.size, warp(at)).of(region.inside.data());
        }
        share /= static_cast<double>(subsamples.size());
        if (constexpr double rounding = 1e-3; share > 1 - rounding) {
            append(whole, Span::of(voxel, onto));
        } else if (share > rounding) {
            partial.push_back({share, voxel});
            partialVoxels += share;
        }
    });

    // A threshold of one half would wear away small and thin structures. One smaller than a voxel still gets one.
    const auto wanted = std::max<std::size_t>(std::llround(partialVoxels), whole.empty() ? 1 : 0);
    std::ranges::stable_sort(partial, std::greater(), &Partial::share);
    std::vector<VoxelIndex> kept(std::min(wanted, partial.size()));
    std::ranges::transform(std::span(partial).first(kept.size()), kept.begin(), &Partial::voxel);
    return united(whole, spansOf(kept, onto));
}

}  // namespace limn
