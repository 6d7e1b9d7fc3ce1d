#include "engine/core/readers/Agreement.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/core/volume/Pieces.h"

namespace limn {
namespace {

/// One label, with an outline for each reading.
struct Outlines {
    Segment described;
    std::vector<Spans> voxels;
};

std::vector<Outlines> outlinesIn(const std::vector<Reading>& readings) {
    std::vector<Outlines> all;
    std::map<std::string, std::size_t> places;
    for (std::size_t n = 0; n < readings.size(); ++n)
        for (const Segment& segment : readings[n].labels.segments) {
            if (segment.voxels.empty()) continue;
            const auto [place, isNew] = places.emplace(nameKey(segment.name), all.size());
            if (isNew) all.push_back({segment, std::vector<Spans>(readings.size())});
            all[place->second].voxels[n] = segment.voxels;
        }
    return all;
}

double millilitresOf(const Spans& voxels, const Grid& grid) {
    return static_cast<double>(voxelCount(voxels)) * grid.voxelVolumeMm3() / 1000;
}

/// In the box around both, so that a small structure in a large scan is quick.
LabelScore scoreOf(const Spans& first, const Spans& second, const Grid& grid, double toleranceMm) {
    const Box box = boxOf(united(first, second), grid);
    const auto maskOf = [&](const Spans& voxels) {
        LabelMap mask({.size = {box.extent(0), box.extent(1), box.extent(2)}, .spacingMm = grid.spacingMm});
        std::ranges::copy(regionOf(voxels, grid, box).inside, mask.voxels.begin());
        return mask;
    };
    return scoreStructures(maskOf(first), maskOf(second), structuresOf({{"label", 1}}), toleranceMm).front();
}

VoxelIndex voxelWellInside(const Spans& piece, const Grid& grid) {
    std::map<int, std::size_t> areas;
    for (const Span span : piece) areas[span.first(grid).k] += span.length();
    const int k = std::ranges::max_element(areas, {}, [](const auto& slice) { return slice.second; })->first;
    const Span longest = std::ranges::max(inRows(piece, k * grid.size[1], (k + 1) * grid.size[1]), {}, &Span::length);
    return Span{longest.row, longest.begin + longest.length() / 2, longest.end}.first(grid);
}

/// The voxels of any outline, by which of the outlines hold them.
std::map<std::vector<std::size_t>, Spans> byHolders(const std::vector<Spans>& outlines) {
    std::map<std::vector<std::size_t>, Spans> parts;
    for (std::size_t n = 0; n < outlines.size(); ++n) {
        Spans alone = outlines[n];
        for (auto& [holders, voxels] : std::exchange(parts, {})) {
            std::vector<std::size_t> more = holders;
            more.push_back(n);
            parts[more] = intersected(voxels, outlines[n]);
            parts[holders] = without(voxels, outlines[n]);
            alone = without(alone, voxels);
        }
        parts[{n}] = std::move(alone);
        std::erase_if(parts, [](const auto& part) { return part.second.empty(); });
    }
    return parts;
}

}  // namespace

std::vector<PairScore> scorePairs(const std::string& caseId, const std::vector<Reading>& readings, double toleranceMm) {
    std::vector<PairScore> pairs;
    for (const auto& [described, voxels] : outlinesIn(readings))
        for (std::size_t a = 0; a < readings.size(); ++a)
            for (std::size_t b = a + 1; b < readings.size(); ++b) {
                if (voxels[a].empty() && voxels[b].empty()) continue;
                const Grid& grid = readings[a].labels.grid;
                const LabelScore score = scoreOf(voxels[a], voxels[b], grid, toleranceMm);
                pairs.push_back({caseId, described.name, readings[a].event.reader, readings[b].event.reader,
                                 score.dice().value_or(0), score.surface, millilitresOf(voxels[a], grid),
                                 millilitresOf(voxels[b], grid)});
            }
    return pairs;
}

std::vector<LabelAgreement> agreementByLabel(const std::vector<PairScore>& pairs) {
    std::map<std::string, std::vector<const PairScore*>> byLabel;
    for (const PairScore& pair : pairs) byLabel[nameKey(pair.label)].push_back(&pair);
    std::vector<LabelAgreement> all;
    for (const auto& [key, own] : byLabel) {
        LabelAgreement& mean = all.emplace_back(own.front()->label, 0, static_cast<int>(own.size()));
        std::set<std::string> cases;
        ScoreSummary surfaces;
        for (const PairScore* pair : own) {
            cases.insert(pair->caseId);
            mean.dice += pair->dice / mean.pairs;
            mean.differenceMl += pair->differenceMl() / mean.pairs;
            surfaces.add({1, 1, 1, pair->surface});
        }
        mean.cases = static_cast<int>(cases.size());
        mean.surface = surfaces.surface();
    }
    return all;
}

std::vector<Disagreement> disagreementsOf(const std::vector<Reading>& readings) {
    std::vector<Disagreement> all;
    for (const auto& [described, outlines] : outlinesIn(readings))
        for (const auto& [holders, voxels] : byHolders(outlines)) {
            if (holders.size() == readings.size()) continue;
            const Grid& grid = readings.front().labels.grid;
            std::vector<std::string> names;
            for (const std::size_t holder : holders) names.push_back(readings[holder].event.reader);
            for (const Spans& piece : piecesOf(voxels, grid, Touch::Corner))
                all.push_back({described.name, names, voxelWellInside(piece, grid), millilitresOf(piece, grid)});
        }
    std::ranges::stable_sort(all, std::greater{}, &Disagreement::volumeMl);
    all.resize(std::min(all.size(), mostDisagreements));
    return all;
}

Spans majorityOf(const std::vector<Spans>& outlines, const Grid& /*grid*/) {
    Spans held;
    for (const auto& [holders, voxels] : byHolders(outlines))
        if (2 * holders.size() > outlines.size()) held = united(held, voxels);
    return held;
}

Segmentation merged(const std::vector<Reading>& readings, const MergeOutlines& merge) {
    Segmentation result{readings.front().labels.grid};
    for (const auto& [described, outlines] : outlinesIn(readings)) {
        result.segments.push_back(described);
        result.segments.back().voxels = merge(outlines, result.grid);
    }
    return result;
}

}  // namespace limn
