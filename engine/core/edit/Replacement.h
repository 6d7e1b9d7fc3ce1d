#pragma once

#include "engine/core/edit/Protection.h"
#include "engine/core/volume/Flattened.h"

// Turns a whole mask into an edit.
namespace limn {

/// Replaces the labels that a model knows with its proposal, which is in the values of `ofModel`. Other labels stay,
/// and rule 4 of ClickRules.h holds. Where labels may overlap, nested ones come whole.
[[nodiscard]] Plan planProposal(const Draft& draft, const LabelScheme& labels, const LabelMap& proposal,
                                const LabelScheme& ofModel, const OverwriteRule& rule = {});

/// Replaces the labels that a segmentation from elsewhere outlines, whoever drew them. It is in the case's own values,
/// and `known` is the scheme before it.
/// Throws Error if a lock or the rule would cut it, and Overridable if only other labels are in its way.
[[nodiscard]] Plan planImport(const Draft& draft, const LabelScheme& known, const Flattened& imported,
                              const OverwriteRule& rule = {}, OtherLabels others = OtherLabels::Refuse);

}  // namespace limn
