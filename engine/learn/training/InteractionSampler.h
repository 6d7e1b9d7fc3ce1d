#pragma once

#include <functional>
#include <vector>

#include "engine/learn/runtime/network/Inputs.h"
#include "engine/learn/training/Augmenter.h"
#include "engine/learn/training/ClickSimulator.h"
#include "engine/learn/training/Tape.h"
#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// A model that does not take Limn's prompts gets its patches bare.
[[nodiscard]] inline Curriculum curriculumFor(const Plan& plan, const Recipe& recipe) {
    return plan.architecture.prompting == Prompting::Limn ? recipe.curriculum : Curriculum{.automatic = 1};
}

/// One patch and the simulated user's work on it so far.
struct Episode {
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

    [[nodiscard]] std::vector<Episode> nextBatch(PatchSource& source, StageClock& clock);
    /// Takes an episode back after its step, which has left the prediction in its mask.
    void giveBack(Episode episode);

    /// Between steps. A waiting patch is saved as its serial number, its clicks and its mask's runs.
    void save(Tape& tape) const;
    /// `again` gives the framing of a serial number. Without it, the waiting patches are dropped.
    void restore(Tape& tape, const std::function<Framing(std::int64_t)>& again, StageClock& clock);

private:
    /// What is done to a batch's episodes together, once they are all cut.
    struct Clicking {
        std::vector<ClickSimulator::Sample> samples;
        std::vector<std::size_t> forgetting;  ///< The episodes that lose their masks afterwards.
    };

    Episode carryOn(std::size_t place, Clicking& clicking);
    Episode cut(const Framing& framing, StageClock& clock);
    Episode start(const Framing& framing, Clicking& clicking, StageClock& clock);
    void damage(Episode& episode, const Framing& framing, bool gently);
    void addClicks(Episode& episode, int count, Clicking& clicking);
    void addHints(Episode& episode, const Framing& framing);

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
    std::vector<Episode> waiting_, spare_;
};

}  // namespace limn::learn
