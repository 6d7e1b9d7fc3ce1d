#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/core/volume/Label.h"
#include "engine/core/volume/Spans.h"

namespace limn {

/// Which segment keeps a voxel that several hold.
enum class Overlap : std::uint8_t {
    Smaller,  ///< So a lesion stays whole inside its organ.
    First,
    Last,
    Refuse,
    Keep  ///< All of them. As few labels as will do get layers of their own.
};

/// A structure's outlines as a file drew them, in LPS millimetres.
struct Contours {
    std::vector<std::vector<std::array<double, 3>>> polygons{};
    bool byParity = false;  ///< They are to be combined by XOR.
    bool operator==(const Contours&) const = default;
};

/// A segmentation in a scheme's values.
struct Flattened {
    LabelMap mask;
    LabelScheme labels;  ///< The scheme that was given, and after it the labels that it lacked.
    std::vector<std::string> notes{};
    std::size_t overlappingVoxels = 0;   ///< That several labels held.
    std::vector<LabelValue> outlined{};  ///< The labels whose segments had voxels, even if others have taken them all.
    SpansByLabel overlapping{};          ///< The labels that are not in the mask. Only with Overlap::Keep.
    std::map<LabelValue, Contours> contours{};
    SpansByLabel covered{};  ///< The voxels of each label that another has in the mask. Only after makeLearnable.
};

}  // namespace limn
