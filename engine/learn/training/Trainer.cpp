#include "engine/learn/Trainer.h"

#include <format>
#include <map>
#include <string_view>

#include "engine/core/Error.h"
#include "engine/learn/runtime/device/OutOfMemory.h"
#include "engine/learn/runtime/model/ModelFile.h"
#include "engine/learn/training/Agreement.h"
#include "engine/learn/training/Bookmark.h"
#include "engine/learn/training/Samples.h"
#include "engine/learn/training/Setup.h"
#include "engine/learn/training/Summary.h"
#include "engine/learn/training/Validation.h"
#include "engine/learn/training/cache/CaseCache.h"
#include "engine/learn/training/patches/CasePatches.h"
#include "engine/learn/training/step/Learner.h"

namespace limn::learn {
namespace {

using Clock = Schedule::Clock;

Recipe onDevice(Recipe recipe, const Device& device) {
    if (device.isCuda()) recipe.batch = recipe.gpuBatch.value_or(recipe.batch);
    return recipe;
}

ClassSet unannotatedIn(const CachedCase& cached, const TrainingCase& labelled, const LabelScheme& labels) {
    ClassSet unannotated;
    for (int target = 1; target <= std::ssize(labels); ++target)
        if (std::ranges::count(cached.landmarks(), target, &Landmarks::part) == 0 &&
            std::ranges::count(labelled.absentIfEmpty, labels[target - 1].value) == 0)
            unannotated.add(target);
    return unannotated;
}

}  // namespace

class Trainer::Run {
public:
    explicit Run(TrainingJob job)
        : job_(std::move(job)),
          recipe_(onDevice(job_.recipe, job_.device)),
          team_(*job_.team),
          schedule_(job_.epochs, job_.deadline, recipe_.validationInterval > 0 ? 1 : job_.validationTimeShare),
          clock_(job_.device, job_.watchers),
          reader_(job_),
          model_(firstModel(job_, reader_, clock_)),
          bookmark_(job_.resumeFrom.empty() ? Bookmark{job_.seed} : Bookmark::read(model_, job_.resumeFrom)),
          plannedPatch_(model_.plan.patch),
          stepBytes_(fitStep(job_, model_, recipe_)),
          validation_(model_, job_.device, job_.windows, job_.validationClicks),
          cases_(model_, job_.device,
                 {.seed = ownSeed(),
                  .augmentation = augmentationFor(model_.plan, recipe_.augmentation),
                  .read = [this](const CopyBox& box) { readBox(box); }}),
          generated_(generatedPatches(Random(ownSeed(), model_.info.steps).bits())),
          learner_(model_, recipe_, job_.device, ownSeed(), job_.team) {
        waitForOthers();
        requireSameJob(team_, job_, model_);
        if (!job_.resumeFrom.empty()) schedule_.resume(bookmark_.position, Clock::now());
        if (!starter() && !finished()) addFirstCases();
        waitForOthers();
        elsewhere_ = pool(team_, cases_, validation_.size(), model_.info.trainedOn);
        keepInStep();
        if (!job_.resumeFrom.empty()) restore();
        if (!job_.startFrom.empty() && job_.resumeFrom.empty() && !stopped_) scoreTheStart();
        schedule_.start(Clock::now(), validates());
    }

    void add(const TrainingCase& labelled) {
        openCache();
        std::optional<CachedCase> cached = cache_->admit(labelled, clock_);
        if (!cached) return;
        const ClassSet unannotated = unannotatedIn(*cached, labelled, job_.labels);
        if (labelled.validation) return validation_.add(labelled.id, *cached, unannotated);
        cases_.add(labelled.id, std::move(*cached), unannotated);
        if (std::string mark = job_.markOf ? job_.markOf(labelled) : ""; !mark.empty())
            model_.info.trainedOn.insert(std::move(mark));
    }

