#include "engine/learn/training/planner/Planner.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/core/segmenter/InputProfile.h"
#include "engine/learn/runtime/data/Pieces.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

template <class Read>
double median(const std::vector<Fingerprint>& cases, const Read& read) {
    std::vector<double> values(cases.size());
    std::ranges::transform(cases, values.begin(), read);
    std::ranges::sort(values);
    return values[(values.size() - 1) / 2];
}

// As fine as the budget allows, and up to 2.5 times finer where the smallest tenth of the pieces would blur away.
std::array<double, 3> planSpacing(const std::vector<Fingerprint>& cases, const std::array<double, 3>& extentMm,
                                  double caseVoxels) {
    double even = std::cbrt(extentMm[0] * extentMm[1] * extentMm[2] / caseVoxels);
    std::vector<double> diameters;
    for (const Fingerprint& one : cases)
        diameters.insert(diameters.end(), one.pieceDiametersMm.begin(), one.pieceDiametersMm.end());
    std::ranges::sort(diameters);
    if (!diameters.empty()) even = std::clamp(diameters[diameters.size() / 10] / 2.5, even / 2.5, even);

    std::array<double, 3> spacingMm{};
    for (int axis = 0; axis < 3; ++axis)
        spacingMm[axis] = std::max(even, median(cases, [&](const Fingerprint& one) { return one.spacingMm[axis]; }));
    return spacingMm;
}

// The typical case, cut down along its longest side in millimetres until it fits.
Size3 planPatch(const std::array<double, 3>& extentMm, const std::array<double, 3>& spacingMm, double patchVoxels) {
    Size3 patch;
    for (int axis = 0; axis < 3; ++axis)
        patch[axis] = std::clamp(static_cast<int>(std::min(extentMm[axis] / spacingMm[axis], 1e3) + 3) / 8 * 8, 8, 512);
    while (static_cast<double>(patch.voxels()) > patchVoxels) {
        const auto length = [&](int axis) { return patch[axis] > 8 ? patch[axis] * spacingMm[axis] : 0; };
        patch[std::ranges::max({0, 1, 2}, {}, length)] -= 8;
    }
    return patch;
}

}  // namespace

Fingerprint fingerprintOf(const Image& image, const LabelMap& truth, const LabelScheme& labels, int threads) {
    const Grid upright = Orientation(image.grid).uprightGrid();
    Fingerprint print{.spacingMm = upright.spacingMm,
                      .hasSpacing = image.hasSpacing,
                      .channels = image.channels,
                      .inputs = inputsOf(image)};
    for (int axis = 0; axis < 3; ++axis) print.extentMm[axis] = upright.size[axis] * upright.spacingMm[axis];

    const SamplingGrid native = SamplingGrid::over(upright, upright.spacingMm);
    const std::vector<std::uint8_t> classes = sampleClasses(truth, classesByName(labels, labels), native, 1, threads);
    const Orientation orientation(image.grid);
    std::vector<std::vector<float>> byLabel(labels.size() + 1);
    for (std::size_t index = 0; index < classes.size(); index += 7)
        if (classes[index] != 0)
            byLabel[classes[index]].push_back(image.voxels[orientation.fileOffset(upright.voxelOf(index))]);
    constexpr std::size_t valuesPerLabel = 200;
    for (const std::vector<float>& values : byLabel)
        for (std::size_t index = 0; index < valuesPerLabel && !values.empty(); ++index)
            print.labelledValues.push_back(values[index * values.size() / valuesPerLabel]);

    forEachPiece(classes, native.size, [&](std::uint8_t /*label*/, const std::vector<Size3>& piece) {
        const double volumeMm3 = static_cast<double>(piece.size()) * upright.voxelVolumeMm3();
        print.pieceDiametersMm.push_back(std::cbrt(6 / std::numbers::pi * volumeMm3));
    });
    return print;
}

std::vector<InputChannel> typicalInputsOf(const std::vector<Fingerprint>& cases) {
    std::vector<std::vector<InputChannel>> scans(cases.size());
    std::ranges::transform(cases, scans.begin(), &Fingerprint::inputs);
    return typicalInputs(scans, static_cast<int>(median(cases, [](const Fingerprint& one) { return one.channels; })));
}

Budget budgetOf(const Device& device) {
    if (device.isCuda())
        return {16e6, 128 * 128 * 128, {{48, 2, 2}, {96, 2, 2}, {160, 2, 1}, {256, 2, 1}, {320, 2, 0}}};
    return {6e5, 48 * 48 * 48, {{32, 1, 1}, {64, 2, 1}, {96, 2, 1}, {128, 1, 0}}};
}

int clickReachFor(Size3 patch) {
    const double side = std::cbrt(static_cast<double>(patch.voxels()));
    return std::max(Architecture::leastClickReach,
                    static_cast<int>(std::lround(Architecture::leastClickReach * side / 48)));
}

Plan planFor(const std::vector<Fingerprint>& cases, int labelCount, const Budget& budget) {
    std::array<double, 3> extentMm{};
    for (int axis = 0; axis < 3; ++axis)
        extentMm[axis] = median(cases, [&](const Fingerprint& one) { return one.extentMm[axis]; });

    Plan plan;
    plan.spacingMm = planSpacing(cases, extentMm, budget.caseVoxels);
    plan.patch = planPatch(extentMm, plan.spacingMm, budget.patchVoxels);
    const std::vector<InputChannel> inputs = typicalInputsOf(cases);
    plan.architecture = {static_cast<int>(inputs.size()), labelCount + 1, budget.levels};
    plan.architecture.clickReach = clickReachFor(plan.patch);
    // A level is worth having while the patch is still three cells across there, on average.
    std::vector<Architecture::Level>& levels = plan.architecture.levels;
    const double side = std::cbrt(static_cast<double>(plan.patch.voxels()));
    while (levels.size() > 2 && side < 2.9 * (1 << levels.size())) levels.pop_back();
    levels.back().decoders = 0;

    plan.robust = true;
    if (inputs.size() == 1 && inputs[0].modality == "CT") {
        std::vector<float> values;
        for (const Fingerprint& one : cases)
            values.insert(values.end(), one.labelledValues.begin(), one.labelledValues.end());
        const Moments moments = robustMomentsOf(values);
        plan.intensity = Intensity::Fixed;
        plan.centre = static_cast<float>(moments.mean);
        // A CT may have been rescaled, as to between 0 and 1.
        const double width = inputs[0].range ? inputs[0].range->width : 0,
                     unit = width > 0 && width < 20 ? width / 400 : 1;
        plan.spread = static_cast<float>(std::clamp(moments.deviation, 40 * unit, 200 * unit));
    }
    return plan;
}

}  // namespace limn::learn
