#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/runs/CaseFiles.h"
#include "engine/core/training/Training.h"
#include "engine/core/volume/Flattened.h"
#include "engine/core/volume/Image.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/segmentation/OwnNames.h"

// A case's label, under the values that its dataset gives the names. Every command reads it through these.
namespace limn::io {

/// For editing, so nothing is dropped: an unnamed value stays, with a note, and so does a removed label's.
[[nodiscard]] Flattened readCaseLabels(const TrainingCase& item, const Image& on, const LabelScheme& scheme);

/// For measuring. Removed labels become background. Throws UnnamedValue.
[[nodiscard]] Flattened readWholeTruth(const TrainingCase& item, const Image& on, const LabelScheme& scheme);
/// The same with one label a voxel, for training, scoring and exporting. Derived labels are left out, and of the others
/// the smallest keeps a voxel.
[[nodiscard]] Flattened readTruth(const TrainingCase& item, const Image& on, const LabelScheme& scheme);

/// With the nesting that the first few cases whose labels can overlap show.
[[nodiscard]] LabelScheme withNestingIn(LabelScheme scheme, const std::vector<TrainingCase>& cases);
[[nodiscard]] LabelScheme withNestingIn(const Dataset& dataset);

/// Whether those give the values of its one file as they are. False if its names cannot be read.
[[nodiscard]] bool keepsItsValues(const TrainingCase& item, const LabelScheme& scheme);

/// Its label, or each of its masks.
[[nodiscard]] std::vector<std::filesystem::path> labelFilesOf(const TrainingCase& item);

/// A case with its truth. Throws Error if the dataset cannot be read, or has no such labelled case.
[[nodiscard]] CaseFiles findCase(const std::filesystem::path& dataset, const std::string& id);

}  // namespace limn::io