    EpochReport runEpoch(const std::function<void(const EpochReport&)>& afterwards) {
        EpochReport report{.epoch = bookmark_.epochs + 1};
        waitForOthers();
        const std::int64_t atOnce = recipe_.batch * team_.size();
        const auto wanted = std::max<std::int64_t>(recipe_.epochSteps, (trainingCases() + atOnce - 1) / atOnce);
        // A rank that is short of memory has a smaller batch, and would count otherwise.
        const auto steps = static_cast<std::int64_t>(team_.sum({team_.leads() ? static_cast<double>(wanted) : 0})[0]);
        do {
            step();
            ++report.steps;
            const double share = static_cast<double>(++bookmark_.stepsIntoEpoch) / static_cast<double>(steps);
            schedule_.advance(bookmark_.epochs + std::min(share, 1.0), Clock::now());
            checkIn();
            keepInStep();
        } while (bookmark_.stepsIntoEpoch < steps && !finished());
        if (bookmark_.stepsIntoEpoch >= steps || !stopped_) {
            ++bookmark_.epochs;
            bookmark_.stepsIntoEpoch = 0;
        }
        report.samples = report.steps * atOnce;
        learner_.takeFirstRanksWeights();
        report.loss = learner_.takeLoss() / static_cast<double>(report.steps);
        report.cache = cacheUse();
        report.cache.hitRate = cases_.takeHitRate();

        if (const auto until = validateUntil(); until && validate(*until)) addScores(report, scores_);
        setRecord_ = recipe_.keepsBest && report.dice > bookmark_.bestDice;
        if (setRecord_) bookmark_.bestDice = *report.dice;
        clock_.enter(Stage::Save);
        const Clock::time_point saving = Clock::now();
        afterwards(report);
        schedule_.saved(secondsBetween(saving, Clock::now()));
        clock_.report(report);
        return report;
    }

    [[nodiscard]] Scorecard score(const std::filesystem::path& file, const Scorecard& known) {
        if (sharedWith(scores_, known).size() == validation_.size()) return sharedWith(known, scores_);
        const DeviceArray<float> weights(job_.device, weightsLike(model_, readModel(file, job_.parts)));
        Scorecard scores = validation_.score(weights.data(), clock_, Clock::time_point::max(), known).cases;
        clock_.enter(Stage::Save);
        return scores;
    }

    [[nodiscard]] bool finished() const { return stopped_ || schedule_.progress() >= 1; }
    [[nodiscard]] bool validates() const { return heldOutCases() > 0; }
    [[nodiscard]] CacheUse cacheUse() const { return cache_ ? cache_->use() : CacheUse{}; }

    [[nodiscard]] std::vector<TrainingSample> samples(int count) {
        if (!starter() && cases_.size() == 0) return {};
        const std::unique_ptr<PatchSource> generated = generatedPatches(job_.seed);
        const std::int64_t serial = cases_.serial();
        std::vector<TrainingSample> drawn =
            drawSamples(generated ? *generated : cases_, model_, curriculumFor(model_.plan, recipe_), job_, count);
        cases_.seek(serial);
        return drawn;
    }

    void saveModel(const std::filesystem::path& file) {
        std::vector<float> weights = learner_.averageWeights().download();
        model_.info.id = idOf(weights);
        writeModel(file, modelWith(std::move(weights)), starter());
    }

    void saveCheckpoint(const std::filesystem::path& file) {
        Model checkpoint = modelWith(learner_.optimiser().weights().download());
        checkpoint.trainingState = learner_.state();
        checkpoint.trainingOptions = job_.options;
        bookmark_.position = schedule_.position();
        bookmark_.nextPatch = cases_.serial();
        bookmark_.patchDigest = cases_.digest();
        bookmark_.write(checkpoint);
        writeModel(file, checkpoint);
    }

private:
    friend Trainer;

    [[nodiscard]] bool starter() const { return recipe_.generator != nullptr; }
    [[nodiscard]] std::unique_ptr<PatchSource> generatedPatches(std::uint64_t seed) const {
        return starter() ? recipe_.generator->patches(job_.device, model_.plan.patch, seed) : nullptr;
    }
    [[nodiscard]] std::uint64_t ownSeed() const { return bookmark_.seed + (std::uint64_t{1} << 40) * team_.rank(); }
    [[nodiscard]] std::int64_t trainingCases() const { return std::ssize(cases_) + elsewhere_.training; }
    [[nodiscard]] std::size_t heldOutCases() const { return validation_.size() + elsewhere_.validation; }

    [[nodiscard]] Model modelWith(std::vector<float> weights) const {
        Model model{model_.info, model_.plan, std::move(weights)};
        model.plan.patch = plannedPatch_;
        return model;
    }

