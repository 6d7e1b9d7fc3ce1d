#include "engine/learn/training/planner/FineTuning.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <span>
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
    for (Refinement& refinement : plan.refinements) {
        std::vector<int> classes;
        for (const int target : refinement.classes)
            if (const Label* same = findLabel(named, parent.model.info.labels[target - 1].name))
                classes.push_back(static_cast<int>(same - named.data()) + 1);
        refinement.classes = classes;
    }
    std::erase_if(plan.refinements, [](const Refinement& refinement) { return refinement.classes.empty(); });
    plan.mostPieces = plan.architecture.prompts->planned ? planned.mostPieces : std::map<int, int>();

    std::string dropped;
    for (const Label& label : parent.model.info.labels)
        if (findLabel(named, label.name) == nullptr) dropped += (dropped.empty() ? "\"" : ", \"") + label.name + '"';
    if (constexpr std::size_t longest = 200; dropped.size() > longest)
        dropped = dropped.substr(0, dropped.rfind(", ", longest)) + " and more";
    if (!dropped.empty())
        warnOfParent(parent,
                     "knows labels that these cases do not have by name, and will forget them: " + dropped + ".");
}

double ratioOf(const std::array<double, 3>& oneMm, const std::array<double, 3>& otherMm) {
    return std::max(evenMm(oneMm) / evenMm(otherMm), evenMm(otherMm) / evenMm(oneMm));
}

void fitToSpacing(Plan& plan, const Parent& parent, const Plan& planned) {
    const auto finestOf = [](const Plan& of) { return of.atScale(of.scales() - 1).spacingMm; };
    if (ratioOf(plan.spacingMm, planned.spacingMm) <= 3) return;
    if (!plan.architecture.prompts->refines() && ratioOf(plan.spacingMm, finestOf(planned)) <= 3) return;
    warnOfParent(
        parent, std::format("works at about {:.2g} mm, and these cases call for {:.2g} mm, which is used in its place.",
                            evenMm(plan.spacingMm), evenMm(planned.spacingMm)));
    plan.spacingMm = planned.spacingMm;
    plan.refinements = plan.architecture.prompts->refines() ? planned.refinements : std::vector<Refinement>();
    if (plan.architecture.granule() == planned.architecture.granule()) plan.patch = planned.patch;
}

// A spacing or a patch that the parent has learned at is worth more than one that suits slightly better.
void takePlan(Plan& plan, const Plan& planned) {
    const Plan before = plan;
    const auto settled = [&](std::array<double, 3> spacingMm) {
        for (int scale = 0; scale < before.scales(); ++scale)
            if (const auto known = before.atScale(scale).spacingMm; ratioOf(known, spacingMm) < 1.14) return known;
        return spacingMm;
    };
    plan.spacingMm = settled(planned.spacingMm);
    plan.refinements = planned.refinements;
    for (Refinement& refinement : plan.refinements) refinement.spacingMm = settled(refinement.spacingMm);
    plan.architecture = planned.architecture;
    if (before.architecture.levels.size() > planned.architecture.levels.size() &&
        before.architecture.levels[0] == planned.architecture.levels[0])
        plan.architecture.levels = before.architecture.levels;
    for (int axis = 0; axis < 3; ++axis)
        if (std::abs(planned.patch[axis] - before.patch[axis]) > 8) plan.patch = planned.patch;
    plan.reason = planned.reason;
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

// For each of the child's channels, the other model's channel that means the same, or -1.
using ChannelMap = std::vector<int>;

ChannelMap matchClasses(const Model& child, const Model& from) {
    ChannelMap classes{0};
    for (const Label& label : namedAsIn(child.info.labels, from.info.labels)) {
        const Label* same = findLabel(from.info.labels, label.name);
        classes.push_back(same == nullptr ? -1 : static_cast<int>(same - from.info.labels.data()) + 1);
    }
    classes.resize(child.plan.architecture.classes, -1);
    return classes;
}

ChannelMap matchInputChannels(const Architecture& ours, const Architecture& theirs, const ChannelMap& classes) {
    ChannelMap inputs(ours.inputs(), -1);
    for (int channel = 0; channel < std::min(ours.imageInputs, theirs.imageInputs); ++channel)
        inputs[channel] = channel;
    if (ours.prompts->encode != theirs.prompts->encode || !ours.prompts->takesPrompts()) return inputs;
    for (int target = 0; target < ours.classes; ++target) {
        if (classes[target] < 0) continue;
        inputs[ours.imageInputs + ours.guidanceChannel(target)] =
            theirs.imageInputs + theirs.guidanceChannel(classes[target]);
        if (ours.prompts->showsMask && target > 0)
            inputs[ours.imageInputs + ours.classes + target - 1] =
                theirs.imageInputs + theirs.classes + classes[target] - 1;
    }
    return inputs;
}

ChannelMap matchOutputs(const Plan& child, const Plan& from, const ChannelMap& classes) {
    if (child.regions.empty() && from.regions.empty()) return classes;
    ChannelMap outputs(child.architecture.outputs(), -1);
    for (std::size_t region = 0; region < child.regions.size(); ++region)
        if (const auto same = std::ranges::find(from.regions, child.regions[region].name, &ClassRegion::name);
            same != from.regions.end())
            outputs[region] = static_cast<int>(same - from.regions.begin());
    return outputs;
}

ChannelMap inCells(const ChannelMap& channels, int cell) {
    ChannelMap cells;
    for (const int channel : channels)
        for (int corner = 0; corner < cell; ++corner) cells.push_back(channel < 0 ? -1 : cell * channel + corner);
    return cells;
}

ChannelMap leadingChannels(int count, int available, int rest) {
    ChannelMap channels(count);
    for (int channel = 0; channel < count; ++channel) channels[channel] = channel < available ? channel : rest;
    return channels;
}

}  // namespace

