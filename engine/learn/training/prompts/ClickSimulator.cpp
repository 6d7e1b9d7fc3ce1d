#include "engine/learn/training/prompts/ClickSimulator.h"

#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {

void transformDistance(const Device& device, float* start, float* result, Size3 size, Vec3 spacing, Metric metric,
                       int volumes) {
    std::vector<DistanceScan> scans(volumes);
    for (int n = 0; n < volumes; ++n)
        scans[n] = {start + n * size.voxels(), result + n * size.voxels(), size, spacing.z, metric};
    launch(device, scans);

    // The other two passes stay within a slice, so they take the volumes as one.
    const Size3 stack{size.x, size.y, size.z * volumes};
    const int reach = std::max(size.x, size.y);
    const DeviceArray<float> table(device, 2 * reach + 1);
    float* costs = table.data() + reach;
    launch(device, TabulateCosts{costs, reach, spacing.y, metric});
    launch(device, DistanceAcrossRows{result, start, stack, costs, metric});
    launch(device, TabulateCosts{costs, reach, spacing.x, metric});
    launch(device, DistanceWithinRows{start, result, stack, costs, metric});
}

ClickSimulator::ClickSimulator(const Device& device, Size3 size, Vec3 spacing, int capacity)
    : device_(device),
      size_(size),
      spacing_(spacing * (1 / std::min({spacing.x, spacing.y, spacing.z}))),
      errors_(device, size.voxels() * capacity),
      depth_(device, size.voxels() * capacity),
      rowWeights_(device, std::int64_t{size.rows()} * capacity) {}

void ClickSimulator::measure(const std::vector<Sample>& batch) {
    if (batch.empty()) return;
    // Any voxel this deep is as good a click as the deepest, and the weights stay within float's range.
    constexpr float deepEnough = 12;
    const auto count = static_cast<int>(batch.size());
    std::vector<MarkErrors> marks(count);
    for (int n = 0; n < count; ++n)
        marks[n] = {batch[n].truth, batch[n].mask, size_, deepEnough * deepEnough, errors_.data() + n * size_.voxels()};
    launch(device_, marks);
    transformDistance(device_, errors_.data(), depth_.data(), size_, spacing_, Metric::SquaredEuclidean, count);
}

// A draw changes the weights of its sample's next one, so each round makes one draw for every sample that wants more.
void ClickSimulator::draw(const std::vector<Sample>& batch) {
    for (std::size_t round = 0;; ++round) {
        std::vector<WeighRows> weighings;
        std::vector<DrawClick> draws;
        for (std::int64_t n = 0; n < std::ssize(batch); ++n) {
            if (round >= batch[n].draws.size()) continue;
            const auto [sharpness, seed, click] = batch[n].draws[round];
            float *depth = depth_.data() + n * size_.voxels(), *weights = rowWeights_.data() + n * size_.rows();
            weighings.push_back({depth, size_, sharpness, weights});
            draws.push_back({depth, weights, batch[n].truth, size_, sharpness, seed, click});
        }
        if (draws.empty()) return;
        launch(device_, weighings);
        launch(device_, draws);
    }
}

}  // namespace limn::learn
