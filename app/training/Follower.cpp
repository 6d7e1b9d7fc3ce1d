#include "app/training/Follower.h"

#include <format>
#include <iostream>

#include "app/training/Job.h"
#include "engine/core/platform/StopSignals.h"

namespace limn::app {

void trainAsFollower(const TrainArguments& arguments, const learn::Recipe& recipe, ResourceShare& tenancy,
                     Ranks& ranks) {
    catchStopSignals();
    StallMonitor pulse([&](const Heartbeat& beat) { ranks.heed(beat); });
    pulse.allowForRanks();
    pulse.note(Stage::Sync);
    learn::TrainingJob job = makeJob(tenancy.device(), pulse);
    job.team = ranks.join(tenancy.device());
    pulse.note(Stage::Wait);
    try {
        job.warn = [](const std::string& /*saidByRankZero*/) {};
        applyArguments(arguments, recipe, job);
        job.warn = [&](const std::string& warning) {
            std::cerr << std::format("\nWarning, rank {}: {}\n", ranks.rank(), warning);
        };
        job.proceed = [&](double /*share*/) { return tenancy.adjust(), !stopSignalCaught(); };

        learn::Trainer trainer(std::move(job));
        for (Plateau plateau = plateauFor(arguments, trainer); !trainer.finished() && !plateau.reached();)
            trainer.runEpoch([&](const EpochReport& soFar) {
                if (soFar.dice) plateau.add(*soFar.dice);
            });
        pulse.note(Stage::Sync);
        ranks.leave();
    } catch (const std::exception& failure) {
        ranks.giveUp(failure.what());
    }
}

}  // namespace limn::app
