#include "app/training/Background.h"

#include <algorithm>
#include <format>

#include "app/training/Job.h"
#include "engine/core/Error.h"
#include "engine/core/learning/Plateau.h"
#include "engine/core/learning/Promotion.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/dataset/Split.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/learn/Families.h"

namespace limn::app {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr int validationClicks = 3, patience = 12;
constexpr double worthwhileGain = 0.002;
constexpr auto checkpointInterval = std::chrono::seconds(10);

bool isAbout(const Error& fault, const fs::path& file) {
    return std::string_view(fault.what()).starts_with(file.string());
}

// From the checkpoint where there is one. If the labels have changed since, it is a model to fine-tune.
std::unique_ptr<learn::Trainer> makeTrainer(const learn::TrainingJob& job, const fs::path& checkpoint) {
    if (std::error_code none; fs::exists(checkpoint, none)) try {
            learn::TrainingJob carryingOn = job;
            const bool same = sameForTraining(learn::readModelInfo(checkpoint).labels, job.labels);
            (same ? carryingOn.resumeFrom : carryingOn.startFrom) = checkpoint;
            return std::make_unique<learn::Trainer>(std::move(carryingOn));
        } catch (const Error& fault) {
            if (!isAbout(fault, checkpoint)) throw;
            job.warn(std::string(fault.what()) + " Learning goes on from the live version.");
        }
    return std::make_unique<learn::Trainer>(job);
}

/// Saves each candidate as a version, with the judgement on it.
class Publisher {
public:
    Publisher(const StartTraining& order, const TrainerLink& link)
        : order_(order), link_(link), nextId_(order.firstVersion), promoted_(order.promoted) {
        if (!promoted_.empty()) live_ = promoted_.back().scores;
    }

    [[nodiscard]] ModelVersion publish(learn::Trainer& trainer, const EpochReport& report) {
        ModelVersion version{.id = nextId_,
                             .file = order_.versionFolder / std::format("v{}.safetensors", nextId_),
                             .steps = trainer.info().steps,
                             .dice = report.dice,
                             .trainingCases = trainer.trainingCases(),
                             .scores = trainer.scores()};
        ++nextId_;
        rescoreLive(trainer);
        judge(version, {promoted_, live_, order_.labels, trainer.taught()});
        trainer.saveModel(version.file);
        version.bytes = fs::file_size(version.file);
        if (version.promoted) {
            promoted_.push_back(version);
            live_ = version.scores;
            for (const int id : surplusVersions(promoted_, std::nullopt, std::numeric_limits<std::uint64_t>::max()))
                std::erase_if(promoted_, [id](const ModelVersion& old) { return old.id == id; });
        }
        return version;
    }

private:
    void rescoreLive(learn::Trainer& trainer) {
        while (!promoted_.empty()) try {
                live_ = trainer.score(promoted_.back().file, live_);
                return;
            } catch (const Error& fault) {
                if (!isAbout(fault, promoted_.back().file)) throw;
                link_.tell(TrainerWarning{std::string(fault.what()) +
                                          " New versions are measured against the one before it."});
                promoted_.pop_back();
                live_.clear();
            }
    }

    const StartTraining& order_;
    const TrainerLink& link_;
    int nextId_;
    std::vector<ModelVersion> promoted_;
    Scorecard live_;
};

}  // namespace

void learnInBackground(const StartTraining& order, ResourceShare& tenancy, const TrainerLink& link) {
    learn::TrainingJob job = makeJob(tenancy.device(), link.pulse);
    job.seed = order.firstVersion;
    setLabels(job, order.labels, io::channelNamesOf(order.cases.empty() ? fs::path() : order.cases.front().image));
    job.cases = io::withoutHeldOutCopies(order.cases);
    job.startFrom = order.startFrom;
    if (!order.startFrom.empty()) job.recipe = learn::recipeToContinue(learn::readModel(order.startFrom));
    job.validationTimeShare = 0.15;
    job.validationClicks = validationClicks;
    job.thrift = order.thrift;
    job.yields = true;
    job.warn = [&](const std::string& warning) { link.tell(TrainerWarning{warning}); };
    job.proceed = [&](double /*share*/) { return tenancy.adjust(), !link.closed(); };
    const fs::path checkpoint = checkpointIn(order.versionFolder);
    const std::unique_ptr<learn::Trainer> trainer = makeTrainer(job, checkpoint);

    Publisher publisher(order, link);
    Plateau plateau(patience, worthwhileGain);
    Clock::time_point saved;
    while (!trainer->finished() && !plateau.reached()) {
        std::optional<ModelVersion> version;
        EpochReport report = trainer->runEpoch([&](const EpochReport& soFar) {
            if (trainer->finished()) return;
            // Where there are cases to score on, only a version that was scored is offered.
            if (soFar.validated || !trainer->validates()) {
                version = publisher.publish(*trainer, soFar);
                const std::optional<DicePair> mean = meanOf(version->scores);
                plateau.add(mean ? (mean->alone + mean->clicked) / 2 : -soFar.loss);
            }
            if (Clock::now() < saved + checkpointInterval && !plateau.reached()) return;
            trainer->saveCheckpoint(checkpoint);
            saved = Clock::now();
        });
        tenancy.explain(report);
        link.tell(report);
        if (version) link.tell(*version);
        for (const TrainingCase& submitted : link.takeSubmitted()) {
            trainer->add(submitted);
            plateau.reset();
        }
    }
}

void rankCases(const RankCases& order, ResourceShare& tenancy, const TrainerLink& link) {
    const auto doubtOf = learn::loadDoubt(order.model, tenancy.device());
    for (const TrainingCase& item : order.cases) {
        if (link.closed()) return;
        tenancy.adjust();
        link.pulse.note(Stage::Validate, item.id);
        try {
            link.tell(CaseRanked{
                item.id, doubtOf(io::readChannels(item.image, item.moreChannels, io::channelNamesOf(item.image)))});
        } catch (const Error&) {
            link.tell(CaseRanked{item.id, 0});  // It goes last, and whoever opens it hears why.
        }
    }
}

}  // namespace limn::app
