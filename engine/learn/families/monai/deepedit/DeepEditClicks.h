#pragma once

#include "engine/learn/runtime/network/PromptEncoding.h"

namespace limn::learn {

/// DeepEdit's simulated user, on the device. Each draw has a slot, which stays empty if there is nothing to click.
class DeepEditClicks final : public SimulatedUser {
public:
    DeepEditClicks(const Device& device, Size3 size, int classes);

    /// One click for each class, in a random slice of it.
    void start(const std::uint8_t* truth, Random& random) override;
    /// Adds clicks where the prediction misses or confuses classes, and then thins all out.
    void correct(const std::uint8_t* truth, const std::uint8_t* prediction, Random& random) override;

    [[nodiscard]] const DeviceArray<Click>& clicks() const override { return clicks_; }
    [[nodiscard]] int count() const override { return count_; }

private:
    void draw(const std::uint8_t* truth, const std::uint8_t* prediction, int target, int predicted, Random& random);

    Device device_;
    Size3 size_;
    int classes_, count_ = 0;
    DeviceArray<float> region_, depth_, rowSums_, voxels_;
    DeviceArray<Click> clicks_;
};

}  // namespace limn::learn