    void openCache() {
        if (!cache_) cache_.emplace(job_, model_, reader_, planCache(job_, stepBytes_));
    }

    void readBox(const CopyBox& box) const {
        if (job_.watchers.readingBox) job_.watchers.readingBox();
        readMappedBox(box);
    }

    void step() {
        learner_.step(generated_ ? *generated_ : cases_, schedule_.pace(recipe_.slope, recipe_.ratesForSteps), clock_);
        ++model_.info.steps;
        if (!job_.yields) return;
        if (lastStep_) lastStep_->wait();
        lastStep_.emplace(job_.device);
    }

    void checkIn() {
        clock_.enter(Stage::Wait);
        if (const Clock::time_point before = Clock::now(); job_.pause && job_.pause()) {
            schedule_.postpone(Clock::now() - before);
            clock_.excuse();
        }
        stopped_ = stopped_ || !job_.proceed(schedule_.progress());
    }

    void waitForOthers() {
        if (team_.size() > 1) clock_.enter(Stage::Sync);
    }

    void keepInStep() {
        waitForOthers();
        const std::vector<double> sums = team_.sum({team_.leads() ? schedule_.progress() : 0, stopped_ ? 1.0 : 0.0});
        schedule_.follow(sums[0]);
        stopped_ = sums[1] > 0;
    }

    [[nodiscard]] std::optional<Clock::time_point> validateUntil() {
        const bool due = finished() || bookmark_.epochs % std::max(recipe_.validationInterval, 1) == 0;
        if (stopped_ || !due || !validates()) return std::nullopt;
        return asFirstRankSays(team_, schedule_.validateUntil(Clock::now(), finished()));
    }

    // Patches that were waiting for their next click come back only if they would be the same ones.
    void restore() {
        std::function<Framing(std::int64_t)> again;
        if (team_.leads() && cases_.size() > 0 && cases_.digest() == bookmark_.patchDigest)
            again = [this](std::int64_t serial) { return cases_.seek(serial), cases_.next(clock_); };
        else if (team_.leads() && cases_.size() > 0 && !job_.yields)
            job_.warn(
                "The training cases are not those of the checkpoint. If that is not meant, give the same dataset and "
                "--ranks as before, and no other --validation or --empty-labels.");
        try {
            learner_.restore(std::exchange(model_.trainingState, {}), again, clock_);
        } catch (const Error& fault) {
            throw Error(job_.resumeFrom, std::string("cannot be resumed: ") + fault.what() + ".");
        }
        cases_.seek(bookmark_.nextPatch);
    }

    /// When that share of the time until the deadline will have passed.
    [[nodiscard]] Clock::time_point after(double share) const {
        if (!schedule_.deadline()) return Clock::time_point::max();
        return Clock::now() +
               std::chrono::duration_cast<Clock::duration>((*schedule_.deadline() - Clock::now()) * share);
    }

    // With a deadline, a third of the time is kept for learning, however many cases there are to read.
    void addFirstCases() {
        // Cases spill once a GPU is full, and by then the step's own room must not be gone. The cache allows for that
        // room itself, so it measures the free memory first.
        openCache();
        DeviceArray<std::byte> reserve;
        if (job_.device.isCuda()) std::ignore = fitsInMemory([&] { reserve = {job_.device, stepBytes_}; });
        const Clock::time_point enough = after(2.0 / 3);
        const std::vector<TrainingCase> own = partOf(job_.cases, team_.rank(), team_.size());
        for (std::size_t index = 0; index < own.size(); ++index) {
            checkIn();
            if (cases_.size() > 0 && stopped_) break;
            if (cases_.size() > 0 && Clock::now() > enough) {
                job_.warn(std::format("There was time to read only {} of the {} cases.", index, own.size()));
                break;
            }
            add(own[index]);
        }
        // A rank whose own cases are all faulty borrows another's.
        for (const TrainingCase& item : job_.cases)
            if (cases_.size() == 0 && !item.validation && std::ranges::count(own, item.id, &TrainingCase::id) == 0)
                add(item);
        if (cases_.size() == 0) throw Error("There is no labelled case to learn from.");
    }

    Validation::Score scoreUntil(Clock::time_point until) {
        const Validation::Score own = validation_.score(learner_.averageWeights().data(), clock_, until);
        waitForOthers();
        return pooled(team_, own);
    }

