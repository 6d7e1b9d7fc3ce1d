#include "engine/core/score/Scores.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "engine/core/volume/DistanceTransform.h"
#include "engine/core/volume/Nesting.h"
#include "engine/core/volume/Pieces.h"
#include "engine/core/volume/Scheme.h"
#include "engine/core/volume/Spans.h"

namespace limn {
namespace {

Spans surfaceOf(const Spans& spans, const Grid& grid) {
    Spans core;
    for (const Span span : spans) {
        const int j = span.first(grid).j;
        if (span.length() > 2 && j > 0 && j + 1 < grid.size[1])
            core.push_back({span.row, span.begin + 1, span.end - 1});
    }
    for (const int rows : {-1, 1, -grid.size[1], grid.size[1]}) {
        Spans shifted = spans;
        for (Span& span : shifted) span.row += rows;
        core = intersected(core, shifted);
    }
    return without(spans, core);
}

std::vector<double> distancesBetween(const Spans& from, const Spans& to, const Grid& grid) {
    const Box box = boxOf(from, grid).united(boxOf(to, grid));
    const auto squared = squaredDepths(regionOf(without(spansOf(box, grid), to), grid, box), grid.spacingMm);
    std::vector<double> distances;
    distances.reserve(voxelCount(from));
    for (const Span span : from) {
        const std::size_t first = box.offsetOf(span.first(grid));
        for (int step = 0; step < span.length(); ++step) distances.push_back(std::sqrt(double{squared[first + step]}));
    }
    return distances;
}

double percentile95(std::vector<double> values) {
    std::ranges::sort(values);
    const double rank = 0.95 * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(rank);
    return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], rank - std::floor(rank));
}

SurfaceDistance surfaceDistance(const Spans& a, const Spans& b, const Grid& grid, double toleranceMm) {
    const Spans surfaceA = surfaceOf(a, grid), surfaceB = surfaceOf(b, grid);
    const auto there = distancesBetween(surfaceA, surfaceB, grid), back = distancesBetween(surfaceB, surfaceA, grid);
    const double sum = std::reduce(there.begin(), there.end()) + std::reduce(back.begin(), back.end());
    // In single precision, as spacings are stored, so that a distance of just the tolerance is within it.
    const auto isNear = [&](double mm) { return static_cast<float>(mm) <= static_cast<float>(toleranceMm); };
    const auto near = std::ranges::count_if(there, isNear) + std::ranges::count_if(back, isNear);
    const auto count = static_cast<double>(there.size() + back.size());
    return {sum / count, std::max(percentile95(there), percentile95(back)), static_cast<double>(near) / count};
}

LesionScore scoreLesions(const Spans& truth, const Spans& mask, const Grid& grid) {
    struct Pieces {
        const Spans& spans;
        std::vector<std::size_t> numbers;
        std::map<std::size_t, std::size_t> voxels{};

        Pieces(const Spans& all, const Grid& on) : spans(all), numbers(pieceNumbers(all, on, Touch::Corner)) {
            for (std::size_t index = 0; index < all.size(); ++index) voxels[numbers[index]] += all[index].length();
        }
        [[nodiscard]] std::size_t numberAt(Span part) const {
            const Span last{part.row, part.begin, std::numeric_limits<int>::max()};
            return numbers[std::ranges::upper_bound(spans, last) - spans.begin() - 1];
        }
    };
    const Pieces lesions(truth, grid), pieces(mask, grid);
    std::map<std::size_t, std::map<std::size_t, std::size_t>> shared;  // By lesion, and then by piece.
    for (const Span part : intersected(truth, mask))
        shared[lesions.numberAt(part)][pieces.numberAt(part)] += part.length();

    LesionScore score{static_cast<int>(lesions.voxels.size()), static_cast<int>(shared.size())};
    std::set<std::size_t> met;
    for (const auto& [lesion, byPiece] : shared) {
        std::size_t both = 0, either = lesions.voxels.at(lesion);
        for (const auto& [piece, voxels] : byPiece) {
            both += voxels;
            either += pieces.voxels.at(piece);
            met.insert(piece);
        }
        score.diceSum += 2 * static_cast<double>(both) / static_cast<double>(either);
    }
    score.spurious = static_cast<int>(pieces.voxels.size() - met.size());
    return score;
}

}  // namespace

