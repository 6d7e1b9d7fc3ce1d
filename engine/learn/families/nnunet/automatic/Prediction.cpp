#include "engine/learn/families/nnunet/automatic/Prediction.h"

#include <cmath>
#include <list>

#include "engine/learn/families/nnunet/networks/Networks.h"
#include "engine/learn/families/nnunet/pipeline/Preprocessing.h"
#include "engine/learn/runtime/inference/Predictor.h"
#include "engine/learn/runtime/inference/ToLabels.h"
#include "engine/learn/runtime/inference/ToProbabilities.h"
#include "engine/learn/runtime/inference/WindowPasses.h"
#include "engine/learn/runtime/weights/StateDict.h"

namespace limn::learn::nnunet {
namespace {

Tiling tilingFor(Size3 volume, Size3 window, const WindowSettings& settings, double usualShare) {
    // The least weight is float16's, in which nnU-Net keeps them, of a peak of 10.
    Tiling tiling{window, {}, settings.blend == Blend::Gaussian ? 0.125 : 0, true, 6e-9F};
    for (int axis = 0; axis < 3; ++axis) {
        const int room = volume[axis] - window[axis];
        const double step = std::max(1.0, window[axis] * (1 - settings.overlap.value_or(usualShare)));
        const int gaps = std::max(0, static_cast<int>(std::ceil(room / step - 1e-9)));
        tiling.starts[axis] = {std::min(0, room / 2)};
        for (int gap = 1; gap <= gaps; ++gap)
            tiling.starts[axis].push_back(static_cast<int>(std::nearbyint(static_cast<double>(room) / gaps * gap)));
    }
    return tiling;
}

/// The folds' networks on a device. The head is linear, so with more outputs than features it is the features that
/// are blended, and the head comes after: a hundred labels then take the memory of 32.
class FoldNetworks {
public:
    FoldNetworks(std::span<const Model> folds, const Device& device)
        : device_(device), architecture_(folds.front().plan.architecture), outputs_(architecture_.outputs()) {
        if (folds.size() == 1 && outputs_ > architecture_.levels[0].width)
            add(withoutHead(folds.front().weights));
        else
            for (const Model& fold : folds) add(fold.weights);
    }

    [[nodiscard]] const Architecture& architecture() const { return architecture_; }

    [[nodiscard]] WindowNetwork over(const DeviceArray<float>& volume, Size3 size, const Mirroring& mirroring) {
        return {architecture_.outputs(), Padding::Zero, [this, &volume, size, mirroring](const WindowBatch& batch) {
                    const int count = static_cast<int>(batch.corners.size()), channels = architecture_.inputs();
                    const std::int64_t each = channels * batch.size.voxels();
                    inputs_.growTo(device_, count * each);
                    for (int index = 0; index < count; ++index)
                        cutWindow(device_, volume.data(), channels, size, batch.corners[index], batch.size,
                                  inputs_.data() + index * each);
                    std::vector<WindowPass> passes;
                    for (CheckedNetwork& network : networks_)
                        passes.emplace_back([&, one = &network](const float* values, float* logits) {
                            one->predict(values, count, batch.size, logits);
                        });
                    averagePasses(device_, passes, mirroring,
                                  {count, batch.size, channels, architecture_.outputs(), inputs_.data(), batch.logits});
                }};
    }

    [[nodiscard]] Slab logitsOf(const Slab& blended) {
        if (head_.size() == 0) return blended;
        logits_.growTo(device_, outputs_ * blended.size.voxels());
        applyHead(device_, head_.data(), bias_.data(),
                  {1, blended.size, blended.classes, outputs_, blended.logits, logits_.data()});
        return {logits_.data(), blended.size, outputs_, blended.axis, blended.first};
    }

private:
    void add(const std::vector<float>& weights) {
        networks_.emplace_back(architecture_, device_).setWeights(DeviceArray<float>(device_, weights).data());
    }