Model networkToFineTune(Model model, const LabelScheme& labels, const std::filesystem::path& file,
                        const std::function<void(const std::string&)>& warn) {
    if (model.members.empty()) return model;
    const auto best = std::ranges::max_element(model.members, {}, [&](const Model& member) {
        return std::ranges::count_if(
            labels, [&](const Label& label) { return findLabel(member.info.labels, label.name) != nullptr; });
    });
    if (model.members.size() > 1)
        warn(std::format("{}: has {} networks. Number {} is fine-tuned alone, since none knows more of these labels.",
                         file.string(), model.members.size(), best - model.members.begin() + 1));
    best->info.id = model.info.id;
    best->info.licence = model.info.licence;
    return std::move(*best);
}

bool canBeReplanned(const Model& parent, const Recipe& recipe) {
    const Architecture& architecture = parent.plan.architecture;
    return architecture.prompts->planned && recipe.prompts->planned && architecture.network == recipe.network &&
           parent.plan.regions.empty();
}

bool gainsLabels(const LabelScheme& ofParent, const LabelScheme& labels) {
    return std::ranges::any_of(namedAsIn(labels, ofParent),
                               [&](const Label& label) { return findLabel(ofParent, label.name) == nullptr; });
}

Budget budgetNearest(const Plan& plan) {
    const std::vector<Architecture::Level>& levels = plan.architecture.levels;
    Budget nearest = budgets().front();
    for (const Budget& budget : budgets())
        if (budget.levels[0].width <= levels[0].width && budget.levels[0].encoders <= levels[0].encoders &&
            (budget.levels[0].width > nearest.levels[0].width ||
             budget.levels[0].encoders > nearest.levels[0].encoders || budget.levels.size() <= levels.size()))
            nearest = budget;
    return nearest;
}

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
    if (parent.replans) takePlan(plan, planned);
    if (!plan.architecture.prompts->planned) return;
    if (recipe.patch) plan.patch = fittedPatch(*recipe.patch, plan.architecture);
    if (recipe.spacingMm) std::tie(plan.spacingMm, plan.refinements) = std::tie(planned.spacingMm, planned.refinements);
    if (!wasPlanned) return;
    fitToSpacing(plan, parent, planned);
    plan.robust = planned.robust;
}

void inheritWeights(Model& child, const Model& from) {
    const int cell = child.plan.architecture.network->layout == NetworkType::Layout::Cells ? 8 : 1;
    const bool bothAgnostic = child.info.classAgnostic() && from.info.classAgnostic();
    const Architecture &ours = child.plan.architecture, &theirs = from.plan.architecture;
    const ChannelMap classes = matchClasses(child, from);
    // One class-agnostic model's channels begin with another's. Further outputs start as copies of its last.
    const ChannelMap inputs = inCells(
        bothAgnostic ? leadingChannels(ours.inputs(), theirs.inputs(), -1) : matchInputChannels(ours, theirs, classes),
        cell);
    const ChannelMap outputs =
        inCells(bothAgnostic ? leadingChannels(ours.outputs(), theirs.outputs(), theirs.outputs() - 1)
                             : matchOutputs(child.plan, from.plan, classes),
                cell);
    const bool growsInPlace = ours.network->sizedToDevice();
    const auto mapOf = [&](Layer::Meaning meaning, int count, int available) {
        if (meaning == Layer::Meaning::Features)
            return leadingChannels(count, count == available || growsInPlace ? available : 0, -1);
        return meaning == Layer::Meaning::Inputs ? inputs : outputs;
    };
    const bool hasBackground = child.plan.regions.empty() && from.plan.regions.empty();

    const std::vector<Layer> sources = from.plan.architecture.layers();
    for (const Layer& layer : child.plan.architecture.layers()) {
        const auto source = std::ranges::find(sources, layer.name, &Layer::name);
        if (source == sources.end() && growsInPlace)
            for (float& weight : std::span(child.weights).subspan(layer.weightAt, layer.weightCount())) weight /= 16;
        if (source == sources.end() || source->kernel != layer.kernel) continue;
        const ChannelMap ins = mapOf(layer.ins, layer.in, source->in), outs = mapOf(layer.outs, layer.out, source->out);
        const bool transposed = layer.kind == Layer::Kind::Transposed;
        for (int channel = 0; transposed && channel < layer.biasCount(); ++channel)
            if (ins[channel] >= 0) child.weights[layer.biasAt + channel] = from.weights[source->biasAt + ins[channel]];

        const std::int64_t taps = layer.taps();
        for (int out = 0; out < layer.out; ++out) {
            // A new label starts as a slightly less likely background, so it takes nothing from the others.
            const bool newLabel = hasBackground && layer.outs == Layer::Meaning::Outputs && outs[out] < 0;
            const int row = newLabel ? out % cell : outs[out];
            if (row < 0) continue;
            if (layer.hasBias && !transposed)
                child.weights[layer.biasAt + out] = from.weights[source->biasAt + row] - (newLabel ? 1.F : 0.F);
            for (int tap = 0; tap < taps; ++tap)
                for (int in = 0; in < layer.in; ++in)
                    if (ins[in] >= 0)
                        child.weights[layer.weightAt + (out * taps + tap) * layer.in + in] =
                            from.weights[source->weightAt + (row * taps + tap) * source->in + ins[in]];
                    else if (layer.ins == Layer::Meaning::Inputs ? bothAgnostic : growsInPlace)
                        child.weights[layer.weightAt + (out * taps + tap) * layer.in + in] = 0;
        }
    }
}

}  // namespace limn::learn
