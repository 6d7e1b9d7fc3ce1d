#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/edit/Layer.h"
#include "engine/core/edit/ToolSettings.h"
#include "engine/core/volume/Label.h"

// What may be overwritten: one rule for the model and the hand tools alike.
namespace limn {

/// An edit that a tool asks for.
struct Plan {
    Edit edit{};
    std::string notice{};  ///< What the user should know, such as that a lock held some voxels back.
    Blocked blocked{};
    std::optional<std::array<double, 3>> marginMm{};  ///< See RequestDone.
    std::optional<LesionLevels> lesion{};
    /// If there are any, there is no edit yet. These labels are to get layers of their own, and the tool is asked
    /// again.
    std::vector<LabelValue> mustOverlap{};
};

/// The locks and the overwrite rule. It refers to `labels`.
class Protection {
public:
    explicit Protection(const LabelScheme& labels, const OverwriteRule& rule = {});
    /// An overlapping label takes nothing from the others. So between two layers, all that is left of the rule is that
    /// Overwrite::OneLabel keeps an edit inside that label.
    Protection(const Layer& layer, const LabelScheme& labels, const OverwriteRule& rule);

    /// A locked label neither gains nor loses a voxel.
    [[nodiscard]] bool locks(LabelValue value) const { return locked_[value]; }
    /// Whether no other label may take a voxel of this value.
    [[nodiscard]] bool keeps(LabelValue value) const { return locked_[value] || keptByRule_[value]; }
    [[nodiscard]] bool keepsSameAs(const Protection& other) const {
        return locked_ == other.locked_ && keptByRule_ == other.keptByRule_;
    }
    /// These throw Error, with the reason.
    void requireUnlocked(LabelValue value) const;
    void requireTakeable(LabelValue value) const;

    /// The part of them that lies inside such a label of another layer. All of them, if the rule names none.
    [[nodiscard]] Spans confined(const Spans& spans) const { return limit_ ? intersected(spans, *limit_) : spans; }
    /// Those of the voxels that are kept from a label.
    [[nodiscard]] Blocked blockedIn(const Layer& layer, const Spans& spans, LabelValue from) const;
    [[nodiscard]] Blocked blocked(const std::map<LabelValue, std::size_t>& voxelsByValue) const;

private:
    const LabelScheme& labels_;
    std::vector<bool> locked_, keptByRule_;
    std::optional<Spans> limit_;
};

/// A sentence for the user; empty if nothing was blocked.
[[nodiscard]] std::string noticeOf(const Blocked& blocked);

/// Giving voxels to a label, or taking them from it.
struct Change {
    LabelValue label = 0;
    bool include = true;

    [[nodiscard]] LabelValue result() const { return include ? label : LabelValue{0}; }
    /// Whether it would alter a voxel that holds this value.
    [[nodiscard]] bool alters(LabelValue held, const Protection& protection) const {
        return include ? held != label && !protection.keeps(held) : held == label && !protection.locks(held);
    }
};

/// The part of `spans` that a model may set to `value`: not set by hand, and not pinned otherwise by a prompt's seed.
[[nodiscard]] Spans unprotected(const Layer& layer, const Spans& spans, LabelValue value, PromptId except = 0);

/// The runs must be in order, and overlap none of the edit's in their layer.
void addRuns(Edit& edit, const std::vector<Run>& runs);

}  // namespace limn
