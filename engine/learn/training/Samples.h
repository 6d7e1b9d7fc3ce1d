#pragma once

#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/TrainingJob.h"
#include "engine/learn/training/prompts/InteractionSampler.h"
#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// An augmented patch and its prompts. Axes are upright, and classes count the job's labels from 1.
struct TrainingSample {
    struct Click {
        VoxelIndex at;
        int target = 0;
    };
    Grid grid{};
    std::vector<float> image{};  ///< The first channel, normalised.
    std::vector<std::uint8_t> truth{}, mask{};
    std::vector<Click> clicks{};
};

/// New patches as a step would get them, but with a click or a mask on nearly all, brought back to the host.
[[nodiscard]] std::vector<TrainingSample> drawSamples(PatchSource& source, const Model& model, Curriculum curriculum,
                                                      const TrainingJob& job, int count);

}  // namespace limn::learn
