#pragma once

#include "engine/learn/families/Family.h"
#include "engine/learn/families/monai/exchange/BundleConfig.h"

namespace limn::learn {

/// What a bundle can say beyond what the user can.
struct BundleSettings : ImportSettings {
    std::array<float, 2> windowBecomes{0, 1};
    bool clips = true;
    std::optional<Norm> affineNorm{};  ///< Which kind a norm with a weight and a bias is.
    std::optional<bool> sigmoid{};
    std::optional<Rescaling> rescaling{};
    bool keepsSpacing = false;
    bool normalisesTogether = false;  ///< All channels by one measure, which Limn can match only if there is one.
    /// Where sigmoid outputs overlap, these win in turn, and are stored as these values.
    std::vector<std::pair<int, LabelValue>> outputValues{};
    std::vector<InputChannel> inputs{};
};

struct Bundle {
    std::filesystem::path weights;
    BundleSettings settings{};
};

/// Reads what a MONAI bundle's JSON and YAML files say in plain values. Their Python expressions are never evaluated.
/// Throws Error if the settings cannot do all that the bundle does, and what is `given` does not stand in for it.
[[nodiscard]] Bundle readBundle(const std::filesystem::path& folder, const ImportSettings& given,
                                const TextReader& readText, ImportNotes& notes);

/// A part of that: makes the settings do what each transform before and after the network does. Its Error names the
/// transform but not the file.
void readTransforms(const BundleConfig& config, const ImportSettings& given, BundleSettings& settings,
                    ImportNotes& notes);

}  // namespace limn::learn
