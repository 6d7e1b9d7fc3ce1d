#pragma once

#include <optional>
#include <vector>

#include "engine/core/score/Scores.h"
#include "engine/core/segmenter/Models.h"
#include "engine/core/volume/Flattened.h"

namespace limn {

/// Those that count in no score: the scan did not measure them, or their truth is `ignored`.
[[nodiscard]] Spans unjudgedVoxels(const Image& image, const LabelMap& truth, std::optional<LabelValue> ignored);

/// What masks of one case are held against.
class Reference {
public:
    /// It refers to the image and the truth. The labels in `unannotated` are not scored, and nor are unjudged voxels.
    Reference(const Image& image, const Flattened& truth, std::vector<LabelValue> unannotated = {},
              std::optional<LabelValue> ignored = {});

    [[nodiscard]] std::vector<LabelScore> score(const LabelMap& mask, const std::vector<Structure>& structures,
                                                double toleranceMm, const SpansByLabel& covered = {}) const;
    /// The simulated user's, on one of these labels.
    [[nodiscard]] std::optional<Seed> nextClick(const LabelMap& mask, LabelScheme labels) const;

private:
    /// The mask itself, or else a copy in `spare` without the unjudged voxels.
    [[nodiscard]] const LabelMap* judged(const LabelMap& mask, LabelMap& spare) const;
    [[nodiscard]] SpansByLabel judged(SpansByLabel voxels) const;

    bool hasSpacing_;
    std::vector<LabelValue> unannotated_;
    Spans unjudged_;
    LabelMap spareTruth_;
    const LabelMap& truth_;
    SpansByLabel coveredInTruth_;
};

/// Scores models with the simulated user, through the same click rules as the window.
class Evaluation {
public:
    /// The scores after a number of clicks a case.
    struct Row {
        int clicks = 0;
        std::vector<ScoreSummary> labels;  ///< In the order of the structures.
    };

    /// Only `labels` are clicked on. They hold the values that the true masks use. Each is scored by itself, unless
    /// there are `structures` made of them.
    Evaluation(Models& models, LabelScheme labels, const std::vector<int>& clickCounts,
               std::vector<Structure> structures = {}, double toleranceMm = usualToleranceMm);

    /// Clicks follow the proposal of a model that has labels, and otherwise start from an empty mask.
    /// Returns this case's scores, row by row. Throws Error, and adds nothing, if no model suits the case.
    /// The labels in `unannotated` are neither clicked on nor scored, and nor are voxels whose truth is `ignored`
    /// or that the scan did not measure. `seen` is given each row's mask.
    std::vector<std::vector<LabelScore>> addCase(const std::shared_ptr<const Image>& image, const Flattened& truth,
                                                 const std::vector<LabelValue>& unannotated = {},
                                                 std::optional<LabelValue> ignored = {},
                                                 const std::function<void(const LabelMap&)>& seen = {});

    [[nodiscard]] const LabelScheme& labels() const { return labels_; }
    [[nodiscard]] const std::vector<Structure>& structures() const { return structures_; }
    [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }  ///< By rising number of clicks.

private:
    Models& models_;
    LabelScheme labels_;
    std::vector<Structure> structures_;
    double toleranceMm_;
    std::vector<Row> rows_;
};

}  // namespace limn
