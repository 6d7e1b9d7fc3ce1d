#include "engine/learn/training/Affordable.h"

#include <algorithm>
#include <format>

#include "engine/learn/runtime/device/Memory.h"
#include "engine/learn/training/MemoryPlan.h"
#include "engine/learn/training/Schedule.h"

namespace limn::learn {
namespace {

// With fewer, a smaller model that takes more of them ends better.
constexpr double enoughSteps = 6000;
// For a training that is given epochs and no time.
constexpr double longestStepSeconds = 0.25;

struct Choice {
    std::size_t rung = 0;
    std::string reason{};
};

std::optional<double> secondsFor(const TrainingJob& job) {
    return job.deadline ? secondsBetween(Schedule::Clock::now(), *job.deadline) : job.expectedSeconds;
}

Choice measured(const TrainingJob& job, const std::function<Model(const Budget&)>& planned) {
    const std::optional<double> seconds = secondsFor(job);
    const double allowed = seconds ? *seconds / enoughSteps : (job.deterministic ? 1e9 : longestStepSeconds);
    Choice choice;
    for (std::size_t rung = 0; rung < budgets().size(); ++rung) {
        if (job.pause) job.pause();
        const Model model = planned(budgets()[rung]);
        const Recipe recipe = job.recipe.on(job.device);
        StepCost cost;
        const bool fits = fitsInMemory([&] { cost = measureStep(model, recipe, job.device, 2); }) &&
                          2 * cost.bytes <= freeBytes(job.device);
        if (rung > 0 && !fits) choice.reason += " A larger model would leave too little memory.";
        if (!fits || (rung > 0 && cost.seconds > allowed)) break;
        choice = {rung,
                  job.deterministic && !seconds ? "" : std::format("A step takes {:.0f} ms here", 1000 * cost.seconds)};
        if (!choice.reason.empty())
            choice.reason +=
                seconds ? std::format(", so about {:.0f} fit in {:.0f} s.", *seconds / cost.seconds, *seconds) : ".";
        // On a CPU each budget costs at least half as much again.
        if (cost.seconds * (job.device.isCuda() ? 1 : 1.5) > allowed) break;
    }
    return choice;
}

}  // namespace

Affordable affordableFor(const TrainingJob& job, const std::function<Model(const Budget&)>& planned) {
    if (job.budget) return {*job.budget};
    if (!job.recipe.network->sizedToDevice()) return {job.device.isCuda() ? budgets().back() : budgets().front()};
    Choice choice;
    if (!job.device.isCuda() && !secondsFor(job)) {
        // The same epochs must give the same weights on a CPU, so no clock has a say.
        const double steps = 1.0 * job.epochs.value_or(0) * job.recipe.epochSteps;
        choice = {steps >= 2 * enoughSteps ? 1U : 0U,
                  std::format("The model is sized for {:.0f} steps on a CPU.", steps)};
    } else if (job.group->leads()) {
        choice = measured(job, planned);
    }
    const double rung = job.group->sum({job.group->leads() ? static_cast<double>(choice.rung) : 0})[0];
    return {budgets()[static_cast<std::size_t>(rung)], choice.reason};
}

}  // namespace limn::learn
