#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/core/edit/LayeredMask.h"
#include "engine/core/segmenter/prompts/Guidance.h"

namespace limn {

/// A case's segmentation while it is worked on: the mask, what was set by hand, the prompts, and the history.
/// The tools only read it, through a Layer, and return an Edit, so that the edit can be stored before it is applied.
class Draft {
public:
    /// Throws Error if the edits do not fit the mask's grid.
    explicit Draft(LayeredMask base, std::vector<Edit> edits = {}, std::size_t applied = 0);
    /// With no label that overlaps.
    explicit Draft(LabelMap base) : Draft(LayeredMask(std::move(base))) {}

    [[nodiscard]] const LayeredMask& layers() const { return layers_; }
    /// The shared layer.
    [[nodiscard]] const LabelMap& mask() const { return layers_.shared(); }
    [[nodiscard]] const Grid& grid() const { return layers_.grid(); }
    [[nodiscard]] const LabelExtents& extents() const { return layers_.extents(); }
    /// Before the first edit.
    [[nodiscard]] std::uint64_t firstDigest(LabelValue label) const;
    /// Null unless the label was imported as contours, and has those voxels still.
    [[nodiscard]] const Contours* contoursOf(LabelValue label) const;

    [[nodiscard]] std::vector<Prompt> prompts() const;  ///< Oldest first.
    [[nodiscard]] PromptId nextPromptId() const { return lastPromptId_ + 1; }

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
    /// Gives a label a layer of its own, in every step of the history.
    void separate(LabelValue label);

private:
    friend class Layer;

    struct StandingPrompt {
        Prompt prompt;
        std::vector<Seed> seeds, hints;
    };

    void apply(const Edit& edit);
    void applyToMaskAndPrompts(const Edit& edit);
    [[nodiscard]] const std::map<LayerId, Spans>& byHand() const;

    LayeredMask layers_;
    std::map<LabelValue, std::uint64_t> firstDigests_;
    mutable std::optional<std::map<LayerId, Spans>> byHand_;  ///< Worked out from the history when it is missing.
    mutable LabelMap painted_;  ///< The overlapping label that a model last asked for, and its voxels.
    mutable Spans paintedVoxels_;
    std::map<PromptId, StandingPrompt> prompts_;
    PromptId lastPromptId_ = 0;
    std::vector<Edit> edits_;
    std::size_t position_ = 0;
};

}  // namespace limn
