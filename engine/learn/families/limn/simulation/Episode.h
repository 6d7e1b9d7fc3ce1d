#pragma once

#include <memory>
#include <optional>
#include <span>

#include "engine/learn/families/limn/simulation/Task.h"
#include "engine/learn/families/limn/starter/Search.h"
#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// A simulated user's work on one structure, a window at a time. The prompts, the windows and the mask all follow from
/// the network's own answers, which the training steps make anyway.
class Episode {
public:
    Episode(std::shared_ptr<const Scene> scene, const Recipe& recipe, const Plan& plan, std::uint64_t seed);
    Episode(const Episode&) = delete;
    Episode& operator=(const Episode&) = delete;

    [[nodiscard]] bool isOver() const { return !search_; }
    /// Every Input of the next window.
    void writeInputs(std::span<float> inputs);
    /// Goes on from the network's answer to those inputs, and turns it into its gradient. Returns the loss.
    [[nodiscard]] double learnFrom(std::span<float> logits, std::span<const float> inputs, float scale);
    /// The next window, for people to look at.
    [[nodiscard]] TrainingSample example();

private:
    void prompt();
    [[nodiscard]] SamplingGrid varied(const SamplingGrid& window);
    [[nodiscard]] std::array<PartSet, 3> meanings() const;

    const Recipe& recipe_;
    Size3 patch_;
    bool pointsOnly_;
    Random random_;
    Task task_;
    Query query_;
    std::optional<Search> search_;
    SamplingGrid window_;
    int prompts_ = 0;
    bool cropped_ = false;  ///< The window shows just a part of the answer, so the episode ends with it.
};

}  // namespace limn::learn
