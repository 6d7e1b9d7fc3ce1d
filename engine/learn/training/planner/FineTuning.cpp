#include "engine/learn/training/planner/FineTuning.h"

#include <cmath>
#include <format>
#include <tuple>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/core/volume/Scheme.h"

namespace limn::learn {
namespace {

void warnOfParent(const Parent& parent, const std::string& text) { parent.warn(parent.file.string() + ": " + text); }

std::vector<ClassRegion> regionsFor(const Parent& parent, const Plan& planned, const LabelScheme& labels) {
    if (!planned.regions.empty()) return planned.regions;
    const LabelScheme named = namedAsIn(labels, parent.model.info.labels);
    const auto classFor = [&](int target) {
        const std::string& name = parent.model.info.labels[target - 1].name;
        const Label* same = findLabel(named, name);
        if (same == nullptr)
            throw Error(parent.file, std::format("needs the label \"{}\", which these cases lack.", name));
        return static_cast<int>(same - named.data()) + 1;
    };
    if (labels.size() > parent.model.info.labels.size())
        throw Error(
            parent.file,
            "has an output for each of its own labels, and can learn no other. Name those alone with --labels.");
    std::vector<ClassRegion> regions = parent.model.plan.regions;
    for (ClassRegion& region : regions) {
        std::ranges::transform(region.classes, region.classes.begin(), classFor);
        region.paints = classFor(region.paints);
    }
    return regions;
}

void fitToLabels(Plan& plan, const Parent& parent, const Plan& planned, const LabelScheme& labels) {
    plan.architecture.classes = planned.architecture.classes;
    int& background = plan.architecture.backgroundChannel;
    const int last = plan.architecture.classes - 1;
    background = background == parent.model.plan.architecture.classes - 1 ? last : std::min(background, last);
    if (!plan.regions.empty()) plan.regions = regionsFor(parent, planned, labels);
    plan.architecture.regions = static_cast<int>(plan.regions.size());

    const LabelScheme named = namedAsIn(labels, parent.model.info.labels);
    std::string dropped;
    for (const Label& label : parent.model.info.labels)
        if (findLabel(named, label.name) == nullptr) dropped += (dropped.empty() ? "\"" : ", \"") + label.name + '"';
    if (!dropped.empty())
        warnOfParent(parent,
                     "knows labels that these cases do not have by name, and will forget them: " + dropped + ".");
}

void fitToSpacing(Plan& plan, const Parent& parent, const Plan& planned) {
    const auto voxelMm = [](const Plan& of) { return std::cbrt(of.spacingMm[0] * of.spacingMm[1] * of.spacingMm[2]); };
    if (std::abs(std::log(voxelMm(plan) / voxelMm(planned))) <= std::log(3)) return;
    warnOfParent(
        parent, std::format("works at about {:.2g} mm, and these cases call for {:.2g} mm, which is used in its place.",
                            voxelMm(plan), voxelMm(planned)));
    plan.spacingMm = planned.spacingMm;
    if (plan.architecture.granule() == planned.architecture.granule()) plan.patch = planned.patch;
}

// The parent's, in its order, with what it does not say of them filled in from the cases. Throws ForeignScan.
std::vector<InputChannel> inheritedInputs(const ModelInfo& parent, const std::vector<InputChannel>& ofCases) {
    std::vector<InputChannel> inputs = parent.inputs;
    inputs.resize(parent.imageChannels);
    const std::vector<int> order = matchInputs(inputs, ofCases);
    for (std::size_t place = 0; place < inputs.size(); ++place) {
        InputChannel& input = inputs[place];
        const InputChannel& found = ofCases[order[place]];
        if (!found.name.empty()) input.name = found.name;
        if (input.modality.empty()) input.modality = found.modality;
        if (input.units == Units::Unknown) input.units = found.units;
        if (!input.range) input.range = found.range;
    }
    return inputs;
}

}  // namespace

void followParent(Model& model, const Parent& parent, const Recipe& recipe) {
    const Plan planned = std::exchange(model.plan, parent.model.plan);
    Plan& plan = model.plan;
    // Any other model's preprocessing was chosen by its makers, and not planned.
    const bool wasPlanned = plan.architecture.prompts->planned && !recipe.spacingMm && !recipe.intensity;
    bool replansIntensity = false;
    try {
        model.info.inputs = inheritedInputs(parent.model.info, model.info.inputs);
    } catch (const ForeignScan& objection) {
        if (parent.model.info.imageChannels != planned.architecture.imageInputs)
            throw Error(parent.file,
                        std::format("takes {} channel(s), and these cases have {}. Start from another model.",
                                    parent.model.info.imageChannels, planned.architecture.imageInputs));
        if (!wasPlanned)
            throw Error(parent.file,
                        std::format("cannot be fine-tuned on scans like these. {} Start from another model.",
                                    objection.what()));
        warnOfParent(parent, std::format("was made for other scans, and will learn these anew. {}", objection.what()));
        replansIntensity = true;
    }
    if (replansIntensity || (wasPlanned && plan.intensity == Intensity::Fixed && model.info.inputs[0].modality != "CT"))
        std::tie(plan.intensity, plan.centre, plan.spread) =
            std::tie(planned.intensity, planned.centre, planned.spread);
    fitToLabels(plan, parent, planned, model.info.labels);
    if (!wasPlanned) return;
    fitToSpacing(plan, parent, planned);
    plan.robust = planned.robust;
}

}  // namespace limn::learn
