#pragma once

#include <memory>
#include <optional>
#include "engine/learn/runtime/model/Inputs.h"
#include "engine/learn/runtime/network/Network.h"
#include "engine/learn/training/optimisation/Loss.h"
#include "engine/learn/training/optimisation/Optimiser.h"
#include "engine/learn/training/prompts/InteractionSampler.h"
#include "engine/learn/training/recipe/Recipe.h"
#include "engine/learn/training/step/GradientBuckets.h"

namespace limn::learn {

/// The training step. The host draws a few random numbers and launches work; it reads nothing back.
class Learner {
public:
    Learner(const Model& model, const Recipe& recipe, const Device& device, std::uint64_t seed,
            std::shared_ptr<ProcessGroup> group = std::make_shared<ProcessGroup>());

    /// `pace` scales the recipe's learning rates.
    void step(PatchSource& source, float pace, StageClock& clock);
    /// This step does wait for the device, since its samples and their loss are made on the host.
    void step(SampleStream& source, float pace, StageClock& clock);

    /// The sum of the steps' losses since the last call. Throws Error if the training has diverged.
    [[nodiscard]] double takeLoss();
    /// Ranks on unlike processors round differently, and would otherwise drift apart.
    void takeFirstRanksWeights();
    [[nodiscard]] const DeviceArray<float>& averageWeights() const { return average_; }
    [[nodiscard]] Optimiser& optimiser() { return optimiser_; }

    /// All that the next steps depend on, but for the weights.
    [[nodiscard]] Optimiser::State state() const;
    /// See InteractionSampler::restore. Throws Error if the state is not that of this network.
    void restore(Optimiser::State state, const std::function<Framing(std::int64_t)>& again, StageClock& clock);

private:
    [[nodiscard]] float* inputsOf(int sample) const;
    [[nodiscard]] SampleView withInStepClicks(Interaction& interaction, int sample, Random& random, StageClock& clock);
    void turnLogitsIntoGradient(const std::vector<Interaction>& batch);
    void descend(float pace, StageClock& clock);

    Plan plan_;
    Recipe recipe_;
    Device device_;
    std::uint64_t seed_;
    std::shared_ptr<ProcessGroup> group_;
    InteractionSampler sampler_;
    InputWriter inputWriter_;
    Network network_;
    Loss loss_;
    std::optional<RegionLoss> regionLoss_;
    std::unique_ptr<InStepClicks> inStepClicks_;
    Optimiser optimiser_;
    GradientBuckets buckets_;
    DeviceArray<float> inputs_, logits_, average_;
    std::vector<float> onHost_;  ///< A SampleStream's inputs, and then its logits.
    double lossOnHost_ = 0;
    std::int64_t steps_ = 0;
};

}  // namespace limn::learn
