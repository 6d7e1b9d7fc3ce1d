#pragma once

#include <filesystem>

#include "engine/io/dataset/Dataset.h"
#include "engine/io/study/StudyStore.h"

// What a study's store adds to its files, for any reader.
namespace limn::io {

/// By case, the labels that the dataset lists but the study did not have when the case was edited or submitted.
[[nodiscard]] std::map<std::string, std::vector<LabelValue>> overlookedLabels(const Dataset& dataset,
                                                                              const StudyStore& store);
/// The split, the absent marks and the removed labels. It follows followImages.
void addStoredFacts(Dataset& dataset, const StudyStore& store);

/// For a dataset without a usable store: adds a fault if it had one.
void noteLostStore(Dataset& dataset);

/// The names in a submitted label file, as the study around it has them today: a label that was renamed since has its
/// new name, and one that was removed is "label N". Any other name, and the names of any other file, stay.
[[nodiscard]] LabelScheme namesInStudy(const std::filesystem::path& label, LabelScheme names);
/// The labels of the study that the file was submitted in. Empty if it lies in none.
[[nodiscard]] LabelScheme labelsOfStudyAround(const std::filesystem::path& label);

}  // namespace limn::io
