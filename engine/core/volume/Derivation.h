#pragma once

#include <array>
#include <optional>
#include <vector>

#include "engine/core/volume/LabelMap.h"

namespace limn {

/// Millimetres towards the patient's right, left, front, back, feet and head. Negative ones shrink.
using Margins = std::array<double, 6>;

/// The rule by which a structure is made from others, as a planning target is from a tumour.
struct Derivation {
    std::vector<LabelValue> sources{};  ///< Taken together.
    Margins marginsMm{};
    /// Makes it a ring, which begins this far from the sources. With negative margins it is their wall.
    std::optional<double> ringGapMm{};
    std::vector<LabelValue> inside{}, outside{};  ///< The labels that it is cropped to, and those that it avoids.

    [[nodiscard]] std::vector<LabelValue> inputs() const {
        std::vector<LabelValue> all = sources;
        for (const auto* more : {&inside, &outside}) all.insert(all.end(), more->begin(), more->end());
        return all;
    }
    bool operator==(const Derivation&) const = default;
};

}  // namespace limn
