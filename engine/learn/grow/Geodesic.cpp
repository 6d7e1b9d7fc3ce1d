#include "engine/learn/grow/Geodesic.h"

#include "engine/learn/runtime/kernels/Geodesic.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

void sweepBothWays(const Device& device, GeodesicStep step, int axis) {
    step.axis = axis;
    for (step.plane = 1; step.plane < step.size[axis]; ++step.plane) {
        step.previous = step.plane - 1;
        launch(device, step);
    }
    for (step.plane = step.size[axis] - 2; step.plane >= 0; --step.plane) {
        step.previous = step.plane + 1;
        launch(device, step);
    }
}

}  // namespace

void transformGeodesic(const Device& device, const DeviceArray<float>& image, DeviceArray<float>& distance, Size3 size,
                       const GeodesicSettings& settings) {
    const auto channels = static_cast<int>(image.size() / distance.size());
    const Size3 turned{size.y, size.x, size.z};
    const auto [spacing, lambda, iterations] = settings;
    const DeviceArray<float> turnedImage(device, image.size()), turnedDistance(device, distance.size());
    launch(device, TransposeSlices{image.data(), turnedImage.data(), {size.x, size.y, size.z * channels}});

    const GeodesicStep straight{image.data(), distance.data(), size, channels, spacing, lambda};
    const Vec3 turnedSpacing{spacing.y, spacing.x, spacing.z};
    const GeodesicStep across{turnedImage.data(), turnedDistance.data(), turned, channels, turnedSpacing, lambda};
    for (int iteration = 0; iteration < iterations; ++iteration) {
        sweepBothWays(device, straight, 2);
        sweepBothWays(device, straight, 1);
        launch(device, TransposeSlices{distance.data(), turnedDistance.data(), size});
        sweepBothWays(device, across, 1);
        launch(device, TransposeSlices{turnedDistance.data(), distance.data(), turned});
    }
}

}  // namespace limn::learn
