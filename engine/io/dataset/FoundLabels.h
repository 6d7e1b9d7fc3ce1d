#pragma once

#include "engine/io/dataset/ListedLabels.h"

namespace limn::io {

/// Joins the dataset's table, which `dataset.labels` holds, the study's labels, and those that only the cases' files
/// know of. Says in each case what its file's names and values mean, and which labels are absent if they are empty.
void addFoundLabels(Dataset& dataset, StudyLabels study, const std::filesystem::path& tableFile);

}  // namespace limn::io
