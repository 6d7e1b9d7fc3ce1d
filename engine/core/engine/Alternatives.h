#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/core/messages/Events.h"
#include "engine/core/segmenter/Models.h"
#include "engine/core/study/LoadedCase.h"

namespace limn {

/// The answers to one prompt that differ from each other. The models are asked for each when it is first wanted.
/// Every draft that it is given must end with that prompt's edit, or with an alternative to it.
class Alternatives {
public:
    /// An answer whose change has a higher Dice with that of an earlier one is not offered.
    static constexpr double sameDice = 0.9;

    /// With the draft's position, the labels and the rule as they were when the prompt was given, and the fused image
    /// if it was given on that.
    Alternatives(std::size_t position, LabelScheme labels, OverwriteRule rule, std::shared_ptr<const Image> fused);

    [[nodiscard]] ShownAnswer shownIn(const Draft& draft) const;
    /// The edit from the answer that is shown to the next, or from the last to the first. Nothing if there is only one.
    /// Throws Error if the prompt's label is gone, or if other labels are protected than were then.
    [[nodiscard]] std::optional<Plan> planNext(LoadedCase& open, Models& models, const LabelScheme& labels,
                                               const OverwriteRule& rule);

private:
    /// Asks until an answer is new, or there are no more. `before` is the draft without the prompt.
    void findAnother(const Draft& before, const Prompt& prompt, Models& models);
    [[nodiscard]] std::size_t indexIn(const Draft& draft) const;

    std::size_t position_;
    LabelScheme labels_;
    OverwriteRule rule_;
    std::shared_ptr<const Image> fused_;
    std::vector<Plan> answers_;  ///< Each from the mask before the prompt. Empty until a second is wanted.
    int nextChoice_ = 1;
    bool foundAll_ = false;
};

}  // namespace limn
