#pragma once

#include <filesystem>

#include "engine/core/study/Study.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/store/StudyStore.h"

// What the files and the store together say about a study's cases.
namespace limn::io {

[[nodiscard]] CaseSummary summaryOf(const DatasetCase& item, const CaseProgress& stored, const Standing& standing = {});
[[nodiscard]] TrainingCase trainingCaseOf(const DatasetCase& item, const CaseProgress& stored);

/// `store` is null if the dataset has none.
[[nodiscard]] SubmittedWork submittedWorkOf(const Dataset& dataset, const StudyStore* store);
/// Creates nothing, and works while the study is open elsewhere. Throws Error as readDataset does.
[[nodiscard]] SubmittedWork readSubmittedWork(const std::filesystem::path& folderOrJson);

}  // namespace limn::io
