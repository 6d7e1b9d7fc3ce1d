#pragma once

#include "engine/io/convert/Export.h"

namespace limn::io {

/// What an export has written.
struct ExportIndex {
    struct Case {
        const DatasetCase* item = nullptr;
        LabelScheme annotated{};  ///< With their new values, and "ignore" if it has such voxels.
    };

    LabelScheme labels{};                                                  ///< With their new values.
    std::vector<LabelValue> newValues = std::vector<LabelValue>(1 << 16);  ///< By the dataset's own. 0 if dropped.
    LabelValue ignoredAs = 0;
    bool ignores = false;  ///< Whether the export has that label.
    std::string stamp{};   ///< See exportStampKey.
    std::vector<std::string> channels{};
    std::vector<Case> cases{};

    [[nodiscard]] LabelScheme labelsWithIgnored() const {
        return DescribedLabels{labels, ignores ? std::optional(ignoredAs) : std::nullopt}.withIgnored();
    }
};

/// Writes the JSON files by which the layout's own programs find that, and `patients.csv` if any
/// patient has several cases. It only numbers the patients.
void writeIndex(const ExportIndex& index, const Dataset& dataset, Layout layout, const std::filesystem::path& folder);

}  // namespace limn::io
