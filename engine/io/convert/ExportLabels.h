#pragma once

#include <string>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/io/convert/ExportIndex.h"

// What an export makes of a dataset's labels. A label that nobody has looked for is never written as absent.
namespace limn::io {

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
