#pragma once

#include "engine/learn/families/Family.h"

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

}  // namespace limn::learn
