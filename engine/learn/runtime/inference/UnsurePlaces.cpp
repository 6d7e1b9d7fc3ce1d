#include "engine/learn/runtime/inference/UnsurePlaces.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "engine/core/segmenter/prompts/Guidance.h"

namespace limn::learn {
namespace {

constexpr int cellSide = 3;  // Points. A place is a cell and its neighbours.
constexpr std::size_t mostForLabel = 3, mostPlaces = 20;
constexpr double leastShare = 0.004;

struct Candidate {
    UnsurePlace place;
    double share = 0;  ///< Of the label's volume, that is expected to be wrong there.
};

/// The sum over a cell's points of the chance that the second class is right.
struct Doubt {
    float sum = 0, most = 0;
    Size3 at{};  ///< Of the most doubtful point.
};
using Cells = std::map<std::array<int, 3>, Doubt>;

bool isLookedAtCloser(const Proposal& proposal, const ClassRanks& ranks, int scale, Size3 point) {
    return std::ranges::any_of(proposal.ranks, [&](const ClassRanks& closer) {
        return closer.scale == scale && ranks.grid.pointsWithin(closer.grid).contains({point.x, point.y, point.z});
    });
}

std::map<int, Cells> doubtsIn(const ClassRanks& ranks, const Proposal& proposal, const Plan& plan) {
    constexpr float settled = 3;
    const Size3 size = ranks.grid.size;
    std::map<int, Cells> doubts;
    for (int row = 0; row < size.rows(); ++row)
        for (int x = 0; x < size.x; ++x) {
            const std::size_t at = size.rowStart(row) + x;
            if (ranks.leadAt(at) > settled) continue;
            const int target = ranks.best[at] != 0 ? ranks.best[at] : ranks.second[at], scale = plan.scaleOf(target);
            const Size3 point{x, row % size.y, row / size.y};
            if (scale != ranks.scale && (ranks.scale > 0 || isLookedAtCloser(proposal, ranks, scale, point))) continue;
            const float chance = 1 / (1 + std::exp(ranks.leadAt(at)));
            Doubt& doubt = doubts[target][{point.x / cellSide, point.y / cellSide, point.z / cellSide}];
            doubt.sum += chance;
            if (chance > doubt.most) doubt = {doubt.sum, chance, point};
        }
    return doubts;
}

float doubtAround(const Cells& cells, const std::array<int, 3>& centre) {
    float sum = cells.at(centre).sum;  // It counts twice, so that the place is where the doubt is.
    forEachVoxel(Box::around({centre[0], centre[1], centre[2]}).grown({1, 1, 1}), [&](VoxelIndex cell) {
        if (const auto found = cells.find({cell.i, cell.j, cell.k}); found != cells.end()) sum += found->second.sum;
    });
    return sum;
}

std::vector<Candidate> candidatesOf(const Proposal& proposal, const Plan& plan, const Grid& scan) {
    const Orientation orientation(scan);
    const Grid& upright = orientation.uprightGrid();
    std::map<int, double> volumes;
    for (const auto& [target, spans] : proposal.classes) volumes[target] = static_cast<double>(voxelCount(spans));
    std::vector<Candidate> all;
    const auto add = [&](int target, VoxelIndex at, double radiusMm, double voxels) {
        all.push_back({{static_cast<LabelValue>(target), at, radiusMm}, voxels / (voxels + volumes[target])});
    };
    for (const ClassRanks& ranks : proposal.ranks) {
        const double voxelsToPoint = ranks.grid.step[0] * ranks.grid.step[1] * ranks.grid.step[2];
        const double radiusMm = 1.5 * cellSide * std::cbrt(voxelsToPoint * upright.voxelVolumeMm3());
        for (const auto& [target, cells] : doubtsIn(ranks, proposal, plan))
            for (const auto& [cell, doubt] : cells) {
                VoxelIndex voxel;
                for (int axis = 0; axis < 3; ++axis)
                    voxel[axis] = std::clamp(static_cast<int>(std::lround(ranks.grid.position(axis, doubt.at[axis]))),
                                             0, upright.size[axis] - 1);
                add(target, orientation.toFile(voxel), radiusMm, doubtAround(cells, cell) * voxelsToPoint);
            }
    }
    for (const auto& [target, pieces] : proposal.strays)
        for (const LabelPiece& piece : pieces) {
            const Span middle = piece.spans[piece.spans.size() / 2];
            VoxelIndex voxel = middle.first(scan);
            voxel.i += middle.length() / 2;
            const auto voxels = static_cast<double>(piece.voxels);
            add(target, voxel, std::cbrt(voxels * scan.voxelVolumeMm3()), voxels / 2);
        }
    return all;
}

}  // namespace

std::vector<UnsurePlace> unsurePlacesOf(const Proposal& proposal, const Plan& plan, const Grid& scan) {
    std::vector<Candidate> candidates = candidatesOf(proposal, plan, scan);
    std::ranges::stable_sort(candidates, std::greater{}, &Candidate::share);
    std::vector<UnsurePlace> places;
    for (const Candidate& candidate : candidates) {
        const UnsurePlace& place = candidate.place;
        if (candidate.share < leastShare || places.size() == mostPlaces) break;
        const auto overlaps = [&](const UnsurePlace& other) {
            return std::sqrt(squaredDistanceMm(other.at, place.at, scan)) < other.radiusMm + place.radiusMm;
        };
        const auto ofLabel = static_cast<std::size_t>(std::ranges::count(places, place.label, &UnsurePlace::label));
        if (ofLabel < mostForLabel && std::ranges::none_of(places, overlaps)) places.push_back(place);
    }
    return places;
}

}  // namespace limn::learn
