#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "engine/core/segmenter/prompts/Prompt.h"
#include "engine/core/volume/Flattened.h"

namespace limn {

/// Voxels that follow each other in one row and change alike: the label `before` loses them, and `after` gains them.
/// A run names no layer, so a history still holds after one of its labels has been given a layer of its own.
struct Run {
    std::uint64_t offset = 0;
    std::uint32_t length = 0;
    LabelValue before = 0, after = 0;
    bool byHandBefore = false, byHandAfter = false;  ///< The model never overturns a voxel that was set by hand.
    bool operator==(const Run&) const = default;
};

/// A label's imported contours, which stand for it while it has the very same voxels.
struct ImportedContours {
    Contours contours{};
    std::uint64_t digest = 0;  ///< Of those voxels.
    bool operator==(const ImportedContours&) const = default;
};

/// One reversible change to a case: the unit of undo, of storage and of redrawing.
struct Edit {
    /// The two that replace whole labels. The values are part of the study store's format.
    enum class Origin : std::uint8_t { Other, Proposal, Import };

    std::vector<Run> runs{};  ///< In rising order. Only those of different layers overlap.
    std::vector<Prompt> promptsAdded{}, promptsRemoved{};
    bool joinsPrevious = false;  ///< A later part of one gesture, undone together with the edit before it.
    Origin origin = Origin::Other;
    std::map<LabelValue, std::uint64_t> derivedFrom{};  ///< For each label that it derives, the digest of the inputs.
    std::map<LabelValue, ImportedContours> contours{};

    /// Whether it gives the prompt of the edit before it another answer. It removes that prompt and adds it again.
    [[nodiscard]] bool isAlternative() const { return !promptsAdded.empty() && promptsAdded == promptsRemoved; }
    bool operator==(const Edit&) const = default;
};

/// The edit that takes this one back.
[[nodiscard]] Edit reversed(Edit edit);
/// The runs that do what `first` and then `second` do, without the voxels that end as they began. Of one layer.
[[nodiscard]] std::vector<Run> combined(std::vector<Run> first, std::vector<Run> second);

[[nodiscard]] Span spanOf(const Run& run, const Grid& grid);
[[nodiscard]] Spans spansOf(const std::vector<Run>& runs, const Grid& grid);
/// How many voxels take another value, counted in each layer.
[[nodiscard]] std::size_t changedVoxels(const std::vector<Run>& runs);

}  // namespace limn
