#include "engine/learn/training/BackgroundTraining.h"

#include "engine/core/learning/VersionPublisher.h"
#include "engine/core/volume/Scheme.h"
#include "engine/learn/runtime/model/ModelFile.h"
#include "engine/learn/training/TrainingLoop.h"

namespace limn::learn {
namespace {

// If the labels have changed since the checkpoint, it is a model to fine-tune.
Trainer fromCheckpointIfAny(const TrainingJob& job, const std::filesystem::path& checkpoint) {
    if (std::error_code none; std::filesystem::exists(checkpoint, none)) try {
            TrainingJob carryingOn = job;
            const bool same = sameForTraining(readModel(checkpoint, job.parts).info.labels, job.labels);
            (same ? carryingOn.resumeFrom : carryingOn.startFrom) = checkpoint;
            return Trainer(std::move(carryingOn));
        } catch (const Error& fault) {
            if (fault.file() != checkpoint) throw;
            job.warn(std::string(fault.what()) + " Learning goes on from the live version.");
        }
    return Trainer(job);
}

}  // namespace

void learnInBackground(TrainingJob job, const StartTraining& order, const std::function<void(TrainerNews)>& tell,
                       const std::function<std::vector<TrainingCase>()>& takeSubmitted) {
    job.seed = order.firstVersion;
    job.startFrom = order.startFrom;
    job.validationTimeShare = BackgroundRules::validationTimeShare;
    job.validationClicks = BackgroundRules::validationClicks;
    job.memoryRetries = order.memoryRetries;
    job.yields = true;
    job.warn = [&](const std::string& warning) { tell(TrainerWarning{warning}); };
    const std::filesystem::path checkpoint = checkpointIn(order.versionFolder);
    Trainer trainer = fromCheckpointIfAny(job, checkpoint);

    VersionPublisher publisher(
        order, {std::bind_front(&Trainer::score, &trainer), std::bind_front(&Trainer::saveModel, &trainer), job.warn});
    std::optional<ModelVersion> version;
    const auto publish = [&](const EpochReport& epoch) -> std::optional<double> {
        version.reset();
        // Where there are cases to score on, only a version that was scored is offered.
        if (trainer.finished() || (trainer.validates() && !epoch.validated)) return std::nullopt;
        version = publisher.publish({.steps = trainer.info().steps,
                                     .dice = epoch.dice,
                                     .trainingCases = trainer.trainingCases(),
                                     .scores = trainer.scores()},
                                    trainer.taught());
        return BackgroundRules::progressOf(*version, epoch);
    };
    // Once the engine has gone, the checkpoint may be another trainer's.
    const auto save = [&] {
        if (!trainer.finished()) trainer.saveCheckpoint(checkpoint);
    };
    const auto report = [&](EpochReport epoch) {
        tell(std::move(epoch));
        if (version) tell(*version);
    };
    runEpochs(trainer, {.plateau = {BackgroundRules::patience, BackgroundRules::worthwhileGain},
                        .score = publish,
                        .save = save,
                        .saveInterval = BackgroundRules::checkpointInterval,
                        .report = report,
                        .newCases = takeSubmitted});
}

}  // namespace limn::learn
