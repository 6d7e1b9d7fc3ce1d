#include "engine/core/learning/Learning.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/Overloaded.h"
#include "engine/core/learning/Promotion.h"

namespace limn {
namespace {

constexpr int mostRestartsInARow = 3, epochsToBeHealthy = 3;

std::shared_ptr<const std::vector<ModelVersion>> shared(std::vector<ModelVersion> versions) {
    return std::make_shared<const std::vector<ModelVersion>>(std::move(versions));
}

}  // namespace

Learning::Learning(Study& study, const Services& services, Publish publish, Defer defer, std::function<void()> changed)
    : study_(study),
      services_(services),
      publish_(std::move(publish)),
      defer_(std::move(defer)),
      changed_(std::move(changed)),
      status_{.versions = shared(study.versions())},
      nextVersion_(status_.versions->empty() ? 1 : status_.versions->back().id + 1) {}

void Learning::turn(bool on) {
    if (on && trainer_) return;
    trainer_.reset();
    stalling_.clear();
    failuresInARow_ = thrift_ = 0;
    if (on) {
        const bool wasOn = status_.isOn();
        start();
        if (!wasOn) status_.steps = status_.restarts = 0;
    } else {
        status_.state = LearningState::Off;
    }
    status_.failure = status_.incident = {};
}

void Learning::offer(const TrainingCase& submitted) {
    stalling_.erase(submitted.id);
    status_.incident.clear();
    if (trainer_) {
        trainer_->send(submitted);
    } else if (status_.state != LearningState::Off) {
        failuresInARow_ = 0;
        startOrFail();
    }
}

void Learning::restart() {
    if (trainer_ || status_.state == LearningState::WaitingForCases) startOrFail();
}

void Learning::useVersion(int id) {
    std::vector<ModelVersion> versions = *status_.versions;
    const auto chosen = std::ranges::find(versions, id, &ModelVersion::id);
    if (chosen == versions.end()) throw Error(std::format("The study keeps no version {} of its model.", id));
    services_.loadModel(chosen->file);
    if (!std::exchange(chosen->promoted, true)) chosen->reason = "It was chosen by hand.";
    chosen->fallenLabel = 0;
    // The user has overruled the scores that spoke against it, or they would refuse every version that follows it.
    const LabelScheme labels = study_.labels();
    for (ModelVersion& earlier : std::ranges::subrange(versions.begin(), chosen))
        if (badFall(chosen->scores, earlier.scores, earlier.id, labels)) earlier.scores.clear();
    for (ModelVersion& later : std::ranges::subrange(chosen + 1, versions.end()))
        if (std::exchange(later.promoted, false)) {
            later.provisional = false;
            later.reason = std::format("It was rolled back to version {}.", id);
        }
    study_.putVersions(versions);
    status_.versions = shared(std::move(versions));

    const bool wasRunning = trainer_.has_value();
    trainer_.reset();
    std::error_code none;
    std::filesystem::remove(checkpointIn(study_.versionFolder()), none);
    if (wasRunning) startOrFail();
}

void Learning::adopt(const std::filesystem::path& file) {
    const bool wasRunning = trainer_.has_value();
    trainer_.reset();  // It would give its next version the same number.
    const ModelVersion version{.id = nextVersion_,
                               .file = study_.versionFolder() / std::format("v{}.safetensors", nextVersion_),
                               .promoted = true,
                               .reason = "It was imported.",
                               .bytes = std::filesystem::file_size(file)};
    std::filesystem::rename(file, version.file);
    keep(version);
    useVersion(version.id);
    if (wasRunning) startOrFail();
}

void Learning::setAside(int id) {
    std::vector<ModelVersion> versions = *status_.versions;
    ModelVersion& version = *std::ranges::find(versions, id, &ModelVersion::id);
    version.promoted = version.provisional = false;
    version.reason = "Its file could not be read.";
    status_.versions = shared(std::move(versions));
    restart();
}

void Learning::setSuspended(bool suspended) {
    if (trainer_) trainer_->setSuspended(suspended);
}

void Learning::start() {
    const ModelVersion* live = newestPromoted();
    StartTraining order{.labels = study_.labels(),
                        .cases = study_.submitted(),
                        .versionFolder = study_.versionFolder(),
                        .firstVersion = nextVersion_,
                        .startFrom = live != nullptr ? live->file : services_.chosenModel,
                        .promoted = *status_.versions,
                        .thrift = thrift_,
                        .avoidsGpu = failuresInARow_ >= mostRestartsInARow};
    std::erase_if(order.cases, [&](const TrainingCase& item) { return stalling_.contains(item.id); });
    std::erase_if(order.promoted, [](const ModelVersion& version) { return !version.promoted; });
    if (order.labels.empty() || std::ranges::all_of(order.cases, &TrainingCase::validation)) {
        status_.state = LearningState::WaitingForCases;
        return;
    }
    trainer_.emplace(services_, defer_, [this](const TrainerNews& news) { hear(news); }).send(order);
    healthyEpochs_ = 0;
    status_.state = LearningState::Running;
}

void Learning::startOrFail() {
    try {
        trainer_.reset();
        status_.failure.clear();
        start();
    } catch (const std::exception& error) {
        fail(error.what());
    }
}

void Learning::fail(const std::string& why) {
    trainer_.reset();
    status_.state = LearningState::Failed;
    status_.failure = why;
    status_.incident.clear();
}

void Learning::hear(const TrainerNews& news) {
    std::visit(Overloaded{[&](const EpochReport& report) {
                              status_.steps += report.steps;
                              if (++healthyEpochs_ >= epochsToBeHealthy) failuresInARow_ = 0;
                              publish_(EpochFinished{report});
                          },
                          [&](const ModelVersion& version) { keep(version); }, [](const CaseRanked&) {},
                          [&](const Heartbeat& beat) { noteStall(beat); },
                          [&](const TrainerWarning& warning) { publish_(Notice{warning.message}); },
                          [&](const TrainerDone& done) {
                              if (done.orders < trainer_->ordersSent()) return startOrFail();
                              trainer_.reset();
                              status_.state = LearningState::Resting;
                          },
                          [&](const TrainerFailure& failure) { recover(failure); }},
               news);
    changed_();
}

void Learning::noteStall(const Heartbeat& beat) {
    const std::string stall = "The trainer " + beat.describeStall() + ".";
    status_.incident = beat.stalledSeconds >= Heartbeat::secondsToReport ? stall : "";
    if (std::chrono::duration<double>(beat.stalledSeconds) < services_.trainerPatience) return;
    if (!beat.caseId.empty()) stalling_.insert(beat.caseId);
    recover({stall + (beat.caseId.empty() ? "" : " That case is left out for now."), TrainerFailure::Cause::Fault});
}

void Learning::recover(const TrainerFailure& failure) {
    if (failure.cause == TrainerFailure::Cause::Input) return fail(failure.message);
    if (++failuresInARow_ > mostRestartsInARow)
        return fail(failure.message + " Restarting it did not help. Your labels are safe.");
    const bool smaller = failure.cause == TrainerFailure::Cause::Memory;
    if (smaller) ++thrift_;
    ++status_.restarts;
    status_.incident = failure.message + " It was restarted from its checkpoint" + (smaller ? ", to use less." : ".");
    publish_(Notice{status_.incident + " Your labels are safe."});
    startOrFail();
}

void Learning::keep(const ModelVersion& version) {
    nextVersion_ = version.id + 1;
    std::vector<ModelVersion> versions = *status_.versions;
    try {
        study_.putVersions({version});
        versions.push_back(version);
        for (const int id : surplusVersions(versions, status_.liveVersion, services_.versionBudgetBytes)) {
            if (id == version.id) continue;  // The newest keeps the numbers rising.
            study_.removeVersion(id);
            std::erase_if(versions, [id](const ModelVersion& kept) { return kept.id == id; });
        }
    } catch (const Error& error) {
        fail(error.what());
    }
    status_.versions = shared(std::move(versions));
}

}  // namespace limn
