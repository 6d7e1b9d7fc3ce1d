#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/core/geometry/Grid.h"
#include "engine/learn/runtime/device/StageClock.h"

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

/// Endless batches that are made on the host, each from the network's answers to earlier ones.
class SampleStream {
public:
    virtual ~SampleStream() = default;

    virtual void writeBatch(std::span<float> inputs, StageClock& clock) = 0;
    /// For that batch. The gradient is that of its mean loss, which is returned, times `scale`.
    [[nodiscard]] virtual double turnLogitsIntoGradient(std::span<float> logits, float scale, StageClock& clock) = 0;
    /// Samples like those of the batches, which stay as they would have been.
    [[nodiscard]] virtual std::vector<TrainingSample> examples(int count) const = 0;
};

}  // namespace limn::learn
