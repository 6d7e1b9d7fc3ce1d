#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "engine/core/edit/Edit.h"
#include "engine/core/edit/LabelExtents.h"
#include "engine/core/segmenter/prompts/Guidance.h"

namespace limn {

/// A case's segmentation while it is worked on: the mask, what was set by hand, the prompts, and the history.
/// The tools only read it and return an Edit, so that the edit can be stored before it is applied.
class Draft {
public:
    /// Throws Error if the edits do not fit the mask's grid.
    explicit Draft(LabelMap base, std::vector<Edit> edits = {}, std::size_t applied = 0);

    [[nodiscard]] const LabelMap& mask() const { return mask_; }
    [[nodiscard]] const Grid& grid() const { return mask_.grid; }
    [[nodiscard]] const Spans& byHand() const { return byHand_; }
    [[nodiscard]] const LabelExtents& extents() const { return extents_; }

    [[nodiscard]] std::vector<Prompt> prompts() const;  ///< Oldest first.
    [[nodiscard]] PromptId nextPromptId() const { return lastPromptId_ + 1; }
    /// The prompts' seeds and hints that the mask agrees with. One that the user has since contradicted is gone.
    /// These seeds pin their voxels, so those of boxes and lassos are among the hints.
    [[nodiscard]] std::vector<Seed> seeds(PromptId except = 0) const;
    [[nodiscard]] std::vector<Seed> hints() const;

    /// The runs that give these voxels a value and a flag, leaving out those that have both already.
    [[nodiscard]] std::vector<Run> runsSetting(const Spans& spans, LabelValue value, bool byHand) const;

    /// The edits that are applied. Their count is the draft's position in its history.
    [[nodiscard]] std::span<const Edit> applied() const { return std::span(edits_).first(position_); }
    /// With those that can be redone.
    [[nodiscard]] std::span<const Edit> history() const { return edits_; }
    [[nodiscard]] std::size_t position() const { return position_; }
    /// Where an undo or a redo of one whole gesture leads; the present position if there is none.
    [[nodiscard]] std::size_t undoPosition() const;
    [[nodiscard]] std::size_t redoPosition() const;

    /// Applies a new edit. What could be redone is dropped.
    void push(Edit edit);
    /// Undoes or redoes one edit on the way to another position, and returns the runs as they were written.
    std::vector<Run> stepTowards(std::size_t position);

private:
    struct StandingPrompt {
        Prompt prompt;
        std::vector<Seed> seeds, hints;
    };

    void apply(const Edit& edit);
    void applyToMaskAndPrompts(const Edit& edit);

    LabelMap mask_;
    LabelExtents extents_;
    Spans byHand_;
    std::map<PromptId, StandingPrompt> prompts_;
    PromptId lastPromptId_ = 0;
    std::vector<Edit> edits_;
    std::size_t position_ = 0;
};

[[nodiscard]] Spans spansOf(const Draft& draft, LabelValue label);
[[nodiscard]] Span spanOf(const Run& run, const Grid& grid);
[[nodiscard]] Spans spansOf(const std::vector<Run>& runs, const Grid& grid);
/// How many voxels take another value.
[[nodiscard]] std::size_t changedVoxels(const std::vector<Run>& runs);

}  // namespace limn
