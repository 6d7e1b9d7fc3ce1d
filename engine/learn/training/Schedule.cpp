#include "engine/learn/training/Schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace limn::learn {
namespace {

// Of the time until the deadline: what is kept for the last validation until one has been timed, and at most.
constexpr double guessedShare = 0.1, largestShare = 0.25;

Schedule::Clock::duration lasting(double seconds) {
    return std::chrono::duration_cast<Schedule::Clock::duration>(std::chrono::duration<double>(seconds));
}

}  // namespace

Schedule::Position Schedule::position() const {
    return {epochsDone_, progress_, stepsBefore_ + steps_, epochs_.value_or(0),
            deadline_ ? std::max(0.0, secondsAllowed()) / (1 - resumedAt_) : 0};
}

void Schedule::resume(const Position& from, Clock::time_point now) {
    if (!epochs_ && !deadline_) {
        if (from.epochs > 0) epochs_ = from.epochs;
        if (from.seconds > 0) deadline_ = now + lasting(from.seconds * (1 - from.progress));
        progress_ = from.progress;
    }
    epochsDone_ = from.epochsDone;
    stepsBefore_ = from.progress < 1 ? from.steps : 0;  // A new schedule warms up again.
    resumedAt_ = deadline_ && from.progress < 1 ? from.progress : 0;
    progress_ = epochs_ ? std::min(1.0, epochsDone_ / *epochs_) : std::max(progress_, resumedAt_);
}

void Schedule::postpone(Clock::duration pause) {
    started_ += pause;
    if (deadline_) *deadline_ += pause;
}

void Schedule::start(Clock::time_point now, bool validates) {
    started_ = now;
    if (!validates) validationSeconds_ = 0;
}

void Schedule::advance(double epochsDone, Clock::time_point now) {
    const double elapsed = secondsBetween(started_, now);
    stepSeconds_ = (elapsed - secondsValidating_) / static_cast<double>(++steps_);
    epochsDone_ = epochsDone;
    if (epochs_) progress_ = std::max(progress_, epochsDone / *epochs_);
    if (deadline_) {
        const double validating = validationSeconds_
                                      ? std::min(1.2 * *validationSeconds_, largestShare * secondsAllowed())
                                      : guessedShare * secondsAllowed();
        const double learning = std::max(1e-3, secondsAllowed() - stepSeconds_ - validating - secondsToClose());
        progress_ = std::max(progress_, resumedAt_ + (1 - resumedAt_) * elapsed / learning);
    }
    progress_ = std::min(progress_, 1.0);
}

void Schedule::validated(double seconds, double share) {
    secondsValidating_ += seconds;
    validationSeconds_ = seconds / std::max(share, 1e-6);
}

float Schedule::pace(RateSchedule shape, int ratesForSteps) const {
    const auto steps = static_cast<double>(stepsBefore_ + steps_);
    const double warmUp = std::min(1.0, (steps + 1) / 20);
    const bool endless = !epochs_ && !deadline_;
    double share = 1;
    if (shape == RateSchedule::Trapezoid) share = warmUp * (endless ? 0.6 : std::min(1.0, (1 - progress_) / 0.7));
    if (shape == RateSchedule::Cosine && !endless)
        share = (1 + std::cos(std::numbers::pi * (epochs_ ? std::floor(epochsDone_) / *epochs_ : progress_))) / 2;
    const double shortness = steps > 0 && !endless ? ratesForSteps * progress_ / steps : 0;
    return static_cast<float>(share * std::max(1.0, warmUp * std::min(shortness, 100.0)));
}

std::optional<Schedule::Clock::time_point> Schedule::validateUntil(Clock::time_point now, bool last) const {
    const double elapsed = secondsBetween(started_, now);
    if (!last && secondsValidating_ > validationShare_ * elapsed) return std::nullopt;
    if (!deadline_) return Clock::time_point::max();
    const Clock::time_point closing = *deadline_ - lasting(secondsToClose());
    if (last) return closing;

    // One that is cut short still tells how long the last will take. None may eat into that one's time.
    const double allowance = std::min(validationShare_ * secondsAllowed(), secondsBetween(now, closing) / 3);
    if (validationSeconds_.value_or(0) * 1.2 > allowance) return std::nullopt;
    return now + lasting(allowance);
}

double Schedule::secondsAllowed() const { return secondsBetween(started_, *deadline_); }

// For saving, and for the process to end.
double Schedule::secondsToClose() const { return 0.25 + std::min(0.005 * secondsAllowed(), 2.0) + 1.2 * saveSeconds_; }

}  // namespace limn::learn
