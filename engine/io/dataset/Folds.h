#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "engine/io/dataset/Dataset.h"

namespace limn::io {

/// The labelled cases of one fold of a cross-validation, each either trained on or held out.
using Fold = std::vector<TrainingCase>;

/// Those of a splits_final.json if one is given, or else `count` by patient, or else the dataset's own, or else five.
/// Throws Error if a file names an unknown case, or has a patient on both sides of a fold.
[[nodiscard]] std::vector<Fold> foldsOf(const Dataset& dataset, std::optional<int> count,
                                        const std::filesystem::path& splits);

}  // namespace limn::io
