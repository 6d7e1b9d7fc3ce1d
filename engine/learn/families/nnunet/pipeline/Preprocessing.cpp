#include "engine/learn/families/nnunet/pipeline/Preprocessing.h"

#include <cmath>
#include <format>

#include "engine/core/segmenter/InputCheck.h"
#include "engine/core/volume/Pieces.h"
#include "engine/learn/runtime/kernels/Features.h"
#include "engine/learn/runtime/kernels/Patch.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn::nnunet {
namespace {

/// Calls `visit(offset in the box, offset in the file)`.
void forEachOffset(const Grid& order, const Box& box, const auto& visit) {
    const Orientation orientation(order);
    const std::ptrdiff_t step = orientation.fileStride(0);
    std::size_t inBox = 0;
    for (int z = box.begin.k; z < box.end.k; ++z)
        for (int y = box.begin.j; y < box.end.j; ++y) {
            const std::ptrdiff_t first = orientation.fileOffset({box.begin.i, y, z});
            for (int x = 0; x < box.extent(0); ++x) visit(inBox++, first + x * step);
        }
}

/// Where any channel is not zero.
Spans nonzeroVoxels(const Image& scan, const std::vector<int>& channels) {
    Spans all;
    const int width = scan.grid.size[0];
    for (const int channel : channels) {
        Spans spans;
        const float* values = scan.channel(channel).data();
        for (int row = 0; row < scan.grid.size[1] * scan.grid.size[2]; ++row, values += width)
            for (const float* at = values;
                 (at = std::find_if(at, values + width, [](float value) { return value != 0; })) != values + width;) {
                const auto begin = static_cast<int>(at - values);
                at = std::find(at, values + width, 0.F);
                spans.push_back({row, begin, static_cast<int>(at - values)});
            }
        all = united(all, spans);
    }
    return all;
}

/// The zeros that are no holes in the body, on the crop's own grid.
Spans outsideOf(const Spans& nonzero, const Grid& order, const Box& crop) {
    const Grid cropped{.size = {crop.extent(0), crop.extent(1), crop.extent(2)}};
    const Region body = regionOf(nonzero, order, order.bounds());
    Region zeros(cropped.bounds());
    forEachOffset(order, crop,
                  [&](std::size_t inBox, std::ptrdiff_t inFile) { zeros.inside[inBox] = 1 - body.inside[inFile]; });
    Spans outside;
    const Box inner = cropped.bounds().grown({-1, -1, -1});
    for (const Spans& piece : piecesOf(spansOf(zeros, cropped, zeros.box), cropped, Touch::Face))
        if (const Box box = boxOf(piece, cropped); box.intersected(inner) != box)
            outside.insert(outside.end(), piece.begin(), piece.end());
    std::ranges::sort(outside);
    return outside;
}

void standardise(Volume& volume, const Spans& outside) {
    const Grid grid{.size = {volume.size.x, volume.size.y, volume.size.z}};
    const Spans counted = without(spansOf(grid.bounds(), grid), outside);
    const auto each = [&](const auto& visit) {
        for (const Span span : counted)
            for (float& value : std::span(volume.values).subspan(span.offset(grid), span.length())) visit(value);
    };
    const double count = std::max(1.0, static_cast<double>(voxelCount(counted)));
    double mean = 0, squares = 0;
    each([&](float value) { mean += value; });
    mean /= count;
    each([&](float value) { squares += (value - mean) * (value - mean); });
    const double deviation = std::max(std::sqrt(squares / count), 1e-8);
    each([&](float& value) { value = static_cast<float>((value - mean) / deviation); });
}

void normalise(Volume& volume, const Normalisation& how, const Spans& outside) {
    const auto map = [&](double low, double high, double shift, double scale) {
        const auto least = static_cast<float>(low), most = static_cast<float>(high);
        const auto centre = static_cast<float>(shift), gain = static_cast<float>(1 / std::max(scale, 1e-8));
        for (float& value : volume.values) value = (bounded(value, least, most) - centre) * gain;
    };
    if (how.scheme == "CTNormalization") return map(how.low, how.high, how.mean, how.deviation);
    if (how.scheme == "ZScoreNormalization") return standardise(volume, how.withinMask ? outside : Spans());
    const auto [least, most] = std::ranges::minmax(volume.values);
    if (how.scheme == "RescaleTo01Normalization") return map(least, most, least, most - least);
    if (how.scheme != "RGBTo01Normalization") return;
    if (least < 0 || most > 255)
        throw ForeignScan("The scan has values beyond 0 to 255, and the model is for colour pictures.");
    map(0, 255, 0, 255);
}

/// A scan's channels, cropped and normalised one at a time.
class CroppedScan {
public:
    CroppedScan(const Image& scan, const std::vector<int>& channels, const Pipeline& pipeline)
        : order(inNetworkOrder(scan.grid, pipeline)), scan_(scan), channels_(channels), pipeline_(pipeline) {
        const Spans nonzero = nonzeroVoxels(scan, channels);
        crop = Orientation(order).toUpright(nonzero.empty() ? order.bounds() : boxOf(nonzero, order));
        if (std::ranges::any_of(pipeline.channels, &Normalisation::withinMask))
            outside_ = outsideOf(nonzero, order, crop);
    }

