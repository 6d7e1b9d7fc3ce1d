#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/volume/Derivation.h"
#include "engine/core/volume/LabelMap.h"
#include "engine/core/volume/NameKey.h"

namespace limn {

/// A structure to outline. Files and models are matched by its name; the value is only how it is stored.
struct Label {
    std::string name;
    LabelValue value = 0;
    std::array<std::uint8_t, 3> colour{};  ///< RGB. Black means that none has been chosen yet.
    bool locked = false;
    std::string terminology{};  ///< Its codes, as 3D Slicer's TerminologyEntry writes them. Empty if it has none.
    std::string roiType{};      ///< As an RTSTRUCT has it, such as GTV or ORGAN.
    std::string group{};
    bool overlaps = false;  ///< It has a layer of its own, and may share voxels with any label. That is never undone.
    std::vector<LabelValue> within{};        ///< The labels that it has been found to lie inside. See Nesting.h.
    std::optional<Derivation> derivation{};  ///< Such a label overlaps, and is not learned.
    bool operator==(const Label&) const = default;
};

/// The labels of a study or a model, without the background.
using LabelScheme = std::vector<Label>;

/// Null if there is none. Names match as `sameName` has it, and the closest spelling wins.
[[nodiscard]] const Label* findLabel(const LabelScheme& scheme, std::string_view name);
[[nodiscard]] const Label* findLabel(const LabelScheme& scheme, LabelValue value);

}  // namespace limn
