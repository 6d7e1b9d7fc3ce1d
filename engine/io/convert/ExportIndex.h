#pragma once

#include <string>
#include <vector>

#include "engine/core/volume/Image.h"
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
    bool ignores = false;   ///< Whether the export has that label.
    bool flattens = false;  ///< Whether the smallest label may take the voxels that several hold.
    std::string stamp{};    ///< See exportStampKey.
    std::vector<std::string> channels{};
    std::vector<Case> cases{};

    [[nodiscard]] LabelScheme labelsWithIgnored() const {
        return DescribedLabels{labels, ignores ? std::optional(ignoredAs) : std::nullopt}.withIgnored();
    }
};

/// Writes the JSON files by which the layout's own programs find that, and `patients.csv` if any
/// patient has several cases. It only numbers the patients.
void writeIndex(const ExportIndex& index, const Dataset& dataset, Layout layout, const std::filesystem::path& folder);

// What an export makes of a dataset's labels. A label that nobody has looked for is never written as absent.

/// Numbers the labels as the layout wants them, without any that no case is annotated for.
/// Throws Error if the layout cannot hold them.
[[nodiscard]] ExportIndex indexOfLabels(const Dataset& dataset, Layout layout, std::vector<std::string>& notes);

struct ExportedLabel {
    LabelMap mask;
    LabelScheme annotated{}, unannotated{};
    bool holdsIgnored = false;
};

/// Under the index's values. Throws Error.
[[nodiscard]] ExportedLabel labelToExport(const TrainingCase& item, const Image& image, const Dataset& dataset,
                                          const ExportIndex& index, std::vector<std::string>& notes);

}  // namespace limn::io
