#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "engine/core/volume/LabelMap.h"

// How much of a proposal the user had to change.
namespace limn {

class Draft;

struct Correction {
    /// Two independent outlines of a structure differ by about this share. One that is closer to the proposal still
    /// bears the stamp of the model that made it.
    static constexpr double independentShare = 0.2;

    std::size_t changed = 0;  ///< The voxels that the label gained or lost.
    std::size_t voxels = 0;   ///< Those that it had in the proposal, or has now.
    bool accepted = false;    ///< It is still the proposal, or nearly.

    [[nodiscard]] double share() const { return static_cast<double>(changed) / static_cast<double>(voxels); }
    bool operator==(const Correction&) const = default;
};
/// For each label that was proposed, or has been changed since.
using Corrections = std::map<LabelValue, Correction>;

/// Since the draft's last proposal. Empty if its history has none.
[[nodiscard]] Corrections correctionsOf(const Draft& draft);
/// The mean over the labels; nothing if there are none.
[[nodiscard]] std::optional<double> changedShareOf(const Corrections& corrections);
[[nodiscard]] std::vector<LabelValue> acceptedLabelsOf(const Corrections& corrections);

}  // namespace limn
