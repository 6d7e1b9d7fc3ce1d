#include "engine/learn/families/nnunet/exchange/Exchange.h"

#include <format>

#include "engine/core/segmenter/InputProfile.h"
#include "engine/learn/families/nnunet/exchange/Checkpoint.h"
#include "engine/learn/families/nnunet/exchange/DatasetFile.h"
#include "engine/learn/families/nnunet/exchange/InteractiveSettings.h"
#include "engine/learn/families/nnunet/exchange/Plans.h"
#include "engine/learn/families/nnunet/exchange/Tasks.h"
#include "engine/learn/families/nnunet/exchange/TrainedFolder.h"
#include "engine/learn/families/nnunet/networks/Networks.h"
#include "engine/learn/runtime/model/ModelFile.h"

namespace limn::learn::nnunet {
namespace {

using Path = std::filesystem::path;

/// All but the weights. `task` is null unless the folder is one of its parts.
Model describedModel(const TrainedFolder& folder, const Training& training, const std::string& storedAs,
                     const Task* task) {
    Model model{{.recipe = "import"},
                {.architecture = {.prompts = &withoutPrompts}, .patch = {}, .intensity = Intensity::Fixed},
                {}};
    Plan& plan = model.plan;
    Pipeline pipeline;
    const Path settings = folder.interactiveSettings(), plansFile = folder.path / "plans.json";
    const Json plans = folder.json("plans.json"),
               configuration = blaming(plansFile, [&] { return configurationOf(plans, training.configuration); });
    blaming(plansFile, [&] { readNetwork(configuration, plan, pipeline); });
    if (settings.empty()) {
        blaming(folder.path / "dataset.json", [&] {
            const Json dataset = folder.json("dataset.json");
            readChannels(dataset, model);
            readLabels(dataset, model);
            pipeline.fileEnding = dataset.value("file_ending", pipeline.fileEnding);
        });
        blaming(plansFile, [&] { readPreprocessing(plans, configuration, plan, pipeline); });
    } else {
        blaming(folder.path / settings, [&] { readInteractiveSettings(folder.json(settings), pipeline); });
        plan.architecture.prompts = &interactivePrompts;
        plan.keepsSpacing = true;
    }
    for (const int axis : task == nullptr ? training.mirroredAxes : std::vector<int>())
        plan.mirroring.axes.push_back((pipeline.flat ? 1 : 2) - axis);
    if (!storedAs.empty()) pipeline.storedAs = storedAs;
    if (task != nullptr) std::tie(pipeline.storedAs, pipeline.reader) = std::pair("RAS", "NibabelIOWithReorient");
    for (std::size_t index = 0; index < model.info.inputs.size(); ++index) {
        InputChannel& input = model.info.inputs[index];
        if (task != nullptr) input = {task->modality, task->modality};
        if (input.modality == "CT" && isHounsfieldWindow(static_cast<float>(pipeline.channels[index].low)))
            input.units = Units::Hounsfield;
    }
    model.info.takesPrompts = !settings.empty();
    plan.pipeline = textOf(pipeline);
    blaming(plansFile, [&] {  // What could not be read back is not written.
        std::ignore = pipelineOf(modelDescribed(describe(model), modelParts()).plan);
    });
    return model;
}

Model modelOf(const TrainedFolder& folder, const Path& checkpoint, const std::string& storedAs,
              const Task* task = nullptr) {
    const Training training = blaming(checkpoint, [&] { return readTraining(checkpoint); });
    if (training.trainer.find("Primus") != std::string::npos)
        throw Error(checkpoint, "cannot be imported: its trainer " + training.trainer +
                                    " builds a transformer, which is not supported.");
    Model model = describedModel(folder, training, storedAs, task);
    model.weights = blaming(
        checkpoint, [&] { return readWeights(checkpoint, model.plan.architecture, pipelineOf(model.plan).flat); });
    if (const Path settings = folder.interactiveSettings(); !settings.empty())
        blaming(folder.path / settings, [&] { useUsualChannels(folder.json(settings), model); });
    model.info.id = idOf(model.weights);
    return model;
}

void collectValues(const Json& nested, std::vector<LabelValue>& values) {
    if (!nested.is_array()) return values.push_back(nested);
    for (const Json& inner : nested) collectValues(inner, values);
}

void addPostprocessing(const TrainedFolder& folder, ModelInfo& model, ImportNotes& notes) {
    std::vector<Path> places = subfoldersOf(folder.path);
    std::erase_if(places, [](const Path& place) { return !place.filename().string().starts_with("crossval_results"); });
    places.push_back(folder.path);
    std::ranges::stable_sort(places, std::greater{},
                             [](const Path& place) { return place.native().size(); });  // Of most folds first.
    for (const Path& place : places) {
        const Path file = place / "postprocessing.json";
        if (!std::filesystem::exists(file)) {
            if (std::filesystem::exists(place / "postprocessing.pkl"))
                notes.emplace_back("Its postprocessing.pkl has no postprocessing.json beside it, and is not applied.");
            continue;
        }
        blaming(file, [&] {
            const Json steps = folder.json(file);
            for (const std::string function : steps.at("postprocessing_fns")) {
                if (function != "remove_all_but_largest_component_from_segmentation")
                    throw Error("its step " + function + " is not supported");
                const Json& values =
                    steps.at("postprocessing_kwargs").at(model.keepsLargest.size()).at("labels_or_regions");
                collectValues(values, model.keepsLargest.emplace_back());
            }
        });
        if (!model.keepsLargest.empty())
            notes.emplace_back(std::format("It keeps only the largest pieces, as {} says.",
                                           file.lexically_relative(folder.path).string()),
                               "--no-postprocessing leaves that out.");
        return;
    }
}

Model modelOfFolds(const TrainedFolder& folder, const std::vector<Path>& checkpoints, const ImportSettings& given,
                   ImportNotes& notes) {
    if (checkpoints.size() > 1 && !folder.interactiveSettings().empty())
        throw Error(folder.path, "has several folds, and nnInteractive runs one (--folds chooses it).");
    std::vector<Model> folds;
    for (const Path& checkpoint : checkpoints) {
        const Plan& plan = folds.emplace_back(modelOf(folder, checkpoint, given.storedAs)).plan;
        if (plan.architecture != folds.front().plan.architecture)
            throw Error(checkpoint, "cannot be imported: its network is not that of the other folds.");
    }
    const std::string pipeline = folds.front().plan.pipeline;
    Model model = folds.size() == 1 ? std::move(folds.front()) : modelOfMembers(std::move(folds));
    model.plan.pipeline = pipeline;
    model.info.licence = folder.licence();
    if (given.postprocesses) addPostprocessing(folder, model.info, notes);
    if (!model.info.classAgnostic() && pipelineOf(model.plan).storedAs.empty())
        notes.emplace_back("Like nnU-Net, it takes each scan in the order in which its file is stored.",
                           "If that can differ from the training's files, give --orientation.");
    return model;
}

Model modelOfTask(const Task& task, const TrainedFolder& onePart) {
    std::vector<Model> parts;
    LabelScheme labels;
    for (const Path& path : partsBeside(onePart.path, task)) {
        const TrainedFolder folder{path, onePart.readText};
        const int count = task.parts[parts.size()].labels;
        ModelInfo& part = parts.emplace_back(modelOf(folder, folder.checkpoints({0}).front(), {}, &task)).info;
        if (std::ssize(part.labels) != count || part.imageChannels != 1 || !parts.back().plan.regions.empty())
            throw Error(
                path / "dataset.json",
                std::format("has {} labels, and this part of TotalSegmentator's task {} has {}, in one channel.",
                            part.labels.size(), task.name, count));
        for (Label& label : part.labels)
            labels.push_back(label = {task.labels[labels.size()], static_cast<LabelValue>(labels.size() + 1)});
    }
    Pipeline pipeline = pipelineOf(parts.front().plan);
    std::tie(pipeline.task, pipeline.taskSpacingMm, pipeline.overlap) =
        std::tie(task.name, task.spacingMm, task.overlap);
    Model model = modelOfMembers(std::move(parts));
    model.plan.pipeline = textOf(pipeline);
    model.info.labels = labels;
    model.info.licence = licenceOfTasks;
    return model;
}

FoundModel choose(const std::vector<FoundModel>& found, const std::string& name, const Path& source) {
    const auto chosen = std::ranges::find(found, name.empty() ? "total" : name, &FoundModel::name);
    if (chosen != found.end()) return *chosen;
    if (found.size() == 1 && name.empty()) return found.front();
    std::string names;
    for (const FoundModel& one : found) names += (names.empty() ? "" : ", ") + one.name;
    throw Error(source, std::format("holds several models: {}. Choose one (--task names it).", names));
}

}  // namespace

std::optional<ImportedModel> importModel(const Path& source, const ImportSettings& given, const TextReader& readText) {
    const Path fold = std::filesystem::absolute(source).parent_path();
    const bool isCheckpoint = std::filesystem::is_regular_file(source) &&
                              fold.filename().string().starts_with("fold_") && TrainedFolder::isOne(fold.parent_path());
    const std::vector<FoundModel> found = findModels(isCheckpoint ? fold.parent_path() : source, readText);
    if (found.empty()) return std::nullopt;
    const FoundModel chosen = choose(found, given.task, source);
    if (!chosen.problem.empty()) throw Error(chosen.problem);
    if (!given.labels.empty() || given.prompts != nullptr || given.intensity || given.spacingMm || given.patch ||
        !given.strides.empty())
        throw Error(source, "gives its own labels, network and preprocessing. Leave the options for those out.");

    const TrainedFolder folder{chosen.folder, readText};
    ImportedModel imported;
    const Task* task = taskOf(chosen.folder);
    if (task != nullptr && (!given.storedAs.empty() || (!given.folds.empty() && given.folds != std::vector{0})))
        throw Error(source,
                    "is TotalSegmentator's, which orients each scan itself and runs only fold 0. Leave --orientation "
                    "and --folds out.");
    if (task != nullptr)
        imported.model = modelOfTask(*task, folder);
    else
        imported.model = modelOfFolds(folder, isCheckpoint ? std::vector{source} : folder.checkpoints(given.folds),
                                      given, imported.notes);
    if (!given.licence.empty()) imported.model.info.licence = given.licence;
    return imported;
}

}  // namespace limn::learn::nnunet
