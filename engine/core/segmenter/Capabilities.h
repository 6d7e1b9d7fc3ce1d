#pragma once

#include <set>
#include <vector>

#include "engine/core/segmenter/ModelInfo.h"
#include "engine/core/segmenter/prompts/Prompt.h"

namespace limn {

/// What a model can be asked for.
struct Capabilities {
    bool proposes = false;
    std::set<PromptKind> prompts{};
    LabelScheme labels{};                  ///< Empty if it answers prompts for any label.
    std::vector<InputChannel> channels{};  ///< Empty if it takes any scan.
    int answers = 1;                       ///< How many meanings it offers for one prompt. They may well be alike.
    /// If so, the starter model answers prompts with that evidence. This model's own answers, if any, come after.
    bool givesEvidence = false;
};

/// All that a model's file promises.
[[nodiscard]] inline Capabilities capabilitiesOf(const ModelInfo& info) {
    Capabilities can{.proposes = !info.classAgnostic(), .labels = info.labels};
    if (info.takesPrompts) can.prompts = {PromptKind::Click, PromptKind::Scribble, PromptKind::Box, PromptKind::Lasso};
    if (!info.classAgnostic())
        can.channels = info.inputs.empty() ? std::vector<InputChannel>(info.imageChannels) : info.inputs;
    return can;
}

}  // namespace limn
