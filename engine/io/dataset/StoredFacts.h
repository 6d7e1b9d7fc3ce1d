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

/// Release 0.1 read what is not UTF-8 as Latin-1, and its studies hold names and splits that came from that. So in
/// those studies alone a dataset's file is still read so, with a fault that says it.
[[nodiscard]] TextFile textOfDataset(Dataset& dataset, const std::filesystem::path& file);

}  // namespace limn::io
