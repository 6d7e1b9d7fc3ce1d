#pragma once

#include "engine/learn/families/Family.h"

namespace limn::learn {

/// Takes a checkpoint or a bundle's folder, and refuses anything else.
[[nodiscard]] std::optional<ImportedModel> importFromMonai(const std::filesystem::path& source,
                                                           const ImportSettings& given, const TextReader& readText);
/// As a state dict.
[[nodiscard]] Export exportForMonai(const Model& model, const std::filesystem::path& out);

}  // namespace limn::learn
