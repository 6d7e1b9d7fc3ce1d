#pragma once

#include "engine/core/training/Plateau.h"
#include "engine/learn/training/Trainer.h"

namespace limn::learn {

/// What one training does otherwise than another between its epochs. By default it runs to its end, and does nothing.
struct TrainingLoop {
    Plateau plateau{};  ///< Ends the training early. It must come to the same end on every rank.
    /// What the plateau is given of an epoch. The time that this and `save` take counts as the epoch's.
    std::function<std::optional<double>(const EpochReport&)> score = &EpochReport::dice;
    /// After the first and the last epoch, after the best so far where that is kept, and at this interval.
    std::function<void()> save = [] {};
    std::chrono::seconds saveInterval{15};
    std::function<void(EpochReport)> report = [](const EpochReport& /*epoch*/) {};
    /// Gives the trainer any that have come since the last epoch, and says if there were. They start the plateau anew.
    std::function<bool()> newCases = [] { return false; };
    std::function<bool()> endsEarly = [] { return false; };
};

/// Until the trainer has finished or the plateau is reached.
void runEpochs(Trainer& trainer, TrainingLoop loop = {});

/// Is reached when that many validations in a row have not bettered the Dice, or that of the model that is fine-tuned.
[[nodiscard]] Plateau dicePlateau(const Trainer& trainer, std::optional<int> patience);

}  // namespace limn::learn
