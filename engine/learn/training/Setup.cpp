#include "engine/learn/training/Setup.h"

#include <algorithm>
#include <format>
#include <set>
#include <tuple>

#include "engine/core/Error.h"
#include "engine/core/segmenter/Ensemble.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/core/segmenter/InputProfile.h"
#include "engine/core/volume/Scheme.h"
#include "engine/learn/runtime/data/Random.h"
#include "engine/learn/runtime/inference/Predictor.h"
#include "engine/learn/runtime/model/ModelFile.h"
#include "engine/learn/training/Affordable.h"
#include "engine/learn/training/planner/FineTuning.h"
#include "engine/learn/training/planner/Planner.h"

namespace limn::learn {
namespace {

// From cases spread over the list; a few dozen tell as much as all of them. Faults are reported when cases are cached.
std::vector<Fingerprint> survey(const TrainingJob& job, CaseReader& reader, StageClock& clock) {
    const Recipe& recipe = job.recipe;
    const std::size_t enough = recipe.patch && recipe.intensity && (recipe.spacingMm || recipe.resizes) ? 5 : 24;
    const std::size_t stride = job.cases.size() / enough + 1;
    std::vector<Fingerprint> prints;
    std::string firstFault;
    using std::chrono::steady_clock;
    // Ranks must come to the same plan, so they cannot go by the clock.
    const steady_clock::time_point enoughTime = job.deadline && job.group->size() == 1
                                                    ? steady_clock::now() + (*job.deadline - steady_clock::now()) / 4
                                                    : steady_clock::time_point::max();
    std::set<int> seen;
    // The other cases are searched only for a label that those lack, if its size matters.
    const auto lacksSome = [&] {
        return prints.empty() || (recipe.prompts->refines() && !recipe.spacingMm && seen.size() < job.labels.size());
    };
    for (std::size_t first = 0; first < stride; ++first)
        for (std::size_t index = first; index < job.cases.size() && (first == 0 || lacksSome()); index += stride) {
            if (job.cases[index].validation) continue;
            if (!prints.empty() && steady_clock::now() > enoughTime) break;
            clock.enter(Stage::Wait, Work::readingCases, job.cases[index].id);
            try {
                prints.push_back(reader.survey(job.cases[index]));
                for (const LabelShape& shape : prints.back().shapes) seen.insert(shape.target);
            } catch (const Error& fault) {
                if (job.source.stopsAt && job.source.stopsAt(fault)) throw;
                if (firstFault.empty()) firstFault = std::string(" ") + fault.what();
            }
        }
    if (prints.empty()) throw Error("There is no labelled case to learn from." + firstFault);
    return prints;
}

void addTermsOf(const ModelInfo& teacher, ModelInfo& info) {
    const ModelInfo both = infoOfEnsemble({info, teacher});
    std::tie(info.licence, info.trainedOn) = std::tie(both.licence, both.trainedOn);
}

Model resumed(const TrainingJob& job) {
    Model model = readModel(job.resumeFrom, job.parts);
    if (!model.learnsAnyLabel() && !sameForTraining(model.info.labels, job.labels))
        throw Error(job.resumeFrom, "is a checkpoint of other labels. Start again without --resume.");
    if (!model.learnsAnyLabel()) model.info.labels = job.labels;  // Their nesting may be news.
    addTermsOf(job.teacher, model.info);
    return model;
}

// With each scan normalised by itself on request, a dataset may mix CT with MR.
void allowMixture(std::vector<InputChannel>& inputs, const std::vector<Fingerprint>& prints) {
    for (const Fingerprint& print : prints) try {
            if (print.inputs.size() == inputs.size()) std::ignore = matchInputs(inputs, print.inputs);
        } catch (const ForeignScan&) {
            for (InputChannel& input : inputs) input = {input.name};
        }
}

// A window that starts well below zero is one of Hounsfield units, and makes a blank of anything else.
void requireCtForWindow(const Recipe& recipe, const std::vector<InputChannel>& inputs) try {
    if (recipe.intensity == Intensity::Window && isHounsfieldWindow(recipe.window[0]) && inputs.size() == 1)
        std::ignore = matchInputs({hounsfieldInput()}, inputs);
} catch (const ForeignScan& objection) {
    throw Error(std::format(
        "The recipe {} has a window for CT, which does not suit scans like these. {} Give a copy of it another "
        "model.window or model.intensity.",
        recipe.name, objection.what()));
}

void requireRepeatableOnGpu(const Architecture& architecture) {
    if (std::ranges::count(architecture.graph().operations, Operation::Kind::Trilinear, &Operation::kind) > 0)
        throw Error(
            std::format("A {} cannot be trained with --deterministic on a GPU: its enlargement has no such gradient.",
                        architecture.network->name));
}

Model plannedModel(const std::vector<Fingerprint>& prints, const Budget& budget, const TrainingJob& job) {
    const Recipe& recipe = job.recipe;
    Model model{{.recipe = recipe.name, .labels = job.labels, .inputs = typicalInputsOf(prints)},
                planFor(prints, job.labels, budget, {recipe.spacingMm, recipe.patch, recipe.prompts->refines()}),
                {}};
    applyRecipe(recipe, job.labels, model.plan);
    model.info.imageChannels = model.plan.architecture.imageInputs;
    return model;
}

void takeRoi(Plan& plan, const TrainingJob& job) {
    if (const auto& roi = job.windows.roi; roi && (job.recipe.patch || !plan.architecture.prompts->planned)) {
        checkWindow(plan.architecture, *roi);
        plan.patch = {(*roi)[0], (*roi)[1], (*roi)[2]};
    }
}

Model planFromCases(const std::vector<Fingerprint>& prints, const std::optional<Model>& parent,
                    const TrainingJob& job) {
    const bool inherits = parent && !parent->info.classAgnostic();
    const bool replans = inherits && canBeReplanned(*parent, job.recipe) &&
                         (job.replans || gainsLabels(parent->info.labels, job.labels));
    const auto onTrial = [&](const Budget& budget) {
        Model trial = plannedModel(prints, budget, job);
        trial.weights = trial.plan.architecture.randomWeights(0);
        return trial;
    };
    Affordable chosen{inherits ? budgetNearest(parent->plan) : Budget{}};
    if (!inherits || replans)
        if (Affordable now = affordableFor(job, onTrial); now.budget.patchVoxels >= chosen.budget.patchVoxels)
            chosen = std::move(now);
    Model model = plannedModel(prints, chosen.budget, job);
    Plan& plan = model.plan;
    plan.reason += (plan.reason.empty() || chosen.reason.empty() ? "" : " ") + chosen.reason;
    if (inherits)
        followParent(model, {*parent, job.startFrom, job.warn, replans}, job.recipe);
    else
        requireCtForWindow(job.recipe, model.info.inputs);

    takeRoi(plan, job);
    if (!inherits)
        plan.architecture.clickReach =
            plan.architecture.prompts->showsMask ? clickReachFor(plan.patch) : Architecture::leastClickReach;
    if ((plan.intensity != Intensity::Fixed && plan.intensity != Intensity::Window) || !plan.pipeline.empty())
        for (InputChannel& input : model.info.inputs) input.range.reset();
    if (job.recipe.intensity == Intensity::PerScan && plan.intensity == Intensity::PerScan)
        allowMixture(model.info.inputs, prints);
    plan.needsSpacing = !plan.resized && !plan.keepsSpacing &&
                        2 * std::ranges::count_if(prints, &Fingerprint::hasSpacing) >= std::ssize(prints);
    model.info.imageChannels = plan.architecture.imageInputs;
    return model;
}

}  // namespace

Model firstModel(const TrainingJob& job, CaseReader& reader, StageClock& clock) {
    if (!job.resumeFrom.empty()) return resumed(job);
    const SampleGenerator* generator = job.recipe.generator;
    const int labelCount = static_cast<int>(job.labels.size());
    if (generator == nullptr && (labelCount == 0 || labelCount >= outsideScan))
        throw Error(std::format("A model learns from 1 to {} labels, and there are {}.", outsideScan - 1, labelCount));

    std::optional<Model> parent;
    if (!job.startFrom.empty())
        parent = networkToFineTune(readModel(job.startFrom, job.parts), job.labels, job.startFrom, job.warn);
    Model model{{.recipe = job.recipe.name, .labels = job.labels}, {}, {}};
    if (generator != nullptr) {
        model.plan = generator->plan();
        if (!job.anatomies) model.info.licence = generator->licence;
    } else if (parent && parent->learnsAnyLabel()) {
        model.info.labels.clear();
        takeRoi(model.plan = parent->plan, job);
    } else {
        const std::vector<Fingerprint> prints = survey(job, reader, clock);
        if (job.group->size() > 1) clock.enter(Stage::Sync);  // For the first rank's choice of a size.
        model = planFromCases(prints, parent, job);
    }

    model.weights = model.plan.architecture.randomWeights(Random(job.seed).bits());
    if (!parent && generator == nullptr && !job.starter.empty()) parent = readModel(job.starter, job.parts);
    if (parent && parent->plan.architecture.network != model.plan.architecture.network) parent.reset();
    if (job.deterministic && job.device.isCuda()) requireRepeatableOnGpu(model.plan.architecture);
    if (parent) {
        if (job.replans && parent->trainingState["average"].size() == parent->weights.size()) {
            parent->weights = parent->trainingState["average"];
            model.info.steps = parent->info.steps;
        }
        inheritWeights(model, *parent);
        // The starter sets no terms for what is learned from it; other models may.
        if (generator != nullptr || parent->info.recipe != "starter") model.info.licence = parent->info.licence;
        model.info.trainedOn = parent->info.trainedOn;
        model.info.ancestry = parent->info.ancestry;
        model.info.ancestry.push_back(parent->info.id);
    }
    addTermsOf(job.teacher, model.info);
    if (!job.recipe.licence.empty() && (generator != nullptr || model.info.licence.empty()))
        model.info.licence = job.recipe.licence;
    return model;
}

}  // namespace limn::learn
