#include <iostream>

#include "engine/core/Error.h"
#include "tests/gpu/stages/Stages.h"
#include "tests/gpu/stand-in/Ballast.h"

namespace limn::learn {

// The sum over one rank changes nothing, so a training must come out the same with the group as without it.
void rankStage(const Device& device, const Json& settings) {
    const auto lossWith = [&](std::shared_ptr<ProcessGroup> group) {
        TrainingJob job = jobFor(device, settings);
        job.cases.resize(2);
        job.recipe.epochSteps = 4;
        job.deterministic = true;
        job.group = std::move(group);
        return lossOfOneEpoch(std::move(job));
    };
    const auto lost = [](const std::string& why) {
        std::cerr << why << '\n';
        std::quick_exit(1);
    };
    const std::shared_ptr<ProcessGroup> group = joinProcessGroup({}, device, {.lost = lost});
    const double inGroup = lossWith(group);
    group->leave();
    const double alone = lossWith(std::make_shared<ProcessGroup>());
    print({{"backend", isRealGpu(device) ? "NCCL" : "Gloo"}, {"loss_in_group", inGroup}, {"loss_alone", alone}});
    if (inGroup != alone) throw Error("The loss differs in the process group.");
}

}  // namespace limn::learn
