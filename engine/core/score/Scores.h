#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/volume/LabelRegion.h"
#include "engine/core/volume/Spans.h"

namespace limn {

/// Between the centres of surface voxels: those with a face on another label or on the volume's edge.
struct SurfaceDistance {
    double meanMm = 0;  ///< Over the voxels of both surfaces together.
    double hd95Mm = 0;  ///< The larger of the two directions' 95th percentiles, linearly interpolated.
    double nsd = 0;     ///< The normalised surface Dice: the share of those voxels that are within the tolerance.
};

/// A lesion is a 26-connected piece of the truth. It is found if any piece of the mask shares a voxel with it.
struct LesionScore {
    int lesions = 0, found = 0;
    int spurious = 0;    ///< Pieces of the mask that meet no lesion.
    double diceSum = 0;  ///< Of each lesion against all the pieces that meet it.

    /// In both, a spurious piece counts against the mask. Nothing if the truth has no lesion.
    [[nodiscard]] std::optional<double> dice() const;
    [[nodiscard]] std::optional<double> f1() const;
};

/// How well one label of one case is outlined.
struct LabelScore {
    std::size_t truthVoxels = 0, maskVoxels = 0, sharedVoxels = 0;
    std::optional<SurfaceDistance> surface{};  ///< If both have voxels.
    LesionScore byLesion{};

    /// Nothing where the truth lacks the label: that is either a false alarm or no finding at all.
    [[nodiscard]] std::optional<double> dice() const;
    [[nodiscard]] bool falseAlarm() const { return truthVoxels == 0 && maskVoxels > 0; }
    [[nodiscard]] bool missed() const { return truthVoxels > 0 && maskVoxels == 0; }
};

/// A score for each label, in the scheme's order. The two masks share a grid and their values.
[[nodiscard]] std::vector<LabelScore> scoreMask(const LabelMap& truth, const LabelMap& mask, const LabelScheme& labels);

/// What is scored as one: a label, or several together, as a whole tumour is.
using Structure = LabelRegion;
inline constexpr double usualToleranceMm = 2;
[[nodiscard]] std::vector<Structure> structuresOf(const LabelScheme& labels);
/// Where labels overlap, the voxels that each has beyond those in its mask.
struct Covered {
    SpansByLabel inTruth{}, inMask{};
};
[[nodiscard]] std::vector<LabelScore> scoreStructures(const LabelMap& truth, const LabelMap& mask,
                                                      const std::vector<Structure>& structures,
                                                      double toleranceMm = usualToleranceMm, Covered covered = {});

/// One label over many cases.
class ScoreSummary {
public:
    void add(const LabelScore& score);

    [[nodiscard]] int cases() const { return cases_; }    ///< Whose truth has the label.
    [[nodiscard]] int missed() const { return missed_; }  ///< Of those: they have Dice 0 and no surface distance.
    [[nodiscard]] int falseAlarms() const { return falseAlarms_; }
    /// Means over cases; nothing if no case has one.
    [[nodiscard]] std::optional<double> dice() const;
    [[nodiscard]] std::optional<SurfaceDistance> surface() const;

private:
    int cases_ = 0, missed_ = 0, falseAlarms_ = 0, withSurface_ = 0;
    double diceSum_ = 0;
    SurfaceDistance surfaceSum_;
};

/// The mean over the labels that have a Dice.
[[nodiscard]] std::optional<double> meanDice(const std::vector<ScoreSummary>& labels);

}  // namespace limn
