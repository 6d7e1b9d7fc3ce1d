#pragma once

#include <filesystem>

#include "engine/io/dataset/Dataset.h"
#include "engine/io/store/StudyStore.h"

// What a study's store adds to its files, for any reader.
namespace limn::io {

/// By case, the labels that the dataset lists but the study did not have when the case was edited or submitted.
[[nodiscard]] std::map<std::string, std::vector<LabelValue>> overlookedLabels(const Dataset& dataset,
                                                                              const StudyStore& store);
/// The split, the absent marks and the removed labels. It follows followImages.
void addStoredFacts(Dataset& dataset, const StudyStore& store);

/// For a dataset without a usable store: adds a fault if it had one.
void noteLostStore(Dataset& dataset);

}  // namespace limn::io