    /// Takes the head out, and leaves one that passes the features on.
    std::vector<float> withoutHead(const std::vector<float>& weights) {
        const Graph before = architecture_.graph();
        const int width = architecture_.classes = architecture_.levels[0].width;
        architecture_.regions = 0;
        const Graph after = architecture_.graph();
        const Layer &head = before.layers.back(), &identity = after.layers.back();
        const auto part = [&](std::int64_t first, std::int64_t end) {
            return std::vector(weights.begin() + first, weights.begin() + end);
        };
        head_ = {device_, part(head.weightAt, head.weightAt + head.weightCount())};
        bias_ = {device_, part(head.biasAt, before.parameterCount)};

        // It is the last layer, so its weights come just before the biases, and its bias last.
        std::vector<float> rest(after.parameterCount);
        std::copy_n(weights.begin(), head.weightAt, rest.begin());
        for (int channel = 0; channel < width; ++channel) rest[identity.weightAt + channel * (width + 1)] = 1;
        std::ranges::copy(part(head.weightAt + head.weightCount(), head.biasAt),
                          rest.begin() + identity.weightAt + identity.weightCount());
        return rest;
    }

    const Device& device_;
    Architecture architecture_;
    int outputs_;
    std::list<CheckedNetwork> networks_;
    DeviceArray<float> inputs_, head_, bias_, logits_;
};

LabelMap inScan(const LabelMap& cropped, const NetworkInput& input, const Grid& scan) {
    LabelMap whole(scan);
    const Orientation orientation(input.order);
    const VoxelIndex corner = input.crop.begin;
    for (const Span row : spansOf(cropped.grid.bounds(), cropped.grid))
        forEachValue(cropped, row, [&](Span span, LabelValue value) {
            const VoxelIndex first = span.first(cropped.grid);
            const std::ptrdiff_t start =
                orientation.fileOffset({corner.i + first.i, corner.j + first.j, corner.k + first.k});
            for (int x = 0; x < span.length() && value != 0; ++x)
                whole.voxels[start + x * orientation.fileStride(0)] = value;
        });
    return whole;
}

}  // namespace

SoftProposal predict(std::span<const Model> folds, const Image& scan, const std::vector<int>& channels,
                     const Request& request) {
    const Plan& plan = folds.front().plan;
    const LabelScheme& labels = folds.front().info.labels;
    const Device& device = request.device;
    const WindowSettings& windows = request.windows;
    if (windows.roi) checkWindow(plan.architecture, *windows.roi);
    const Size3 window = windows.roi ? Size3{(*windows.roi)[0], (*windows.roi)[1], (*windows.roi)[2]} : plan.patch;
    const Mirroring mirroring = windows.mirrors.has_value() ? mirroringFor(plan, windows) : plan.mirroring;

    NetworkInput input = inputFor(scan, channels, plan, device.threads);
    const DeviceArray<float> volume(device, std::exchange(input.values, {}));
    const Grid cropped{.size = {input.crop.extent(0), input.crop.extent(1), input.crop.extent(2)}};
    std::optional<LabelPainter> hard;
    std::optional<ProbabilityPainter> soft;
    if (plan.regions.empty()) hard.emplace(input.back, cropped, labels, device, true);
    if (!hard || request.withProbabilities) soft.emplace(input.back, cropped, plan, labels, device);

    FoldNetworks networks(folds, device);
    BatchTuner tuner = batchTunerFor(networks.architecture(), window, device, windows);
    slideWindows(
        device, {.size = input.size, .channels = 0}, tilingFor(input.size, window, windows, pipelineOf(plan).overlap),
        networks.over(volume, input.size, mirroring), tuner,
        [&](const Slab& blended) {
            const Slab slab = networks.logitsOf(blended);
            if (hard) hard->add(slab);
            if (soft) soft->add(slab);
        },
        request.progress);

    Probabilities probabilities = soft ? soft->take() : Probabilities();
    LabelMap mask = inScan(hard ? hard->take() : likeliestLabels(probabilities), input, scan.grid);
    if (!request.withProbabilities) return {std::move(mask), {}};
    for (Probabilities::Output& output : probabilities.outputs) output.levels = inScan(output.levels, input, scan.grid);
    return {std::move(mask), std::move(probabilities)};
}

}  // namespace limn::learn::nnunet
