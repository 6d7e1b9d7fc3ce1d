#include "engine/learn/runtime/model/Prepare.h"

#include <cmath>
#include <format>
#include <limits>
#include <numeric>

#include "engine/core/Error.h"
#include "engine/core/pet/Suv.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/core/segmenter/InputProfile.h"
#include "engine/learn/runtime/data/LabelPieces.h"
#include "engine/learn/runtime/data/SamplingGrid.h"
#include "engine/learn/runtime/kernels/Artefacts.h"
#include "engine/learn/runtime/kernels/Patch.h"

namespace limn::learn {
namespace {

using Fences = std::array<float, 2>;
constexpr Fences noFences{std::numeric_limits<float>::lowest(), std::numeric_limits<float>::max()};

// Half as far again beyond the bulk of the values. A blank background is no part of that, or it could be all of it.
Fences fencesOf(std::vector<float> values) {
    if (values.empty()) return noFences;
    const float median = quantileOf(values, 0.5);
    std::erase(values, median);
    if (values.empty()) return noFences;
    const float low = std::min(quantileOf(values, 0.01), median), high = std::max(quantileOf(values, 0.99), median);
    return {low - (high - low) / 2, high + (high - low) / 2};
}

// From an even spread of voxels, so that a click on a large scan does not have to read all of it.
std::vector<float> spreadOf(const Image& image, int channel, int threads) {
    const Grid upright = Orientation(image.grid).uprightGrid();
    const SamplingGrid spread = SamplingGrid::stretched(
        upright, {std::min(upright.size[0], 32), std::min(upright.size[1], 32), std::min(upright.size[2], 32)});
    return sampleImage(image, channel, spread, 1, threads);
}

Moments nonzeroMoments(std::span<const float> values, Fences fences) {
    const auto fenced = [&](float value) { return bounded(value, fences[0], fences[1]); };
    double count = 0, sum = 0, squares = 0;
    for (const float value : values) count += value != 0 ? 1 : 0, sum += value != 0 ? fenced(value) : 0;
    const double mean = sum / std::max(count, 1.0);
    for (const float value : values) squares += value != 0 ? (fenced(value) - mean) * (fenced(value) - mean) : 0;
    return {mean, squares > 0 ? std::sqrt(squares / count) : 1};
}

Moments scaleOf(const Image& image, int channel, const Plan& plan, int threads) {
    if (plan.intensity == Intensity::Fixed || plan.intensity == Intensity::Window) {
        // No SUV is this high, so such a model has learned from the same PET in Bq/ml.
        const bool tookActivity =
            plan.centre > 100 && image.units == suvUnits && obstacleToSuv(image.injection).empty();
        const double factor = tookActivity ? suvFactorOf(image.injection) : 1;
        return {plan.centre * factor, plan.spread * factor};
    }
    std::vector<float> spread = spreadOf(image, channel, threads);
    if (plan.intensity == Intensity::Nonzero)
        return nonzeroMoments(image.channel(channel), plan.robust ? fencesOf(std::move(spread)) : noFences);
    const Moments found = plan.robust ? robustMomentsOf(std::move(spread)) : momentsOf(spread);
    return {found.mean, found.deviation > 0 ? found.deviation : 0.5};
}

std::vector<float> resampled(const Image& image, int channel, const Plan& plan, const SamplingGrid& sampling,
                             int threads, const std::stop_token& stop) {
    if (!plan.resized) return sampleImage(image, channel, sampling, plannedTaps, threads);
    const Fences window{plan.centre + plan.clip[0] * plan.spread, plan.centre + plan.clip[1] * plan.spread};
    return areaResized(image, channel, plan.patch, plan.intensity == Intensity::Window ? window : Fences{-3e38F, 3e38F},
                       threads, stop);
}

void normalise(std::span<float> values, const Plan& plan, Moments scale) {
    const auto centre = static_cast<float>(scale.mean), perUnit = static_cast<float>(1 / scale.deviation);
    if (plan.intensity == Intensity::Window)
        for (float& value : values) value = bounded((value - centre) * perUnit, plan.clip[0], plan.clip[1]);
    else if (plan.intensity == Intensity::Nonzero)
        for (float& value : values) value = value == 0 ? 0 : (value - centre) * perUnit;
    else if (plan.architecture.prompts->softClips)
        for (float& value : values) value = tame((value - centre) * perUnit);
    else
        for (float& value : values) value = (value - centre) * perUnit;
}

// A row at a time, so that a large scan is not copied.
Fences normalisedExtremes(std::span<const float> values, const Plan& plan, Moments scale) {
    constexpr std::size_t rowLength = 4096;
    Fences extremes{noFences[1], noFences[0]};
    for (std::size_t first = 0; first < values.size(); first += rowLength) {
        const std::span<const float> part = values.subspan(first, std::min(rowLength, values.size() - first));
        std::vector<float> row(part.begin(), part.end());
        normalise(row, plan, scale);
        const auto [least, greatest] = std::ranges::minmax(row);
        extremes = {std::min(extremes[0], least), std::max(extremes[1], greatest)};
    }
    return extremes;
}

}  // namespace

SamplingGrid samplingAtScale(const Grid& grid, const Plan& plan, int scale) {
    const Grid upright = Orientation(grid).uprightGrid();
    if (plan.resized) return SamplingGrid::stretched(upright, plan.patch);
    return SamplingGrid::over(upright, plan.keepsSpacing ? upright.spacingMm : plan.atScale(scale).spacingMm);
}

SamplingGrid plannedSampling(const Grid& grid, const Plan& plan) {
    const SamplingGrid sampling = samplingAtScale(grid, plan, 0);
    if (sampling.size.voxels() > 1'000'000'000)
        throw Error(
            std::format("At the model's spacing of {:.3g} mm this scan would be {} x {} x {} voxels. "
                        "Check the scan's spacing, and that the model was made for scans of its kind.",
                        plan.spacingMm[0], sampling.size.x, sampling.size.y, sampling.size.z));
    return sampling;
}

SamplingGrid plannedSampling(const Image& image, const Plan& plan) {
    if (plan.needsSpacing && !image.hasSpacing)
        throw ForeignScan(
            "The scan gives no voxel size, so it cannot be brought to the model's scale. A JSON file of the same name "
            R"(beside it can give one, with the slices' first: {"spacing": [2, 0.5, 0.5]}.)");
    return plannedSampling(image.grid, plan);
}

NormalisedScan::NormalisedScan(const Image& image, const Plan& plan, int threads, std::vector<int> sources,
                               const std::stop_token& stop)
    : preprocessed_(plan.pipeline.empty()
                        ? nullptr
                        : std::make_shared<Image>(plan.architecture.network->preprocess(image, sources, plan))),
      image_(preprocessed_ ? *preprocessed_ : image),
      plan_(plan),
      threads_(threads),
      grid_(plannedSampling(image_, plan)),
      sources_(std::move(sources)) {
    if (preprocessed_) std::iota(sources_.begin(), sources_.end(), 0);
    if (channels() != plan.architecture.imageInputs)
        throw Error(std::format("The image has {} channels, and the model takes {}.", channels(),
                                plan.architecture.imageInputs));
    scales_.resize(channels());
    extremes_.resize(channels());
    for (int channel = 0; channel < channels() && !stop.stop_requested(); ++channel) {
        const int source = sources_[channel];
        const Moments scale = scales_[channel] = scaleOf(image_, source, plan, threads);
        if (!plan.rescaling) continue;
        extremes_[channel] =
            plan.rescaling->afterResampling
                ? normalisedExtremes(resampled(image_, source, plan, grid_, threads, stop), plan, scale)
                : normalisedExtremes(image_.channel(source), plan, scale);
    }
}

std::vector<float> NormalisedScan::sampled(int channel, const SamplingGrid& grid, const std::stop_token& stop) const {
    std::vector<float> values = resampled(image_, sources_[channel], plan_, grid, threads_, stop);
    normalise(values, plan_, scales_[channel]);
    if (!plan_.rescaling) return values;

    const float low = plan_.rescaling->low, high = plan_.rescaling->high;
    const auto [least, greatest] = extremes_[channel];
    const float gain = greatest > least ? (high - low) / (greatest - least) : 0;
    for (float& value : values) value = low + (value - least) * gain;
    return values;
}

std::vector<std::int16_t> NormalisedScan::quantised(const SamplingGrid& grid) const {
    std::vector<std::int16_t> prepared(channels() * grid.size.voxels());
    for (int channel = 0; channel < channels(); ++channel) {
        const std::vector<float> values = sampled(channel, grid);
        std::int16_t* out = prepared.data() + channel * values.size();
        for (std::size_t index = 0; index < values.size(); ++index) {
            const float steps = bounded(values[index] * intensitySteps, -32767, 32767);
            out[index] = static_cast<std::int16_t>(steps + std::copysign(0.5F, steps));
        }
    }
    return prepared;
}

std::vector<std::uint8_t> classesByName(const LabelScheme& caseLabels, const LabelScheme& modelLabels) {
    std::vector<std::uint8_t> classes;
    for (const Label& label : caseLabels)
        if (const Label* known = findLabel(modelLabels, label.name)) {
            classes.resize(std::max<std::size_t>(classes.size(), label.value + 1));
            classes[label.value] = static_cast<std::uint8_t>(known - modelLabels.data() + 1);
        }
    return classes;
}

int countLostPieces(const LabelMap& truth, const std::vector<std::uint8_t>& classOf, const SamplingGrid& sampling,
                    const std::vector<std::uint8_t>& kept) {
    const Orientation orientation(truth.grid);
    int lost = 0;
    for (const auto& [value, spans] : spansByValue(truth)) {
        const std::uint8_t target = value < classOf.size() ? classOf[value] : 0;
        const auto survives = [&](Span span) {
            for (VoxelIndex voxel = span.first(truth.grid); voxel.i < span.end; ++voxel.i)
                if (const Size3 point = sampling.nearest(orientation.toUpright(voxel));
                    kept[sampling.size.nearest(vec(point.x, point.y, point.z))] == target)
                    return true;
            return false;
        };
        if (target == 0) continue;
        for (const LabelPiece& piece : piecesBySize(spans, truth.grid))
            lost += !piece.isSpeck() && std::ranges::none_of(piece.spans, survives) ? 1 : 0;
    }
    return lost;
}

Moments momentsOf(const std::vector<float>& values) {
    const double count = std::max(1.0, static_cast<double>(values.size()));
    double sum = 0, squares = 0;
    for (const float value : values) sum += value;
    const double mean = sum / count;
    for (const float value : values) squares += (value - mean) * (value - mean);
    return {mean, std::sqrt(squares / count)};
}

Moments robustMomentsOf(std::vector<float> values) {
    const auto [low, high] = fencesOf(values);
    for (float& value : values) value = bounded(value, low, high);
    return momentsOf(values);
}

}  // namespace limn::learn
