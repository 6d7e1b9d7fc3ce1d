#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/core/edit/Protection.h"

// Structures that follow from others by a rule.
namespace limn {

/// Throws Error if the label's rule has a margin out of range, or leads back to the label.
void requireSoundRule(const Label& label, const LabelScheme& labels);
/// As in: "GTV" + 5 mm, inside "Body".
[[nodiscard]] std::string describe(const Derivation& rule, const LabelScheme& labels);

/// The derived labels whose rules or inputs have changed since they were made in this case, and those derived from
/// them. It reads no voxel.
[[nodiscard]] std::vector<LabelValue> outOfDateIn(const Draft& draft, const LabelScheme& labels);
[[nodiscard]] std::string outOfDateWarning(const std::vector<LabelValue>& outOfDate, const LabelScheme& labels);

/// An import's Edit::derivedFrom. A derived label that it brings is up to date only if it is just what its rule gives.
[[nodiscard]] std::map<LabelValue, std::uint64_t> derivationsIn(const Flattened& imported, const Draft& draft);

enum class HandEdits : std::uint8_t { Keep, Drop };
/// Makes these labels anew, and before them any of their inputs that is out of date, as one edit.
/// Throws Error if one is locked, or is to be cropped to a label that is not drawn.
[[nodiscard]] Plan planDerivation(const Draft& draft, const LabelScheme& labels, const std::vector<LabelValue>& derived,
                                  HandEdits handEdits);

}  // namespace limn
