#include "engine/core/learning/TrainerSupervisor.h"

#include <algorithm>
#include <utility>

#include "engine/core/Overloaded.h"

namespace limn {
namespace {

constexpr int mostRestartsInARow = 3, epochsToBeHealthy = 3;

}  // namespace

TrainerSupervisor::TrainerSupervisor(const TrainerLinks& links, LearningChanged& status,
                                     std::function<StartTraining()> makeOrder,
                                     std::function<void(const TrainerNews&)> heard)
    : links_(links), status_(status), makeOrder_(std::move(makeOrder)), heard_(std::move(heard)) {}

void TrainerSupervisor::turn(bool on) {
    if (on && trainer_) return;
    trainer_.reset();
    stalling_.clear();
    failuresInARow_ = memoryRetries_ = 0;
    if (on) {
        const bool wasOn = status_.isOn();
        start();
        if (!wasOn) status_.steps = status_.restarts = 0;
    } else {
        status_.state = LearningState::Off;
    }
    status_.failure = status_.incident = {};
}

void TrainerSupervisor::offer(const TrainingCase& submitted) {
    stalling_.erase(submitted.id);
    status_.incident.clear();
    if (trainer_) {
        trainer_->send(submitted);
    } else if (status_.state != LearningState::Off) {
        failuresInARow_ = 0;
        startOrFail();
    }
}

void TrainerSupervisor::restart() {
    if (trainer_ || status_.state == LearningState::WaitingForCases) startOrFail();
}

void TrainerSupervisor::whileStopped(const std::function<void()>& work) {
    const bool wasRunning = trainer_.has_value();
    trainer_.reset();
    work();
    if (wasRunning) startOrFail();
}

void TrainerSupervisor::setSuspended(bool suspended) {
    if (trainer_) trainer_->setSuspended(suspended);
}

void TrainerSupervisor::start() {
    StartTraining order = makeOrder_();
    order.memoryRetries = memoryRetries_;
    order.avoidsGpu = failuresInARow_ >= mostRestartsInARow;
    std::erase_if(order.cases, [&](const TrainingCase& item) { return stalling_.contains(item.id); });
    if (order.labels.empty() || std::ranges::all_of(order.cases, &TrainingCase::validation)) {
        status_.state = LearningState::WaitingForCases;
        return;
    }
    trainer_.emplace(links_, [this](const TrainerNews& news) { hear(news); }).send(order);
    healthyEpochs_ = 0;
    status_.state = LearningState::Running;
}

void TrainerSupervisor::startOrFail() {
    try {
        trainer_.reset();
        status_.failure.clear();
        start();
    } catch (const std::exception& error) {
        fail(error.what());
    }
}

void TrainerSupervisor::fail(const std::string& why) {
    trainer_.reset();
    status_.state = LearningState::Failed;
    status_.failure = why;
    status_.incident.clear();
}

void TrainerSupervisor::hear(const TrainerNews& news) {
    std::visit(Overloaded{[&](const EpochReport& report) {
                              status_.steps += report.steps;
                              if (++healthyEpochs_ >= epochsToBeHealthy) failuresInARow_ = 0;
                              links_.publish(EpochFinished{report});
                          },
                          [&](const Heartbeat& beat) { noteStall(beat); },
                          [&](const TrainerPlan& plan) { status_.plan = plan.description; },
                          [&](const TrainerWarning& warning) { links_.publish(Notice{warning.message}); },
                          [&](const TrainerDone& done) {
                              if (done.orders < trainer_->ordersSent()) return startOrFail();
                              trainer_.reset();
                              status_.state = LearningState::Resting;
                          },
                          [&](const TrainerFailure& failure) { recover(failure); }, [](const auto& /*forLearning*/) {}},
               news);
    heard_(news);
}

void TrainerSupervisor::noteStall(const Heartbeat& beat) {
    const std::string stall = "The trainer " + beat.describeStall() + ".";
    status_.incident = beat.stalledSeconds >= Heartbeat::secondsToReport ? stall : "";
    if (std::chrono::duration<double>(beat.stalledSeconds) < links_.settings.patience) return;
    if (!beat.caseId.empty()) stalling_.insert(beat.caseId);
    recover({stall + (beat.caseId.empty() ? "" : " That case is left out for now."), TrainerFailure::Cause::Fault});
}

void TrainerSupervisor::recover(const TrainerFailure& failure) {
    if (failure.cause == TrainerFailure::Cause::Input) return fail(failure.message);
    if (++failuresInARow_ > mostRestartsInARow)
        return fail(failure.message + " Restarting it did not help. Your labels are safe.");
    const bool smaller = failure.cause == TrainerFailure::Cause::Memory;
    if (smaller) ++memoryRetries_;
    ++status_.restarts;
    status_.incident = failure.message + " It was restarted from its checkpoint" + (smaller ? ", to use less." : ".");
    links_.publish(Notice{status_.incident + " Your labels are safe."});
    startOrFail();
}

}  // namespace limn
