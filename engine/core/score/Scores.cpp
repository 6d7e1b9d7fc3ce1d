#include "engine/core/score/Scores.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/core/volume/DistanceTransform.h"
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

SurfaceDistance surfaceDistance(const Spans& a, const Spans& b, const Grid& grid) {
    const Spans surfaceA = surfaceOf(a, grid), surfaceB = surfaceOf(b, grid);
    const auto there = distancesBetween(surfaceA, surfaceB, grid), back = distancesBetween(surfaceB, surfaceA, grid);
    const double sum = std::reduce(there.begin(), there.end()) + std::reduce(back.begin(), back.end());
    return {.meanMm = sum / static_cast<double>(there.size() + back.size()),
            .hd95Mm = std::max(percentile95(there), percentile95(back))};
}

}  // namespace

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
    for (const Label& label : labels) structures.push_back({label.name, {label.value}});
    return structures;
}

std::vector<LabelScore> scoreStructures(const LabelMap& truth, const LabelMap& mask,
                                        const std::vector<Structure>& structures) {
    std::map<LabelValue, Spans> inTruth, inMask;
    forEachValuePair(truth, mask, [&](Span span, LabelValue wanted, LabelValue held) {
        if (wanted != 0) append(inTruth[wanted], span);
        if (held != 0) append(inMask[held], span);
    });
    std::vector<LabelScore> scores;
    for (const Structure& structure : structures) {
        Spans wanted, held;
        for (const LabelValue value : structure.values) {
            wanted = united(wanted, inTruth[value]);
            held = united(held, inMask[value]);
        }
        scores.push_back({voxelCount(wanted), voxelCount(held), voxelCount(intersected(wanted, held))});
        if (!wanted.empty() && !held.empty()) scores.back().surface = surfaceDistance(wanted, held, truth.grid);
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
    }
}

std::optional<double> ScoreSummary::dice() const {
    if (cases_ == 0) return std::nullopt;
    return diceSum_ / cases_;
}

std::optional<SurfaceDistance> ScoreSummary::surface() const {
    if (withSurface_ == 0) return std::nullopt;
    return SurfaceDistance{surfaceSum_.meanMm / withSurface_, surfaceSum_.hd95Mm / withSurface_};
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