std::optional<double> LesionScore::dice() const {
    return lesions > 0 ? std::optional(diceSum / (lesions + spurious)) : std::nullopt;
}

std::optional<double> LesionScore::f1() const {
    return lesions > 0 ? std::optional(2.0 * found / (found + lesions + spurious)) : std::nullopt;
}

std::optional<double> LabelScore::dice() const {
    if (truthVoxels == 0) return std::nullopt;
    return 2 * static_cast<double>(sharedVoxels) / static_cast<double>(truthVoxels + maskVoxels);
}

std::vector<LabelScore> scoreMask(const LabelMap& truth, const LabelMap& mask, const LabelScheme& labels) {
    return scoreStructures(truth, mask, structuresOf(labels));
}

std::vector<Structure> structuresOf(const LabelScheme& labels) {
    std::vector<Structure> structures;
    structures.reserve(labels.size());
    for (const Label& label : learnedAmong(labels)) structures.push_back({label.name, partsOf(label.value, labels)});
    return structures;
}

std::vector<LabelScore> scoreStructures(const LabelMap& truth, const LabelMap& mask,
                                        const std::vector<Structure>& structures, double toleranceMm, Covered covered) {
    std::map<LabelValue, Spans> inTruth, inMask;
    forEachValuePair(truth, mask, [&](Span span, LabelValue wanted, LabelValue held) {
        if (wanted != 0) append(inTruth[wanted], span);
        if (held != 0) append(inMask[held], span);
    });
    std::vector<LabelScore> scores;
    for (const Structure& structure : structures) {
        Spans wanted, held;
        for (const LabelValue value : structure.values) {
            wanted = united(united(wanted, covered.inTruth[value]), inTruth[value]);
            held = united(united(held, covered.inMask[value]), inMask[value]);
        }
        scores.push_back({voxelCount(wanted), voxelCount(held), voxelCount(intersected(wanted, held))});
        if (!wanted.empty() && !held.empty())
            scores.back().surface = surfaceDistance(wanted, held, truth.grid, toleranceMm);
        scores.back().byLesion = scoreLesions(wanted, held, truth.grid);
    }
    return scores;
}

void ScoreSummary::add(const LabelScore& score) {
    if (score.falseAlarm()) ++falseAlarms_;
    if (score.missed()) ++missed_;
    if (const auto dice = score.dice()) {
        ++cases_;
        diceSum_ += *dice;
    }
    if (score.surface) {
        ++withSurface_;
        surfaceSum_.meanMm += score.surface->meanMm;
        surfaceSum_.hd95Mm += score.surface->hd95Mm;
        surfaceSum_.nsd += score.surface->nsd;
    }
}

std::optional<double> ScoreSummary::dice() const {
    if (cases_ == 0) return std::nullopt;
    return diceSum_ / cases_;
}

std::optional<SurfaceDistance> ScoreSummary::surface() const {
    if (withSurface_ == 0) return std::nullopt;
    return SurfaceDistance{surfaceSum_.meanMm / withSurface_, surfaceSum_.hd95Mm / withSurface_,
                           surfaceSum_.nsd / withSurface_};
}

std::optional<double> meanDice(const std::vector<ScoreSummary>& labels) {
    double sum = 0;
    int count = 0;
    for (const ScoreSummary& label : labels)
        if (const auto dice = label.dice()) {
            sum += *dice;
            ++count;
        }
    if (count == 0) return std::nullopt;
    return sum / count;
}

}  // namespace limn
