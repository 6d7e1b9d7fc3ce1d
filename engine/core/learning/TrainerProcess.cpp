#include "engine/core/learning/TrainerProcess.h"

#include <format>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/platform/Sleep.h"

namespace limn {

using Cause = TrainerFailure::Cause;

TrainerProcess::TrainerProcess(const TrainerLinks& links, std::function<void(const TrainerNews&)> hear)
    : defer_(links.defer),
      hear_(std::make_shared<decltype(hear)>(std::move(hear))),
      process_(
          links.settings.command, [this](const std::string& line) { receive(line); },
          [this](ChildProcess::Ending ending) {
              pass(TrainerFailure{"The trainer " + ending.description() + ".",
                                  ending.killed() ? Cause::Memory : Cause::Fault});
          }),
      watchdog_([this, patience = links.settings.patience](const std::stop_token& stop) { watch(stop, patience); }) {}

void TrainerProcess::send(const TrainerOrder& order) {
    process_.send(encodeOrder(order));
    ++ordersSent_;
}

void TrainerProcess::setSuspended(bool suspended) {
    const std::scoped_lock lock(mutex_);
    suspended_ = suspended;
    if (suspended)
        process_.suspend();
    else
        process_.resume();
}

void TrainerProcess::pass(TrainerNews news) const {
    defer_([listener = std::weak_ptr(hear_), queued = std::move(news)] {
        if (const auto hear = listener.lock()) (*hear)(queued);
    });
}

void TrainerProcess::receive(const std::string& line) {
    TrainerNews news;
    try {
        news = decodeNews(line);
    } catch (const Error& error) {
        news = TrainerWarning{error.what()};
    }
    const std::scoped_lock lock(mutex_);
    silence_ = {};
    // A healthy heartbeat is news only after a stall.
    if (const auto* beat = std::get_if<Heartbeat>(&news)) {
        const bool before = std::exchange(stalled_, beat->stalledSeconds >= Heartbeat::secondsToReport);
        if (!before && !stalled_) return;
    }
    pass(std::move(news));
}

// Looks are counted, and no clock is read, so a machine that has slept does not blame the trainer.
void TrainerProcess::watch(const std::stop_token& stop, std::chrono::milliseconds patience) {
    constexpr std::chrono::milliseconds interval(250);
    constexpr int looksAtASuspension = 4;
    for (int foundSuspended = 0; sleepFor(interval, stop);) {
        const std::scoped_lock lock(mutex_);
        if (suspended_) continue;
        foundSuspended = process_.isSuspended() ? foundSuspended + 1 : 0;
        if (foundSuspended == looksAtASuspension)
            return pass(TrainerFailure{"The trainer was suspended by another program.", Cause::Fault});
        silence_ += interval;
        if (silence_ > patience)
            return pass(TrainerFailure{
                std::format("The trainer has not answered for {} s.", (silence_.count() + 500) / 1000), Cause::Fault});
    }
}

}  // namespace limn
