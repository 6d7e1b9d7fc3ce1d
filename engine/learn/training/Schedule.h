#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// How far a training has got towards its last epoch or its deadline, and what there is time for. It reads no clock.
class Schedule {
public:
    using Clock = std::chrono::steady_clock;

    /// With neither an end nor a deadline, it goes on for ever.
    Schedule(std::optional<int> epochs, std::optional<Clock::time_point> deadline, double validationShare)
        : epochs_(epochs), deadline_(deadline), validationShare_(validationShare) {}

    /// Where a training stood, and what it was to run for.
    struct Position {
        double epochsDone = 0, progress = 0;
        std::int64_t steps = 0;
        int epochs = 0;      ///< Or 0.
        double seconds = 0;  ///< For the whole schedule, or 0.
    };
    [[nodiscard]] Position position() const;
    /// A deadline covers what was left of the schedule, or a whole new one if nothing was. With no end of its own, this
    /// schedule takes that position's.
    void resume(const Position& from, Clock::time_point now);
    /// The training was paused for this long.
    void postpone(Clock::duration pause);
    void start(Clock::time_point now, bool validates);
    /// After each step.
    void advance(double epochsDone, Clock::time_point now);
    /// `share` is how much of the validation was done in that time.
    void validated(double seconds, double share);
    void saved(double seconds) { saveSeconds_ = seconds; }

    [[nodiscard]] const std::optional<Clock::time_point>& deadline() const { return deadline_; }
    /// From 0 to 1.
    [[nodiscard]] double progress() const { return progress_; }
    /// Scales the learning rates. A trapezoid is a short warm-up, a level stretch, and a straight line down to nothing.
    /// See Recipe::ratesForSteps.
    [[nodiscard]] float pace(RateSchedule shape = RateSchedule::Trapezoid, int ratesForSteps = 0) const;
    /// Ranks keep in step by taking the first one's progress, since each has a clock of its own.
    void follow(double progress) { progress_ = progress; }
    /// When a validation that starts now must stop, done or not. Nothing if none should start.
    [[nodiscard]] std::optional<Clock::time_point> validateUntil(Clock::time_point now, bool last) const;

private:
    [[nodiscard]] double secondsAllowed() const;
    [[nodiscard]] double secondsToClose() const;

    std::optional<int> epochs_;
    std::optional<Clock::time_point> deadline_;
    double validationShare_;
    Clock::time_point started_;
    std::int64_t steps_ = 0, stepsBefore_ = 0;
    double epochsDone_ = 0, progress_ = 0, resumedAt_ = 0, stepSeconds_ = 0, saveSeconds_ = 0, secondsValidating_ = 0;
    std::optional<double> validationSeconds_;  ///< Of a whole one.
};

[[nodiscard]] inline double secondsBetween(Schedule::Clock::time_point from, Schedule::Clock::time_point to) {
    return std::chrono::duration<double>(to - from).count();
}

}  // namespace limn::learn
