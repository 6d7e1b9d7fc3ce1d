#pragma once

#include <functional>
#include <vector>

#include "engine/learn/runtime/model/Inputs.h"
#include "engine/learn/training/augmentation/Augmenter.h"
#include "engine/learn/training/prompts/ClickSimulator.h"
#include "engine/learn/training/prompts/PackedNumbers.h"
#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// A model that is shown no mask gets its patches bare.
[[nodiscard]] inline Curriculum curriculumFor(const Plan& plan, const Recipe& recipe) {
    return plan.architecture.prompts->showsMask ? recipe.curriculum : Curriculum{.automatic = 1};
}

/// One patch and the simulated user's work on it so far.
struct Interaction {
    static constexpr int maxClicks = 24;

    Size3 size;
    DeviceArray<float> image;
    DeviceArray<std::uint8_t> truth, mask;
    DeviceArray<Click> clicks;
    int clickCount = 0;
    std::int64_t serial = 0;  ///< Its framing's.
    ClassSet unannotated{};

    [[nodiscard]] SampleView view() const { return {size, image.data(), mask.data(), clicks.data(), clickCount}; }
};

/// Supplies training samples. A correction round uses the prediction that an earlier step made anyway, so it costs no
/// forward pass; patches wait their turn in a pool, so that steps in a row do not see the same one.
class InteractionSampler {
public:
    InteractionSampler(const Plan& plan, int imageChannels, Curriculum curriculum, int batch, const Device& device,
                       std::uint64_t seed);

    [[nodiscard]] std::vector<Interaction> nextBatch(PatchSource& source, StageClock& clock);
    /// Takes an interaction back after its step, which has left the prediction in its mask.
    void giveBack(Interaction interaction);

    /// Between steps. A waiting patch is saved as its serial number, its clicks and its mask's runs.
    void save(PackedNumbers& numbers) const;
    /// `again` gives the framing of a serial number. Without it, the waiting patches are dropped.
    void restore(PackedNumbers& numbers, const std::function<Framing(std::int64_t)>& again, StageClock& clock);

private:
    /// What is done to a batch's interactions together, once they are all cut.
    struct Clicking {
        std::vector<ClickSimulator::Sample> samples;
        std::vector<std::size_t> forgetting;  ///< The interactions that lose their masks afterwards.
    };

    Interaction carryOn(std::size_t place, Clicking& clicking);
    Interaction cut(const Framing& framing, StageClock& clock);
    Interaction start(const Framing& framing, Clicking& clicking, StageClock& clock);
    void damage(Interaction& interaction, const Framing& framing, bool gently);
    void addClicks(Interaction& interaction, int count, Clicking& clicking);
    void addHints(Interaction& interaction, const Framing& framing);

    Plan plan_;
    int imageChannels_;
    Curriculum curriculum_;
    std::size_t batch_;
    Device device_;
    std::uint64_t seed_, served_ = 0;
    Random random_{0};  ///< A new stream for each sample, so that a checkpoint need only count them.
    Augmenter augmenter_;
    ClickSimulator simulator_;
    DeviceArray<std::uint8_t> parts_;
    std::vector<Interaction> waiting_, spare_;
};

}  // namespace limn::learn