    void scoreTheStart() {
        const Scorecard scores = scoreUntil(after(0.1)).cases;
        if (const auto mean = meanOf(scores); mean && scores.size() == heldOutCases()) startingDice_ = mean->alone;
    }

    bool validate(Clock::time_point until) {
        const Clock::time_point began = Clock::now();
        Validation::Score score = scoreUntil(until);
        schedule_.validated(secondsBetween(began, Clock::now()), score.share);
        if (score.cases.size() < heldOutCases()) {
            if (!finished()) return false;
            if (team_.leads())
                job_.warn(std::format("There was time to score only {} of the {} validation cases.", score.cases.size(),
                                      heldOutCases()));
        }
        scores_ = std::move(score.cases);
        model_.info.dice.clear();
        for (const auto& [value, mean] : meansByLabel(scores_)) model_.info.dice[nameOfScore(value)] = mean.alone;
        return true;
    }

    [[nodiscard]] const std::string& nameOfScore(LabelValue value) const {
        for (const ClassRegion& region : model_.plan.regions)
            if (job_.labels[region.paints - 1].value == value) return region.name;
        return findLabel(job_.labels, value)->name;
    }

    TrainingJob job_;
    Recipe recipe_;
    ProcessGroup& team_;
    Schedule schedule_;
    StageClock clock_;
    CaseReader reader_;
    Model model_;
    Bookmark bookmark_;
    Size3 plannedPatch_;  ///< Where memory is short, the steps and the validation take a smaller one.
    std::uint64_t stepBytes_;
    Validation validation_;
    std::optional<CaseCache> cache_;
    CasePatches cases_;
    std::unique_ptr<PatchSource> generated_;  ///< In place of the cases' patches, if the recipe says so.
    Learner learner_;

    std::optional<Moment> lastStep_;
    Scorecard scores_;
    std::optional<double> startingDice_;
    CaseCounts elsewhere_;
    bool stopped_ = false, setRecord_ = false;
};

Trainer::Trainer(TrainingJob job) {
    if (job.deterministic) useRepeatableAlgorithms();
    if (job.device.isCuda()) useFastestAlgorithms(!job.yields);
    run_ = std::make_unique<Run>(std::move(job));
}
Trainer::~Trainer() = default;

void Trainer::add(const TrainingCase& labelled) { run_->add(labelled); }
EpochReport Trainer::runEpoch(const std::function<void(const EpochReport&)>& afterwards) {
    return run_->runEpoch(afterwards);
}
bool Trainer::finished() const { return run_->finished(); }
bool Trainer::stopped() const { return run_->stopped_; }
bool Trainer::validates() const { return run_->validates(); }
bool Trainer::setRecord() const { return run_->setRecord_; }
bool Trainer::worthKeeping() const { return run_->setRecord_ || run_->bookmark_.bestDice < 0; }
const Scorecard& Trainer::scores() const { return run_->scores_; }
Scorecard Trainer::score(const std::filesystem::path& model, const Scorecard& known) {
    return run_->score(model, known);
}
std::optional<double> Trainer::startingDice() const { return run_->startingDice_; }
int Trainer::trainingCases() const { return static_cast<int>(run_->trainingCases()); }
std::size_t Trainer::partlyLabelledCases() const { return run_->cases_.partlyLabelled(); }
const ModelInfo& Trainer::info() const { return run_->model_.info; }
CacheUse Trainer::cacheUse() const { return run_->cacheUse(); }
std::vector<TrainingSample> Trainer::samples(int count) { return run_->samples(count); }
int Trainer::epochsDone() const { return run_->bookmark_.epochs; }
void Trainer::saveModel(const std::filesystem::path& file) { run_->saveModel(file); }
void Trainer::saveCheckpoint(const std::filesystem::path& file) { run_->saveCheckpoint(file); }

std::string Trainer::summary() const {
    return describeTraining(run_->model_, run_->job_.device, run_->trainingCases(), run_->heldOutCases(), cacheUse());
}

std::set<LabelValue> Trainer::taught() const {
    std::set<LabelValue> values;
    for (int target = 1; target <= std::ssize(info().labels); ++target)
        if (run_->cases_.taught().has(target)) values.insert(info().labels[target - 1].value);
    return values;
}

}  // namespace limn::learn
