#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/volume/Label.h"

// How a label scheme grows. Each result has a colour for every label; each function throws Error on a conflict.
namespace limn {

inline constexpr std::size_t mostLabels = 4096;

/// "label N", which stands for no name.
[[nodiscard]] std::string placeholderName(LabelValue value);
[[nodiscard]] bool isUnnamed(const Label& label);

/// Adds a table of labels. Its "background" is ignored, and so is a label that the scheme has under the same value.
/// A label that is so far only called "label N" takes the table's name for its value.
[[nodiscard]] LabelScheme withLabels(LabelScheme scheme, const LabelScheme& table);
/// Adds a label with a value of its own.
[[nodiscard]] LabelScheme withNewLabel(const LabelScheme& scheme, const std::string& name);
/// Adds "label N" for each of a mask's values that has no name.
[[nodiscard]] LabelScheme withValues(const LabelScheme& scheme, const std::vector<LabelValue>& values);

/// Gives a label the codes, the ROI type and the overlap of its namesake from elsewhere, where it has none.
void takeWhatIsMissing(Label& label, const Label& from);
[[nodiscard]] LabelScheme withOverlapping(LabelScheme scheme, const std::vector<LabelValue>& values);
/// Without the derived ones.
[[nodiscard]] LabelScheme learnedAmong(LabelScheme scheme);
/// For a message, each in quotes.
[[nodiscard]] std::string quotedNames(const std::vector<LabelValue>& values, const LabelScheme& scheme);

/// The labels under the names by which a model knows them. Names decide; the value does only where the model has no
/// more than "label N" for it, or where none of the labels has a name.
[[nodiscard]] LabelScheme namedAsIn(LabelScheme labels, const LabelScheme& model);
/// Says which labels namedAsIn matches by value; empty if there are none.
[[nodiscard]] std::string noticeOfMatchesByValue(const LabelScheme& labels, const LabelScheme& model);

/// Whether the labels that are learned have the same names and values, whatever the colours and locks.
[[nodiscard]] bool sameForTraining(const LabelScheme& a, const LabelScheme& b);

/// Like findLabel, but the error lists the labels that there are.
[[nodiscard]] const Label& requireLabel(const LabelScheme& scheme, std::string_view name);

}  // namespace limn
