#pragma once

#include <vector>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Clicks.h"
#include "engine/learn/runtime/kernels/Distance.h"

namespace limn::learn {

/// An exact distance transform in device memory, of volumes that lie one after another; see kernels/Distance.h.
/// The result is left in `result`.
void transformDistance(const Device& device, float* start, float* result, Size3 size, Vec3 spacing, Metric metric,
                       int volumes = 1);

/// Clicks where masks are wrong, as a user would, without the host ever seeing a mask or a click.
class ClickSimulator {
public:
    static constexpr float careful = 12;  ///< The greatest sharpness.

    /// Of a wrong voxel, with a weight of depth^(2 sharpness), away from the sample's earlier draws.
    struct Draw {
        float sharpness;
        std::uint32_t seed;
        Click* click;
    };
    struct Sample {
        const std::uint8_t *truth, *mask;
        std::vector<Draw> draws;
    };

    /// For batches of up to `capacity` samples.
    ClickSimulator(const Device& device, Size3 size, Vec3 spacing, int capacity = 1);

    /// Finds how deep each wrong voxel lies in its error.
    void measure(const std::vector<Sample>& batch);
    /// Makes the draws of the batch that was last measured.
    void draw(const std::vector<Sample>& batch);

private:
    Device device_;
    Size3 size_;
    Vec3 spacing_;
    DeviceArray<float> errors_, depth_, rowWeights_;
};

}  // namespace limn::learn