    [[nodiscard]] Volume normalised(std::size_t channel) const {
        Volume volume = volumeOf(scan_, channels_[channel], order, crop);
        normalise(volume, pipeline_.channels[channel], outside_);
        return volume;
    }

    Grid order;
    Box crop;

private:
    const Image& scan_;
    const std::vector<int>& channels_;
    const Pipeline& pipeline_;
    Spans outside_;
};

}  // namespace

Volume volumeOf(const Image& scan, int channel, const Grid& order, const Box& box) {
    Volume volume{{box.extent(0), box.extent(1), box.extent(2)}, std::vector<float>(box.voxelCount())};
    const float* values = scan.channel(channel).data();
    forEachOffset(order, box, [&](std::size_t inBox, std::ptrdiff_t inFile) { volume.values[inBox] = values[inFile]; });
    return volume;
}

NetworkInput inputFor(const Image& scan, const std::vector<int>& channels, const Plan& plan, int threads) {
    const Pipeline pipeline = pipelineOf(plan);
    const CroppedScan cropped(scan, channels, pipeline);
    NetworkInput input{cropped.order, cropped.crop};
    const std::array<double, 3> scanMm = Orientation(input.order).uprightGrid().spacingMm;
    Plan here = plan;
    if (pipeline.flat) here.spacingMm[2] = scanMm[2];
    if (!pipeline.resamples) here.spacingMm = scanMm;
    std::ignore = plannedSampling(Image{.grid = input.order, .hasSpacing = scan.hasSpacing}, here);

    const std::optional<int> separateBack = separateAxis(pipeline.logits, here.spacingMm, scanMm);
    for (int axis = 0; axis < 3; ++axis) {
        const int voxels = input.crop.extent(axis);
        const int points = input.size[axis] =
            std::max(1, static_cast<int>(std::nearbyint(scanMm[axis] / here.spacingMm[axis] * voxels)));
        input.back[axis] = neighboursAt(centredPositions(points, voxels), points,
                                        axis == separateBack ? pipeline.logits.orderZ : pipeline.logits.order);
    }
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
        Volume volume = resampled(cropped.normalised(channel), input.size, pipeline.images,
                                  separateAxis(pipeline.images, scanMm, here.spacingMm), threads);
        if (channel == 0)
            input.values = std::move(volume.values);
        else
            input.values.insert(input.values.end(), volume.values.begin(), volume.values.end());
    }
    return input;
}

Standardisation::Standardisation(const Image& scan) {
    const Box box = boxOf(nonzeroVoxels(scan, {0}), scan.grid);
    const Spans rows = spansOf(box, scan.grid);
    const auto count = static_cast<double>(box.voxelCount());
    const auto sumOf = [&](const auto& term) {
        double sum = 0;
        for (const Span span : rows)
            for (const float value : scan.channel(0).subspan(span.offset(scan.grid), span.length())) sum += term(value);
        return sum;
    };
    mean = static_cast<float>(sumOf([](double value) { return value; }) / count);
    deviation = static_cast<float>(
        std::sqrt(sumOf([&](double value) { return (value - mean) * (value - mean); }) / (count - 1)));
    if (!(deviation > 0)) throw ForeignScan("The scan has one value throughout.");
}

Image normalisedForTraining(const Image& scan, const std::vector<int>& channels, const Plan& plan) {
    const Pipeline pipeline = pipelineOf(plan);
    Image image{.grid = inNetworkOrder(scan.grid, pipeline),
                .channels = static_cast<int>(channels.size()),
                .hasSpacing = scan.hasSpacing};
    image.voxels.resize(channels.size() * scan.grid.voxelCount());
    if (plan.architecture.prompts->takesPrompts()) {
        if (pipeline.pointRadius != StampPoints::reach)
            throw Error(std::format("Only a model with a point_radius of {} can be fine-tuned.", StampPoints::reach));
        std::ranges::transform(scan.channel(0), image.voxels.begin(), Standardisation(scan));
        return image;
    }
    if (pipeline.flat) image.grid.spacingMm[Orientation(image.grid).fileAxis(2)] = plan.spacingMm[2];
    const CroppedScan cropped(scan, channels, pipeline);
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
        const Volume volume = cropped.normalised(channel);
        const auto [least, most] = std::ranges::minmax(volume.values);
        if (pipeline.channels[channel].scheme == "NoNormalization" && std::max(-least, most) > 32767 / intensitySteps)
            throw ForeignScan("The model takes values as they are, and training cannot hold any beyond 16.");
        float* values = &image.voxels[channel * scan.grid.voxelCount()];
        forEachOffset(cropped.order, cropped.crop,
                      [&](std::size_t inBox, std::ptrdiff_t inFile) { values[inFile] = volume.values[inBox]; });
    }
    return image;
}

}  // namespace limn::learn::nnunet
