#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/score/Scores.h"
#include "engine/core/study/History.h"

// How far the readings of a case agree, where they do not, and their merge. Labels are matched by name, and one that a
// reader has not drawn counts as empty.
namespace limn {

/// Two readers' outlines of one label, of which at least one has voxels.
struct PairScore {
    std::string caseId, label, first, second;
    double dice = 0;
    std::optional<SurfaceDistance> surface{};  ///< If both have voxels.
    double firstMl = 0, secondMl = 0;

    [[nodiscard]] double differenceMl() const { return std::abs(firstMl - secondMl); }
};
[[nodiscard]] std::vector<PairScore> scorePairs(const std::string& caseId, const std::vector<Reading>& readings,
                                                double toleranceMm = usualToleranceMm);

/// The means of a label's pairs.
struct LabelAgreement {
    std::string label;
    int cases = 0, pairs = 0;
    double dice = 0, differenceMl = 0;
    std::optional<SurfaceDistance> surface{};
};
[[nodiscard]] std::vector<LabelAgreement> agreementByLabel(const std::vector<PairScore>& pairs);

/// A connected region that the same readers, and not all, have given to a label.
struct Disagreement {
    std::string label;
    std::vector<std::string> drawnBy;
    VoxelIndex voxel;  ///< In it, in the slice where it is largest.
    double volumeMl = 0;
};
inline constexpr std::size_t mostDisagreements = 50;
/// The largest first.
[[nodiscard]] std::vector<Disagreement> disagreementsOf(const std::vector<Reading>& readings);

using MergeOutlines = std::function<Spans(const std::vector<Spans>& outlines, const Grid& grid)>;
/// The voxels that more than half of them hold.
[[nodiscard]] Spans majorityOf(const std::vector<Spans>& outlines, const Grid& grid);
[[nodiscard]] Segmentation merged(const std::vector<Reading>& readings, const MergeOutlines& merge);

}  // namespace limn
