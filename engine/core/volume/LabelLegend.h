#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/volume/LabelMap.h"

namespace limn {

/// A file that holds one structure.
struct NamedMask {
    std::string name;
    std::filesystem::path file;
    bool operator==(const NamedMask&) const = default;
};

/// Says which of a dataset's labels a file means by one of its values.
struct LabelAlias {
    std::string name;       ///< That the file gives the value. Empty for a file that gives none.
    LabelValue stored = 0;  ///< In the file.
    LabelValue value = 0;   ///< In the dataset.
    bool operator==(const LabelAlias&) const = default;
};

/// What a dataset knows about a case's label, beyond the names in the file. It is empty for most.
struct LabelLegend {
    std::vector<NamedMask> masks{};  ///< Where each structure has a file. The case's label is the first of these.
    std::vector<LabelAlias> aliases{};
    std::vector<LabelValue> removed{};  ///< The values of labels that were taken out. They count as background.
    bool operator==(const LabelLegend&) const = default;
};

}  // namespace limn
