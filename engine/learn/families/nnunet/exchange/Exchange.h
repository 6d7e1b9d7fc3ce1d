#pragma once

#include "engine/learn/families/Family.h"

namespace limn::learn::nnunet {

/// Takes a trained-model folder, one of its checkpoints, or a folder above it. Nothing if there is none.
[[nodiscard]] std::optional<ImportedModel> importModel(const std::filesystem::path& source, const ImportSettings& given,
                                                       const TextReader& readText);
[[nodiscard]] std::vector<FoundModel> findModels(const std::filesystem::path& folder, const TextReader& readText);
/// As a folder that nnU-Net predicts with, or nnInteractive.
[[nodiscard]] Export exportFolder(const Model& model, const std::filesystem::path& out);

}  // namespace limn::learn::nnunet
