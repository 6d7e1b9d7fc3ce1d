#include "engine/io/registration/Alignment.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "engine/io/registration/Level.h"
#include "engine/io/registration/Pyramid.h"
#include "engine/io/registration/Register.h"

namespace limn::io::registration {
namespace {

constexpr Stage searchStage{.voxels = 8e3, .sampling = {.samples = 600, .bins = 12}};
constexpr Stage coarseStage{.voxels = 8e3, .sampling = {.samples = 1200, .bins = 16}};
constexpr Stage middleStage{.voxels = 50e3, .sampling = {.samples = 5000, .bins = 12, .blocks = 3}};
constexpr Stage fineStage{
    .voxels = finestVoxels, .sampling = {.samples = 25000, .bins = 16, .blocks = 4}, .stepsPerVoxel = 40};
// For a part that is few voxels across, as in a crop of a PET. Smaller blocks would hold little but noise.
constexpr double fewVoxelsAcross = 48;
constexpr Stage softMiddleStage{.voxels = 50e3, .sampling = {.samples = 5000, .bins = 16, .blocks = 2}};
constexpr Stage softFineStage{
    .voxels = finestVoxels, .sampling = {.samples = 25000, .bins = 24, .blocks = 2}, .stepsPerVoxel = 40};

/// The shifts of `start` that lay the part all over the whole, and somewhat beyond its edges.
std::vector<Candidate> shiftsOver(const Grid& whole, const Grid& part, const Affine& start) {
    constexpr double mostShifts = 20000, mostSteps = 100, overhang = 0.4;
    const Affine place = Affine::placing(whole);
    const Box partBox = (place.inverse() * start * Affine::placing(part)).reachOf(part.bounds());
    Affine::Vector reachMm{};
    for (int axis = 0; axis < 3; ++axis) {
        const auto [shorter, longer] = std::minmax({partBox.extent(axis), whole.size[axis]});
        reachMm[axis] = ((longer - shorter) / 2.0 + overhang * shorter) * whole.spacingMm[axis];
    }
    const double stepMm = std::max(sizeMm(part) / 8, 2 * std::cbrt(reachMm[0] * reachMm[1] * reachMm[2] / mostShifts));
    std::array<int, 3> steps{};
    for (int axis = 0; axis < 3; ++axis) steps[axis] = static_cast<int>(std::min(reachMm[axis] / stepMm, mostSteps));

    const Affine::Vector from = start(centreOf(part)), to = centreOf(whole);
    const Affine centred = Affine::shift({to[0] - from[0], to[1] - from[1], to[2] - from[2]}) * start;
    std::vector<Candidate> shifts;
    forEachVoxel(Box::around({}).grown(steps), [&](VoxelIndex step) {
        Affine::Vector voxels{};
        for (int axis = 0; axis < 3; ++axis) voxels[axis] = step[axis] * stepMm / whole.spacingMm[axis];
        shifts.push_back({Affine::shift(place.linear(voxels)) * centred});
    });
    return shifts;
}

/// Shifted both ways along each axis of the part.
std::vector<Candidate> neighboursOf(const Affine& affine, const Grid& part, double mm) {
    std::vector<Candidate> neighbours;
    for (int axis = 0; axis < 3; ++axis)
        for (const double by : {-mm, mm}) {
            Affine::Vector voxels{};
            voxels[axis] = by / part.spacingMm[axis];
            neighbours.push_back({affine * Affine::shift(Affine::placing(part).linear(voxels))});
        }
    return neighbours;
}

/// The best ones that differ by that much, the best first.
std::vector<Candidate> bestOf(std::vector<Candidate> all, std::size_t most, const Grid& part, double apartMm) {
    std::ranges::stable_sort(all, std::greater(), &Candidate::score);
    std::vector<Candidate> best;
    for (const Candidate& next : all) {
        const auto isNear = [&](const Candidate& kept) { return distanceMm(kept.affine, next.affine, part) < apartMm; };
        if (best.size() < most && std::ranges::none_of(best, isNear)) best.push_back(next);
    }
    return best;
}

/// The rigid optima that a search all over the whole leads to, the best first.
std::vector<Candidate> coarseOptima(const Image& part, const Image& whole, const Affine& start,
                                    const std::stop_token& stop) {
    constexpr std::size_t mostStarts = 6, mostOptima = 2;
    const double size = sizeMm(part.grid);
    const Level search(part, whole, searchStage, stop);
    auto starts = bestOf(search.measured(shiftsOver(whole.grid, part.grid, start)), mostStarts, part.grid, size / 6);
    starts.push_back({start});
    return bestOf(Level(part, whole, coarseStage, stop).refined(starts), mostOptima, part.grid, size / 20);
}

/// A limb or a spine fits nearly as well further along itself, so the best optimum's neighbours are tried too.
std::vector<Candidate> withNeighbours(std::vector<Candidate> optima, const Level& level, const Grid& part) {
    constexpr int mostRounds = 3;
    const double size = sizeMm(part), sameMm = size / 20;
    optima = bestOf(optima, optima.size(), part, sameMm);
    for (int round = 0; round < mostRounds; ++round) {
        const Affine before = optima.front().affine;
        std::ranges::copy(level.refined(neighboursOf(before, part, size / 7), before), std::back_inserter(optima));
        optima = bestOf(optima, optima.size(), part, sameMm);
        if (distanceMm(before, optima.front().affine, part) < sameMm) break;
    }
    return optima;
}

/// Unrelated scans share information too, since both have a body in air. Their best optimum is a low bump among others
/// like it, while a true one is a peak, or stands alone.
bool beatsChance(const Candidate& best, const std::vector<Candidate>& optima, const Level& fine, const Grid& part,
                 double voxelMm) {
    constexpr double lowestPeak = 0.008, sharpShare = 0.18, closeRival = 0.85;
    double peak = best.match.information;
    for (const Candidate& beside : fine.measured(neighboursOf(best.affine, part, sizeMm(part) / 12)))
        peak -= beside.match.information / 6;
    // Optima within a few voxels of each other are one answer, as far as the coarser scan can tell.
    const double apartMm = std::clamp(3 * voxelMm, sizeMm(part) / 14, sizeMm(part) / 6);
    const bool hasRival = std::ranges::any_of(optima, [&](const Candidate& other) {
        return distanceMm(other.affine, optima.front().affine, part) > apartMm &&
               other.score() > closeRival * optima.front().score();
    });
    return peak > lowestPeak && (!hasRival || peak > sharpShare * best.match.information);
}

bool isPlausible(const Affine& change) {
    constexpr double mostDegrees = 60, mostStretch = 1.5;
    const Affine back = change.inverse();
    for (int axis = 0; axis < 3; ++axis)
        if (!(std::max(change.stretch(axis), back.stretch(axis)) < mostStretch)) return false;
    return change.determinant() > 0 && change.degrees() < mostDegrees;
}

}  // namespace

Affine align(const Image& part, const Image& whole, double voxelMm, const Affine& start, bool rigid,
             const Progress& progress, const std::stop_token& stop) {
    std::vector<Candidate> optima = coarseOptima(part, whole, start, stop);
    progress(0.3);
    const bool isSoft = sizeMm(part.grid) < fewVoxelsAcross * voxelMm;
    const Level middle(part, whole, isSoft ? softMiddleStage : middleStage, stop);
    optima = withNeighbours(middle.refined(optima), middle, part.grid);
    progress(0.7);
    const Level fine(part, whole, isSoft ? softFineStage : fineStage, stop);
    const Candidate best = fine.optimumNear(
        rigid ? optima.front().affine : middle.optimumNear(optima.front().affine, false).affine, rigid);

    if (constexpr double leastOverlap = 0.25; best.match.overlap < leastOverlap)
        throw Error(std::format("The scans overlap too little to register: by {:.0f}% of the smaller one at best.",
                                100 * best.match.overlap));
    if (!beatsChance(best, optima, fine, part.grid, voxelMm))
        throw Error(
            "No alignment of the scans is better than chance. Check that they show the same part of one patient, or "
            "align them by hand.");
    if (!isPlausible(start.inverse() * best.affine))
        throw Error(
            "The best alignment turns or stretches the scan more than is plausible. Check the scans' orientation and "
            "voxel size, or start from an alignment by hand.");
    return best.affine;
}

}  // namespace limn::io::registration
