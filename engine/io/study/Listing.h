#pragma once

#include <filesystem>

#include "engine/core/study/Study.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/store/StudyStore.h"

// What the files and the store together say about a study's cases.
namespace limn::io {

[[nodiscard]] CaseSummary summaryOf(const DatasetCase& item, const CaseProgress& stored);

/// Ties each case's first label to its image, before the case is ever opened. Only the images of labels that release
/// 0.1 submitted without an edit are read for it.
void bindUnopenedLabels(Dataset& dataset, StudyStore& store);
/// Stores the cases and their images as they are now. Returns a notice for each whose image has newly gone, with work.
std::vector<std::string> storeListing(const Dataset& dataset, StudyStore& store);

/// `store` is null if the dataset has none.
[[nodiscard]] SubmittedWork submittedWorkOf(const Dataset& dataset, const StudyStore* store);
/// Creates nothing, and works while the study is open elsewhere. Throws Error as readDataset does.
[[nodiscard]] SubmittedWork readSubmittedWork(const std::filesystem::path& folderOrJson);

}  // namespace limn::io
