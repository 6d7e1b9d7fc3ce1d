#pragma once

#include <set>

#include "engine/learn/training/Agreement.h"
#include "engine/learn/training/ResumePoint.h"
#include "engine/learn/training/TrainingJob.h"
#include "engine/learn/training/Validation.h"
#include "engine/learn/training/cache/CaseCache.h"
#include "engine/learn/training/patches/CasePatches.h"
#include "engine/learn/training/step/Learner.h"

namespace limn::learn {

/// A model that is being trained, with its cases. TrainingLoop.h takes it from one epoch to the next.
class Trainer {
public:
    using Path = std::filesystem::path;

    /// Plans the model and caches the cases. Throws Error if there is nothing to learn from.
    /// A checkpoint that has had all its epochs is finished from the start, and its cases are not read.
    explicit Trainer(TrainingJob job);
    Trainer(const Trainer&) = delete;
    Trainer& operator=(const Trainer&) = delete;

    /// Joins the running training, or replaces the case of the same id. Only where there is one rank.
    void add(const TrainingCase& labelled);
    /// `afterwards` is given the report so far. It may save, and that time counts as the epoch's.
    EpochReport runEpoch(const std::function<void(const EpochReport&)>& afterwards = {});
    /// For a caller that scores the saved model itself: before each case, and then with the result.
    void noteScoring(const std::string& caseId);
    void takeScores(Scorecard scores);
    /// New patches as a step would get them, but with a click or a mask on nearly all, brought back to the host.
    /// The training is the same with or without them.
    [[nodiscard]] std::vector<TrainingSample> samples(int count);

    void saveModel(const Path& file);
    void saveCheckpoint(const Path& file);
    /// Saves the model, unless the recipe keeps the best and the file holds a better one.
    void keepModel(const Path& file);
    /// What that file now holds.
    [[nodiscard]] ModelInfo keptIn(const Path& file) const;

    [[nodiscard]] bool finished() const { return stopped_ || schedule_.progress() >= 1; }
    /// Whether the job's `proceed` has ended it, on any rank.
    [[nodiscard]] bool stopped() const { return stopped_; }
    /// With those of a resumed checkpoint.
    [[nodiscard]] int epochsDone() const { return point_.epochs; }
    [[nodiscard]] bool validates() const { return heldOutCases() > 0; }
    /// Whether the last epoch was the best so far, for a recipe that keeps that one.
    [[nodiscard]] bool isBestSoFar() const { return bestSoFar_; }
    /// Of the last validation that was finished.
    [[nodiscard]] const Scorecard& scores() const { return scores_; }
    /// Of a model that is being fine-tuned, before the first step.
    [[nodiscard]] std::optional<double> startingDice() const { return startingDice_; }

    [[nodiscard]] const ModelInfo& info() const { return model_.info; }
    [[nodiscard]] const Model& model() const { return model_; }
    [[nodiscard]] int trainingCases() const { return static_cast<int>(std::ssize(cases_) + elsewhere_.training); }
    /// How many of them lack a label that others have, without its being absent.
    [[nodiscard]] std::size_t partlyLabelledCases() const { return cases_.partlyLabelled(); }
    /// The labels that some training case holds.
    [[nodiscard]] std::set<LabelValue> taught() const;
    [[nodiscard]] CacheUse cacheUse() const { return cache_ ? cache_->use() : CacheUse{}; }
    /// A sentence on the network, patch, spacing and cases.
    [[nodiscard]] std::string summary() const;

private:
    using Clock = Schedule::Clock;

    [[nodiscard]] std::uint64_t ownSeed() const { return point_.seed + (std::uint64_t{1} << 40) * group_.rank(); }
    [[nodiscard]] std::size_t heldOutCases() const { return validation_.size() + elsewhere_.validation; }
    [[nodiscard]] bool worthKeeping() const { return bestSoFar_ || point_.bestDice < 0; }
    [[nodiscard]] Model modelWith(std::vector<float> weights) const;
    /// When that share of the time until the deadline will have passed.
    [[nodiscard]] Clock::time_point after(double share) const;
    /// Null, unless the recipe generates its own data.
    [[nodiscard]] std::unique_ptr<SampleStream> generate();

    void addFirstCases();
    void restore();
    void step();
    void heedCaller();
    void waitForOthers();
    void keepInStep();
    Validation::Score scoreUntil(Clock::time_point until);
    /// If it is due. False if it is not, or was cut short.
    bool validate();

    TrainingJob job_;
    Recipe recipe_;
    ProcessGroup& group_;
    Schedule schedule_;
    StageClock clock_;
    CaseReader reader_;
    Model model_;
    ResumePoint point_;
    Size3 plannedPatch_;  ///< Where memory is short, the steps and the validation take a smaller one.
    std::uint64_t stepBytes_;
    Validation validation_;
    std::optional<CaseCache> cache_;
    CasePatches cases_;
    std::unique_ptr<SampleStream> generated_;  ///< In place of the cases.
    Learner learner_;

    std::optional<Moment> lastStep_;
    Scorecard scores_;
    std::optional<double> startingDice_;
    CaseCounts elsewhere_;
    bool stopped_ = false, bestSoFar_ = false;
};

}  // namespace limn::learn
