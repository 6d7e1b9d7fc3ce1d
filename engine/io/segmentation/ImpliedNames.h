#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/volume/Label.h"

namespace limn::io {

/// What a label map is read for.
struct Destination {
    std::filesystem::path image{};
    LabelScheme labels{};
    /// Whether the user gave these labels together with the file, and so may have meant them for its values.
    bool givenForFile = true;
};

/// The names of a label map that no dataset lists, and that holds these values. They are its own, or those of the
/// dataset or the study that it lies in, or for a mask the structure that its file's name says. Empty if there are
/// none.
[[nodiscard]] LabelScheme namesFor(const std::filesystem::path& label, const std::vector<LabelValue>& values,
                                   const Destination& destination);

/// nibabel copies the whole header into a mask that a script has cut from a label map. This is the one of the header's
/// labels that such a mask is named after, or null if the file is no such mask.
[[nodiscard]] const Label* labelCutInto(const std::filesystem::path& mask, const std::string& subject,
                                        const LabelScheme& own);

/// The values that programs give a mask. Any other was chosen for a meaning.
[[nodiscard]] inline bool isMaskValue(LabelValue value) { return value == 1 || value == 255; }

}  // namespace limn::io
