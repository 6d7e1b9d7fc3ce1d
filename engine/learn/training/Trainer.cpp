#include "engine/learn/training/Trainer.h"

#include <cmath>
#include <format>

#include "engine/core/Error.h"
#include "engine/learn/runtime/device/Memory.h"
#include "engine/learn/runtime/model/ModelFile.h"
#include "engine/learn/training/MemoryPlan.h"
#include "engine/learn/training/Setup.h"

namespace limn::learn {
namespace {

TrainingJob begun(TrainingJob job) {
    if (job.watchers.entered && job.group->size() > 1) job.watchers.entered(Stage::Sync, {}, {});
    requireSameJob(*job.group, job);
    if (job.deterministic) useRepeatableAlgorithms();
    if (job.device.isCuda()) useFastestAlgorithms(!job.yields);
    return job;
}

ClassSet unannotatedIn(const CachedScales& cached, const TrainingCase& labelled, const LabelScheme& labels) {
    ClassSet drawn, unannotated;
    for (const auto& [target, spans] : cached.truth.classes) drawn.add(target);
    for (const Landmarks& part : cached.whole.landmarks()) drawn.add(part.part);
    for (const auto& [scale, closer] : cached.closer)
        for (const Landmarks& part : closer.landmarks()) drawn.add(part.part);
    for (int target = 1; target <= std::ssize(labels); ++target)
        if (!drawn.has(target) && std::ranges::count(labelled.absentIfEmpty, labels[target - 1].value) == 0)
            unannotated.add(target);
    return unannotated;
}

const std::string& nameOfScore(const Plan& plan, const LabelScheme& labels, LabelValue value) {
    for (const ClassRegion& region : plan.regions)
        if (labels[region.paints - 1].value == value) return region.name;
    return findLabel(labels, value)->name;
}

std::string describeTiers(const CacheUse& use, const Device& device) {
    const auto part = [](const CacheUse::Share& share, std::string_view where) {
        const double megabytes = static_cast<double>(share.bytes) / 1e6;
        return std::format("{} {}{}", share.cases, where,
                           share.cases > 0 ? std::format(" ({:.0f} MB)", std::ceil(megabytes)) : "");
    };
    const bool pins = device.isCuda() || use.pinned.cases > 0;
    return part(use.device, device.isCuda() ? "on the GPU" : "in memory") +
           (pins ? ", " + part(use.pinned, "in pinned memory") : "") + " and " + part(use.disk, "on disk");
}

TrainingSample sampleOf(const Interaction& interaction, const Plan& plan) {
    TrainingSample sample;
    sample.grid.size = {interaction.size.x, interaction.size.y, interaction.size.z};
    sample.grid.spacingMm = plan.spacingMm;
    sample.image = interaction.image.download();
    sample.image.resize(interaction.size.voxels());
    sample.truth = interaction.truth.download();
    std::ranges::replace(sample.truth, outsideScan, 0);
    sample.mask = interaction.mask.download();
    std::vector<Click> clicks = interaction.clicks.download();
    clicks.resize(interaction.clickCount);
    for (const Click& click : clicks)
        if (click.target != Click::none) sample.clicks.push_back({{click.x, click.y, click.z}, click.target});
    return sample;
}

}  // namespace

Trainer::Trainer(TrainingJob job)
    : job_(begun(std::move(job))),
      recipe_(job_.recipe.on(job_.device)),
      group_(*job_.group),
      schedule_(job_.epochs, job_.deadline, recipe_.validationInterval > 0 ? 1 : job_.validationTimeShare),
      clock_(job_.device, job_.watchers),
      reader_(job_.reader()),
      model_(firstModel(job_, reader_, clock_)),
      point_(job_.resumeFrom.empty() ? ResumePoint{job_.seed} : ResumePoint::read(model_, job_.resumeFrom)),
      plannedPatch_(model_.plan.patch),
      stepBytes_(fitStep(job_, model_, recipe_)),
      validation_(model_, job_.device, job_.windows),
      cases_(model_, job_.device,
             {.seed = ownSeed(),
              .augmentation = augmentationFor(model_.plan, recipe_.augmentation),
              .read =
                  [this](const CopyBox& box) {
                      if (job_.watchers.readingBox) job_.watchers.readingBox();
                      readMappedBox(box);
                  }}),
      generated_(generate()),
      learner_(model_, recipe_, job_.device, ownSeed(), job_.group) {
    const bool resumes = !job_.resumeFrom.empty();
    waitForOthers();
    requireSameModel(group_, model_);
    if (resumes) schedule_.resume(point_.position, Clock::now());
    if (!generated_ && !finished()) addFirstCases();
    waitForOthers();
    elsewhere_ = pool(group_, cases_, validation_.size(), model_.info.trainedOn);
    keepInStep();
    if (resumes) {
        restore();
    } else if (!job_.startFrom.empty() && !stopped_) {
        const Scorecard scores = scoreUntil(after(0.1)).cases;
        if (const auto mean = meanOf(scores); mean && scores.size() == heldOutCases()) startingDice_ = mean->alone;
    }
    schedule_.start(Clock::now(), validates());
}

std::unique_ptr<SampleStream> Trainer::generate() {
    if (recipe_.generator == nullptr) return nullptr;
    clock_.enter(Stage::Wait, Work::readingCases);
    return recipe_.generator->samples(model_.plan, recipe_, job_.anatomies ? job_.anatomies() : std::vector<Anatomy>(),
                                      job_.device.threads, Random(ownSeed(), model_.info.steps).bits());
}

// With a deadline, a third of the time is kept for learning, however many cases there are to read.
void Trainer::addFirstCases() {
    // Cases spill once a GPU is full, and by then the step's own room must not be gone. The cache allows for that room
    // itself, so it measures the free memory first.
    cache_.emplace(reader_, model_, job_.device, planCache(job_, stepBytes_));
    DeviceArray<std::byte> reserve;
    if (job_.device.isCuda()) std::ignore = fitsInMemory([&] { reserve = {job_.device, stepBytes_}; });
    const Clock::time_point enough = after(2.0 / 3);
    const std::vector<TrainingCase> own = partOf(job_.cases, group_.rank(), group_.size());
    for (std::size_t index = 0; index < own.size(); ++index) {
        heedCaller();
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

void Trainer::add(const TrainingCase& labelled) {
    if (labelled.validation && model_.learnsAnyLabel()) return;  // It makes no proposal to score.
    std::optional<CachedScales> cached = cache_ ? cache_->admit(labelled, clock_) : std::nullopt;
    if (!cached) return;
    const ClassSet unannotated = unannotatedIn(*cached, labelled, job_.labels);
    if (labelled.validation) return validation_.add(labelled.id, std::move(*cached), unannotated);
    cases_.add(labelled.id, std::move(cached->whole), unannotated, std::move(cached->closer));
    if (std::string mark = job_.source.markOf ? job_.source.markOf(labelled) : ""; !mark.empty())
        model_.info.trainedOn.insert(std::move(mark));
}

// Patches that were waiting for their next click come back only if they would be the same ones.
void Trainer::restore() {
    std::function<Framing(std::int64_t)> again;
    if (group_.leads() && cases_.size() > 0 && cases_.digest() == point_.patchDigest)
        again = [this](std::int64_t serial) { return cases_.seek(serial), cases_.next(clock_); };
    else if (group_.leads() && cases_.size() > 0 && !job_.yields)
        job_.warn(
            "The training cases are not those of the checkpoint. If that is not meant, give the same dataset and "
            "--ranks as before, and no other --validation or --empty-labels.");
    try {
        learner_.restore(std::exchange(model_.trainingState, {}), again, clock_);
    } catch (const Error& fault) {
        throw Error(job_.resumeFrom, std::string("cannot be resumed: ") + fault.what() + ".");
    }
    cases_.seek(point_.nextPatch);
}

EpochReport Trainer::runEpoch(const std::function<void(const EpochReport&)>& afterwards) {
    EpochReport report{.epoch = point_.epochs + 1};
    waitForOthers();
    const std::int64_t atOnce = recipe_.batch * group_.size();
    const auto wanted = std::max<std::int64_t>(recipe_.epochSteps, (trainingCases() + atOnce - 1) / atOnce);
    // A rank that is short of memory has a smaller batch, and would count otherwise.
    const auto steps = static_cast<std::int64_t>(group_.sum({group_.leads() ? static_cast<double>(wanted) : 0})[0]);
    do {
        step();
        ++report.steps;
        const double share = static_cast<double>(++point_.stepsIntoEpoch) / static_cast<double>(steps);
        schedule_.advance(point_.epochs + std::min(share, 1.0), Clock::now());
        heedCaller();
        keepInStep();
    } while (point_.stepsIntoEpoch < steps && !finished());
    if (point_.stepsIntoEpoch >= steps || !stopped_) {
        ++point_.epochs;
        point_.stepsIntoEpoch = 0;
    }
    report.samples = report.steps * atOnce;
    learner_.takeFirstRanksWeights();
    report.loss = learner_.takeLoss() / static_cast<double>(report.steps);
    report.cache = cacheUse();
    report.cache.hitRate = cases_.takeHitRate();

    if (validate()) addScores(report, scores_);
    bestSoFar_ = recipe_.keepsBest && report.dice > point_.bestDice;
    if (bestSoFar_) point_.bestDice = *report.dice;
    clock_.enter(Stage::Save);
    const Clock::time_point saving = Clock::now();
    if (afterwards) afterwards(report);
    schedule_.saved(secondsBetween(saving, Clock::now()));
    clock_.report(report);
    return report;
}

void Trainer::step() {
    const float pace = schedule_.pace(recipe_.schedule, recipe_.ratesForSteps);
    generated_ ? learner_.step(*generated_, pace, clock_) : learner_.step(cases_, pace, clock_);
    ++model_.info.steps;
    if (!job_.yields) return;
    if (lastStep_) lastStep_->wait();
    lastStep_.emplace(job_.device);
}

void Trainer::heedCaller() {
    clock_.enter(Stage::Wait);
    if (const Clock::time_point before = Clock::now(); job_.pause && job_.pause()) {
        schedule_.postpone(Clock::now() - before);
        clock_.discountPause();
    }
    stopped_ = stopped_ || !job_.proceed(schedule_.progress());
}

void Trainer::waitForOthers() {
    if (group_.size() > 1) clock_.enter(Stage::Sync);
}

void Trainer::keepInStep() {
    waitForOthers();
    const std::vector<double> sums = group_.sum({group_.leads() ? schedule_.progress() : 0, stopped_ ? 1.0 : 0.0});
    schedule_.follow(sums[0]);
    stopped_ = sums[1] > 0;
}

Trainer::Clock::time_point Trainer::after(double share) const {
    if (!schedule_.deadline()) return Clock::time_point::max();
    return Clock::now() + std::chrono::duration_cast<Clock::duration>((*schedule_.deadline() - Clock::now()) * share);
}

Validation::Score Trainer::scoreUntil(Clock::time_point until) {
    const Validation::Score own = validation_.score(learner_.averageWeights().data(), clock_, until);
    waitForOthers();
    return pooled(group_, own);
}

bool Trainer::validate() {
    const bool due = finished() || point_.epochs % std::max(recipe_.validationInterval, 1) == 0;
    if (stopped_ || !due || !validates()) return false;
    const auto until = asFirstRankSays(group_, schedule_.validateUntil(Clock::now(), finished()));
    if (!until) return false;

    const Clock::time_point began = Clock::now();
    Validation::Score score = scoreUntil(*until);
    schedule_.validated(secondsBetween(began, Clock::now()), score.share);
    if (score.cases.size() < heldOutCases()) {
        if (!finished()) return false;
        if (group_.leads())
            job_.warn(std::format("There was time to score only {} of the {} validation cases.", score.cases.size(),
                                  heldOutCases()));
    }
    takeScores(std::move(score.cases));
    return true;
}

void Trainer::takeScores(Scorecard scores) {
    scores_ = std::move(scores);
    model_.info.dice.clear();
    for (const auto& [value, mean] : meansByLabel(scores_))
        model_.info.dice[nameOfScore(model_.plan, job_.labels, value)] = mean.alone;
    clock_.enter(Stage::Save);
}

void Trainer::noteScoring(const std::string& caseId) { clock_.enter(Stage::Validate, {}, caseId); }

std::vector<TrainingSample> Trainer::samples(int count) {
    if (generated_) return generated_->examples(count);
    if (cases_.size() == 0) return {};
    const std::int64_t serial = cases_.serial();
    Curriculum curriculum = curriculumFor(model_.plan, recipe_);
    curriculum.automatic /= 4;
    InteractionSampler sampler(model_.plan, model_.info.imageChannels, curriculum, 1, job_.device, job_.seed);
    StageClock clock(job_.device);
    std::vector<TrainingSample> drawn;
    while (std::ssize(drawn) < count) drawn.push_back(sampleOf(sampler.nextBatch(cases_, clock).front(), model_.plan));
    cases_.seek(serial);
    return drawn;
}

Model Trainer::modelWith(std::vector<float> weights) const {
    Model model{model_.info, model_.plan, std::move(weights)};
    model.plan.patch = plannedPatch_;
    if (cases_.size() > 0) model.plan.mirroring = cases_.mirroring();
    return model;
}

void Trainer::saveModel(const Path& file) {
    std::vector<float> weights = learner_.averageWeights().download();
    model_.info.id = idOf(weights);
    writeModel(file, modelWith(std::move(weights)), generated_ != nullptr);
}

void Trainer::keepModel(const Path& file) {
    if (worthKeeping() || !std::filesystem::exists(file)) saveModel(file);
}

ModelInfo Trainer::keptIn(const Path& file) const { return worthKeeping() ? info() : readModel(file, job_.parts).info; }

void Trainer::saveCheckpoint(const Path& file) {
    Model checkpoint = modelWith(learner_.optimiser().weights().download());
    checkpoint.trainingState = learner_.state();
    checkpoint.trainingOptions = job_.options;
    point_.position = schedule_.position();
    point_.nextPatch = cases_.serial();
    point_.patchDigest = cases_.digest();
    point_.write(checkpoint);
    writeModel(file, checkpoint);
}

std::set<LabelValue> Trainer::taught() const {
    std::set<LabelValue> values;
    for (int target = 1; target <= std::ssize(info().labels); ++target)
        if (cases_.taught().has(target)) values.insert(info().labels[target - 1].value);
    return values;
}

std::string Trainer::summary() const {
    if (generated_) return describePlan(model_) + ", from simulated scans";
    return std::format("{}; {} cases to learn from and {} to validate on; {}", describePlan(model_), trainingCases(),
                       heldOutCases(), describeTiers(cacheUse(), job_.device));
}

}  // namespace limn::learn
