#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/core/segmenter/InputChannel.h"
#include "engine/core/volume/Label.h"

namespace limn {

/// What a model file says about itself.
struct ModelInfo {
    std::string id{};
    std::string recipe{};
    LabelScheme
        labels{};  ///< Empty for a class-agnostic model, which answers prompts for any label but cannot propose.
    int imageChannels = 1;
    std::int64_t steps = 0;
    std::map<std::string, double> dice{};  ///< By label name, on validation cases without clicks, where measured.
    std::string licence{};
    std::vector<std::string> ancestry{};  ///< The ids of the models that it was fine-tuned from, oldest first.
    std::set<std::string> trainedOn{};    ///< A digest of each image that it or an ancestor has learned from.
    bool takesPrompts = true;             ///< If not, it only proposes.
    std::vector<InputChannel> inputs{};   ///< One for each image channel, or none if nothing is known of them.
    /// Post-processing, in order: of each of these groups of labels, a proposal keeps only the largest piece.
    std::vector<std::vector<LabelValue>> keepsLargest{};

    [[nodiscard]] bool classAgnostic() const { return labels.empty(); }
};

}  // namespace limn
