#include "engine/learn/training/planner/Planner.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <map>

#include "engine/core/segmenter/InputProfile.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

using Mm3 = std::array<double, 3>;
using ShapesByClass = std::map<int, std::vector<LabelShape>>;

// Two spacings that are nearer than this are not worth telling apart.
constexpr double worthwhileRatio = 1.3;

template <class Item, class Read>
double quantile(const std::vector<Item>& items, double share, const Read& read) {
    std::vector<double> values(items.size());
    std::ranges::transform(items, values.begin(), [&](const Item& item) { return std::invoke(read, item); });
    std::ranges::sort(values);
    return values[static_cast<std::size_t>(share * static_cast<double>(values.size() - 1))];
}

template <class Item, class Read>
double median(const std::vector<Item>& items, const Read& read) {
    return quantile(items, 0.5, read);
}

template <class Item>
Mm3 medians(const std::vector<Item>& items, Mm3 Item::* field) {
    Mm3 middle{};
    for (int axis = 0; axis < 3; ++axis)
        middle[axis] = median(items, [&](const Item& one) { return (one.*field)[axis]; });
    return middle;
}

/// Chooses the spacing at which the whole scan is seen, and those of the labels that need a finer one.
class SpacingPlanner {
public:
    SpacingPlanner(const std::vector<Fingerprint>& cases, const ShapesByClass& shapes, const Budget& budget,
                   double patchSide)
        : shapes_(shapes),
          budget_(budget),
          patchSide_(patchSide),
          nativeMm_(medians(cases, &Fingerprint::spacingMm)),
          extentMm_(medians(cases, &Fingerprint::extentMm)),
          affordableMm_(evenMm(extentMm_) / std::cbrt(budget.caseVoxels)) {
        std::vector<double> diameters;
        for (const Fingerprint& one : cases)
            diameters.insert(diameters.end(), one.pieceDiametersMm.begin(), one.pieceDiametersMm.end());
        if (!diameters.empty()) visibleMm_ = quantile(diameters, 0.1, std::identity{}) / 2.5;
        for (const auto& [target, ofClass] : shapes) {
            thinnestFirst_.push_back(target);
            visibleMm_ = std::min(visibleMm_, thicknessMm(target));
        }
        std::ranges::stable_sort(thinnestFirst_, {}, [this](int target) { return thicknessMm(target); });
    }

    void plan(Plan& plan, const LabelScheme& labels, bool refines) const {
        plan.spacingMm = noFinerThanScans(std::clamp(visibleMm_, affordableMm_ / 2.5, affordableMm_));
        if (!refines || thinnestFirst_.empty()) return;
        const Label& thinnest = labels[thinnestFirst_.front() - 1];
        plan.reason = std::format("The thinnest label is \"{}\", at about {:.2g} mm.", thinnest.name,
                                  thicknessMm(thinnestFirst_.front()));
        if (const Mm3 finest = neededFor(thinnestFirst_.front());
            worthwhileRatio * evenMm(finest) >= evenMm(plan.spacingMm)) {
            plan.spacingMm = std::ranges::min(plan.spacingMm, finest, {}, evenMm);
            return;
        }
        // What is refined need only be found, which is easier the more of the body a patch shows.
        plan.spacingMm = noFinerThanScans(std::clamp(visibleMm_, affordableMm_ / 2.5, 1.5 * affordableMm_));
        for (const int target : thinnestFirst_) {
            const Mm3 needed = neededFor(target);
            if (worthwhileRatio * evenMm(needed) >= evenMm(plan.spacingMm)) break;
            if (plan.refinements.empty() ||
                (plan.refinements.size() == 1 && evenMm(needed) > 2 * evenMm(plan.refinements[0].spacingMm)))
                plan.refinements.insert(plan.refinements.begin(), {needed});
            plan.refinements.front().classes.push_back(target);
        }
        for (Refinement& refinement : plan.refinements) boundWork(refinement);
        std::erase_if(plan.refinements, [&](const Refinement& refinement) {
            return worthwhileRatio * evenMm(refinement.spacingMm) >= evenMm(plan.spacingMm);
        });
    }

private:
    [[nodiscard]] double thicknessMm(int target) const { return median(shapes_.at(target), &LabelShape::thicknessMm); }

    [[nodiscard]] Mm3 noFinerThanScans(double even) const {
        return {std::max(even, nativeMm_[0]), std::max(even, nativeMm_[1]), std::max(even, nativeMm_[2])};
    }

    // A patch then spans about two balls of that thickness.
    [[nodiscard]] Mm3 neededFor(int target) const { return noFinerThanScans(5.5 * thicknessMm(target) / patchSide_); }

    // A skeleton's ribs are thin, but their boxes fill the scan.
    void boundWork(Refinement& refinement) const {
        std::ranges::sort(refinement.classes);
        double volumeMm3 = 0;
        for (const int target : refinement.classes)
            volumeMm3 += std::pow(evenMm(medians(shapes_.at(target), &LabelShape::extentMm)), 3);
        const double leastMm = std::min(std::cbrt(volumeMm3), evenMm(extentMm_)) / std::cbrt(6 * budget_.caseVoxels);
        for (double& spacingMm : refinement.spacingMm) spacingMm = std::max(spacingMm, leastMm);
    }

