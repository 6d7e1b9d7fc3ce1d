#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/learn/runtime/network/Model.h"

// Models from MONAI and for it. These throw Error, naming the file and the cause.
namespace limn::learn {

/// What weights do not say of themselves. Axes run right, anterior and superior.
struct ImportSettings {
    LabelScheme labels{};  ///< In the network's order. The background, if it is listed, has the value 0.
    std::optional<Prompting> prompting{};
    std::optional<Intensity> intensity{};
    std::optional<std::array<float, 2>> window{};  ///< Its ends in the scan's units.
    std::array<float, 2> windowBecomes{0, 1};
    bool clips = true;
    std::optional<std::array<double, 3>> spacingMm{};
    std::optional<Triple> patch{};
    std::optional<bool> resizes{};
    std::vector<Triple> strides{};     ///< A UNet's.
    std::optional<Norm> affineNorm{};  ///< Which kind a norm with a weight and a bias is.
    std::optional<bool> sigmoid{};
    std::string licence{};
    std::optional<Rescaling> rescaling{};
    bool keepsSpacing = false;
    bool normalisesTogether = false;  ///< All channels by one measure, which Limn can match only if there is one.
    /// Where sigmoid outputs overlap, these win in turn, and are stored as these values.
    std::vector<std::pair<int, LabelValue>> outputValues{};
    std::vector<InputChannel> inputs{};
};

/// Whether it needs no import. Never throws.
[[nodiscard]] bool isLimnModel(const std::filesystem::path& file);

using TextReader = std::function<std::string(const std::filesystem::path&)>;

struct ImportedModel {
    Model model{};
    std::vector<std::string> notes{};  ///< Sentences on what had to be assumed.
};

/// Makes a model of a checkpoint or a bundle's folder. What is `given` overrides the bundle's settings.
[[nodiscard]] ImportedModel readForeignModel(const std::filesystem::path& source, const ImportSettings& given,
                                             const TextReader& readText);
/// Also writes it. Returns the notes.
[[nodiscard]] std::vector<std::string> importModel(const std::filesystem::path& source,
                                                   const std::filesystem::path& out, const ImportSettings& given,
                                                   const TextReader& readText);

/// Throws unless the name's ending is that of a format that this model can be exported to.
void requireExportName(const Model& model, const std::filesystem::path& out);
/// One of MONAI's networks as a state dict, and Limn's own as TorchScript. Returns how to use the file.
[[nodiscard]] std::string exportModel(const Model& model, const std::filesystem::path& out);

}  // namespace limn::learn
