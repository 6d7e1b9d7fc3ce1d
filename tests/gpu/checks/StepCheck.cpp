#include "tests/gpu/checks/StepCheck.h"

#include <format>
#include <iostream>

#include "engine/core/Error.h"
#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/training/patches/CasePatches.h"
#include "engine/learn/training/step/Learner.h"

namespace limn::learn {
namespace {

struct Outcome {
    std::vector<float> loss, gradient, change;
    double seconds = 0;  ///< Of a later step.
};

CachedCase ball(const Device& device, int side) {
    const Size3 size{side, side, side};
    std::vector<std::int16_t> image(size.voxels());
    std::vector<std::uint8_t> parts(size.voxels());
    for (int at = 0; at < size.voxels(); ++at) {
        const float radius = (vec(at % side, at / side % side, at / side / side) - size.centre()).length() / side;
        parts[at] = radius < 0.2F ? 1 : (radius < 0.3F ? 2 : 0);
        image[at] = static_cast<std::int16_t>(intensitySteps * (parts[at] + 0.3F * randomNormal(1, at)));
    }
    return {device, size, image, parts};
}

Outcome stepOn(const Device& device, int side) {
    Model model{{.labels = {{"core", 1}, {"rim", 2}}},
                {foldedArchitecture(1, 3, {{32, 1, 1}, {64, 1, 1}, {96, 1, 0}}), {side, side, side}},
                {}};
    model.weights = model.plan.architecture.randomWeights(1);
    // A new network's output layer is zero, and would hide the rest from the loss.
    Random random(1);
    for (float& weight : model.weights) weight += random.within(0.02F);

    const Recipe recipe{.batch = 4,
                        .rates = {0.01F, 0.002F, 0.03F},
                        .curriculum = {.damaged = 0.5F, .continued = 0.5F},
                        .clickEmphasis = 8};
    Learner learner(model, recipe, device, 1);
    CasePatches patches(model);
    patches.add("ball", ball(device, side + 5));
    StageClock clock(device);
    Outcome outcome;
    // In float16 the first steps overflow while the loss scale settles, so it starts low.
    Optimiser::State state = learner.optimiser().state();
    state.at("counters")[1] = 256;
    learner.optimiser().restore(state);

    learner.step(patches, 1, clock);
    outcome.loss = {static_cast<float>(learner.takeLoss())};
    outcome.gradient = learner.optimiser().state().at("momentum");
    outcome.change = learner.optimiser().weights().download();
    for (std::size_t at = 0; at < model.weights.size(); ++at) outcome.change[at] -= model.weights[at];

    constexpr int repeats = 3;
    const Moment start(device);
    for (int step = 0; step < repeats; ++step) learner.step(patches, 1, clock);
    outcome.seconds = Moment(device).secondsSince(start) / repeats;
    return outcome;
}

}  // namespace

void requireNear(const char* what, const std::vector<float>& found, const std::vector<float>& expected,
                 double allowed) {
    double error = 0, size = 0;
    for (std::size_t at = 0; at < found.size(); ++at) {
        error += std::pow(found[at] - expected[at], 2);
        size += std::pow(expected[at], 2);
    }
    const double relative = std::sqrt(error / size);
    std::cout << std::format("  the {} differs by {:.2g} of its size ({} allowed)\n", what, relative, allowed);
    if (!(relative <= allowed)) throw Error(std::format("the {} differs", what));
}

void checkTrainingStep(const Device& device, const Device& reference, int patchSide) {
    const Outcome expected = stepOn(reference, patchSide), found = stepOn(device, patchSide);
    std::cout << std::format("A training step on four patches of {}^3: {:.1f} ms, against {:.1f} ms\n", patchSide,
                             1e3 * found.seconds, 1e3 * expected.seconds);
    requireNear("loss", found.loss, expected.loss, 0.02);
    requireNear("gradient", found.gradient, expected.gradient, 0.1);
    // Muon enlarges the gradient's faintest directions, and their rounding errors with them.
    requireNear("change of the weights", found.change, expected.change, 0.3);
}

}  // namespace limn::learn
