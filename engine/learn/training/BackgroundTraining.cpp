#include "engine/learn/training/BackgroundTraining.h"

#include <algorithm>
#include <tuple>

#include "engine/core/learning/HeldOutCases.h"
#include "engine/core/learning/VersionPublisher.h"
#include "engine/core/volume/Scheme.h"
#include "engine/learn/runtime/model/ModelFile.h"
#include "engine/learn/training/Setup.h"
#include "engine/learn/training/TrainingLoop.h"

namespace limn::learn {
namespace {

// Of learning, that a study is expected to get while each of its cases is annotated.
constexpr double secondsForCase = 20;

bool planHolds(const Model& checkpoint, const TrainingJob& fromIt) {
    if (checkpoint.learnsAnyLabel()) return true;
    if (!sameForTraining(checkpoint.info.labels, fromIt.labels)) return false;
    if (!checkpoint.plan.architecture.prompts->planned) return true;
    TrainingJob quiet = fromIt;
    quiet.warn = [](const std::string& /*saidByTheTraining*/) {};
    CaseReader reader = quiet.reader();
    StageClock clock(quiet.device, quiet.watchers);
    const auto essence = [](const Plan& plan) {
        return std::tuple(plan.architecture, plan.patch, plan.spacingMm, plan.refinements, plan.mostPieces);
    };
    return essence(firstModel(quiet, reader, clock).plan) == essence(checkpoint.plan);
}

// If the labels or the plan have changed since the checkpoint, it is a model to fine-tune.
Trainer fromCheckpointIfAny(const TrainingJob& job, const std::filesystem::path& checkpoint) {
    if (std::error_code none; std::filesystem::exists(checkpoint, none)) try {
            TrainingJob carryingOn = job;
            carryingOn.startFrom = checkpoint;
            if (planHolds(readModel(checkpoint, job.parts), carryingOn))
                carryingOn.resumeFrom = std::exchange(carryingOn.startFrom, job.startFrom);
            return Trainer(std::move(carryingOn));
        } catch (const Error& fault) {
            if (fault.file() != checkpoint) throw;
            job.warn(std::string(fault.what()) + " Learning goes on from the live version.");
        }
    return Trainer(job);
}

class BackgroundTraining {
public:
    BackgroundTraining(TrainingJob job, const StartTraining& order, const BackgroundLinks& links)
        : job_(std::move(job)),
          links_(links),
          checkpoint_(checkpointIn(order.versionFolder)),
          heldOut_(order.labels, {links.loadModel, job_.starter, job_.source.load,
                                  [this](const std::string& id) { noteScoring(id); }, job_.warn}),
          publisher_(order, {std::bind_front(&HeldOutCases::score, &heldOut_),
                             [this](const std::filesystem::path& file) { trainer_->saveModel(file); }, links.tell,
                             !order.startFrom.empty() &&
                                 readModelWithoutWeights(order.startFrom, job_.parts).members.size() > 1}) {
        for (const TrainingCase& item : std::exchange(job_.cases, {})) take(item);
    }

    /// Until learning rests or is stopped, or else until the study has outgrown the plan, which returns true.
    [[nodiscard]] bool learnByOnePlan() {
        job_.expectedSeconds = std::clamp(secondsForCase * static_cast<double>(job_.cases.size()), 120.0, 3600.0);
        Trainer trainer = fromCheckpointIfAny(job_, checkpoint_);
        trainer_ = &trainer;
        const Model& model = trainer.model();
        links_.tell(TrainerPlan{describePlan(model) + ". " + model.plan.reason});
        const auto planned = std::pair(trainer.trainingCases(), trainer.taught());
        const auto outgrown = [&] {
            return !trainer.finished() && model.plan.architecture.prompts->planned &&
                   (2 * trainer.trainingCases() >= 3 * planned.first || trainer.taught() != planned.second);
        };
        // Once the engine has gone, the checkpoint may be another trainer's.
        const auto save = [&] {
            if (!trainer.finished()) trainer.saveCheckpoint(checkpoint_);
        };
        runEpochs(trainer, {.plateau = {BackgroundRules::patience, BackgroundRules::worthwhileGain},
                            .score = std::bind_front(&BackgroundTraining::publishIfDue, this),
                            .save = save,
                            .saveInterval = BackgroundRules::checkpointInterval,
                            .report = std::bind_front(&BackgroundTraining::report, this),
                            .newCases = std::bind_front(&BackgroundTraining::takeSubmitted, this),
                            .endsEarly = outgrown});
        if (outgrown()) save();
        trainer_ = nullptr;
        return outgrown();
    }

private:
    using Clock = Schedule::Clock;

    void take(const TrainingCase& item) {
        if (item.validation) return heldOut_.add(item);
        std::erase_if(job_.cases, [&](const TrainingCase& old) { return old.id == item.id; });
        job_.cases.push_back(item);
    }

    bool takeSubmitted() {
        const std::vector<TrainingCase> submitted = links_.takeSubmitted();
        for (const TrainingCase& item : submitted) {
            take(item);
            if (!item.validation) trainer_->add(item);
        }
        return !submitted.empty();
    }

    void noteScoring(const std::string& id) const {
        if (trainer_ != nullptr) return trainer_->noteScoring(id);
        if (job_.watchers.entered) job_.watchers.entered(Stage::Validate, {}, id);
    }

    std::optional<double> publishIfDue(const EpochReport& epoch) {
        const Clock::time_point now = Clock::now();
        if (trainer_->finished() || now < nextScoring_) return std::nullopt;
        version_ = publisher_.publish({.steps = trainer_->info().steps, .trainingCases = trainer_->trainingCases()},
                                      trainer_->taught());
        if (!heldOut_.empty()) {
            nextScoring_ = now + std::chrono::duration_cast<Clock::duration>((Clock::now() - now) /
                                                                             BackgroundRules::validationTimeShare);
            trainer_->takeScores(version_->scores);
            trainer_->saveModel(version_->file);  // Now with its Dice.
            version_->bytes = std::filesystem::file_size(version_->file);
        }
        return BackgroundRules::progressOf(*version_, epoch);
    }

    void report(EpochReport epoch) {
        if (version_ && !heldOut_.empty()) addScores(epoch, version_->scores);
        links_.tell(std::move(epoch));
        if (version_) links_.tell(*version_);
        version_.reset();
    }

    TrainingJob job_;  ///< With the training cases alone.
    const BackgroundLinks& links_;
    std::filesystem::path checkpoint_;
    Trainer* trainer_ = nullptr;
    HeldOutCases heldOut_;
    VersionPublisher publisher_;
    std::optional<ModelVersion> version_;  ///< That has yet to be reported.
    Clock::time_point nextScoring_;
};

}  // namespace

void learnInBackground(TrainingJob job, const StartTraining& order, const BackgroundLinks& links) {
    job.seed = order.firstVersion;
    job.startFrom = order.startFrom;
    job.memoryRetries = order.memoryRetries;
    job.yields = job.replans = true;
    // A new plan reads the cases again, and would repeat all that was said of them.
    job.warn = [&, said = std::make_shared<std::set<std::string>>()](const std::string& warning) {
        if (said->insert(warning).second) links.tell(TrainerWarning{warning});
    };
    BackgroundTraining training(std::move(job), order, links);
    while (training.learnByOnePlan()) {
    }
}

}  // namespace limn::learn
