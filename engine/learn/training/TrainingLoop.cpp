#include "engine/learn/training/TrainingLoop.h"

namespace limn::learn {

void runEpochs(Trainer& trainer, TrainingLoop loop) {
    const auto isOver = [&] { return trainer.finished() || loop.plateau.reached() || loop.endsEarly(); };
    Schedule::Clock::time_point nextSave;
    while (!isOver()) {
        loop.report(trainer.runEpoch([&](const EpochReport& soFar) {
            if (const std::optional<double> score = loop.score(soFar)) loop.plateau.add(*score);
            if (!isOver() && !trainer.isBestSoFar() && Schedule::Clock::now() < nextSave) return;
            loop.save();
            nextSave = Schedule::Clock::now() + loop.saveInterval;
        }));
        if (loop.newCases()) loop.plateau.reset();
    }
}

Plateau dicePlateau(const Trainer& trainer, std::optional<int> patience) {
    Plateau plateau = patience ? Plateau(*patience, 0.001) : Plateau();
    if (const std::optional<double> dice = trainer.startingDice()) plateau.add(*dice);
    return plateau;
}

}  // namespace limn::learn