    const ShapesByClass& shapes_;
    const Budget& budget_;
    double patchSide_;
    Mm3 nativeMm_, extentMm_;
    double affordableMm_;
    double visibleMm_ = 1e9;  ///< Beyond it a label, or the smallest tenth of the pieces, would blur away.
    std::vector<int> thinnestFirst_;
};

// An organ is much the same size in every patient, and comes in one piece or two. A lesion may come in any number.
std::map<int, int> planPieces(const ShapesByClass& shapes) {
    std::map<int, int> mostPieces;
    for (const auto& [target, ofClass] : shapes) {
        const double small = quantile(ofClass, 0.1, &LabelShape::volumeMm3);
        const double largest = quantile(ofClass, 1, &LabelShape::volumeMm3);
        const double usual = median(ofClass, &LabelShape::allPieces);
        if (ofClass.size() >= 3 && largest <= 4 * small && usual <= 2)
            mostPieces[target] = static_cast<int>(std::max(usual, quantile(ofClass, 1, &LabelShape::pieces)));
    }
    return mostPieces;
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

std::vector<InputChannel> typicalInputsOf(const std::vector<Fingerprint>& cases) {
    std::vector<std::vector<InputChannel>> scans(cases.size());
    std::ranges::transform(cases, scans.begin(), &Fingerprint::inputs);
    return typicalInputs(scans, static_cast<int>(median(cases, [](const Fingerprint& one) { return one.channels; })));
}

const std::vector<Budget>& budgets() {
    static const std::vector<Budget> all{
        {6e5, 42 * 42 * 42, {{32, 1, 1}, {64, 2, 1}, {96, 2, 1}, {128, 1, 0}}},
        {1.4e6, 64 * 64 * 64, {{32, 2, 2}, {64, 2, 2}, {96, 2, 1}, {128, 2, 0}}},
        {5e6, 96 * 96 * 96, {{48, 2, 2}, {96, 2, 2}, {160, 2, 1}, {256, 2, 0}}},
        {16e6, 128 * 128 * 128, {{48, 2, 2}, {96, 2, 2}, {160, 2, 1}, {256, 2, 1}, {320, 2, 0}}}};
    return all;
}

double evenMm(const Mm3& spacingMm) { return std::cbrt(spacingMm[0] * spacingMm[1] * spacingMm[2]); }

std::string describePlan(const Model& model) {
    const Plan& plan = model.plan;
    const NetworkType& network = *plan.architecture.network;
    std::string text =
        std::format("{}{:.2f} M parameters, patches of {} x {} x {}",
                    network.sizedToDevice() ? "" : std::format("{} of ", network.name),
                    static_cast<double>(model.weights.size()) / 1e6, plan.patch.x, plan.patch.y, plan.patch.z);
    if (model.info.classAgnostic()) return text;
    const auto at = [](const Mm3& mm) { return std::format(" at {:.3g} x {:.3g} x {:.3g} mm", mm[0], mm[1], mm[2]); };
    text += plan.resized ? " for the whole scan" : at(plan.spacingMm);
    for (const auto& [spacingMm, classes] : plan.refinements)
        text += ", then" + at(spacingMm) + " around " +
                (classes.size() == 1 ? '"' + model.info.labels[classes[0] - 1].name + '"'
                                     : std::format("{} labels", classes.size()));
    return text;
}

int clickReachFor(Size3 patch) {
    const double side = std::cbrt(static_cast<double>(patch.voxels()));
    return std::max(Architecture::leastClickReach,
                    static_cast<int>(std::lround(Architecture::leastClickReach * side / 48)));
}

Plan planFor(const std::vector<Fingerprint>& cases, const LabelScheme& labels, const Budget& budget,
             const PlanLimits& limits) {
    ShapesByClass shapes;
    for (const Fingerprint& one : cases)
        for (const LabelShape& shape : one.shapes) shapes[shape.target].push_back(shape);
    const auto& given = limits.patch;
    const double patchVoxels = given ? 1.0 * (*given)[0] * (*given)[1] * (*given)[2] : budget.patchVoxels;

    Plan plan{.architecture = {}, .patch = {}, .mostPieces = planPieces(shapes)};
    if (limits.spacingMm)
        plan.spacingMm = *limits.spacingMm;
    else
        SpacingPlanner(cases, shapes, budget, std::cbrt(patchVoxels)).plan(plan, labels, limits.refines);
    plan.patch = given ? Size3{(*given)[0], (*given)[1], (*given)[2]}
                       : planPatch(medians(cases, &Fingerprint::extentMm), plan.atScale(plan.scales() - 1).spacingMm,
                                   patchVoxels);
    const std::vector<InputChannel> inputs = typicalInputsOf(cases);
    plan.architecture = {static_cast<int>(inputs.size()), static_cast<int>(labels.size()) + 1, budget.levels};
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
