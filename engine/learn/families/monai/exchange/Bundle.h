#pragma once

#include "engine/learn/families/monai/exchange/BundleSettings.h"

namespace limn::learn {

struct Bundle {
    std::filesystem::path weights;
    BundleSettings settings{};
};

/// Reads what a MONAI bundle's JSON and YAML files say in plain values. Their Python expressions are never evaluated.
/// Throws Error if the settings cannot do all that the bundle does, and what is `given` does not stand in for it.
[[nodiscard]] Bundle readBundle(const std::filesystem::path& folder, const ImportSettings& given,
                                const TextReader& readText, std::vector<std::string>& notes);

}  // namespace limn::learn
