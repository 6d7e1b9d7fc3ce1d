#include "app/training/Arguments.h"

#include <format>
#include <nlohmann/json.hpp>

#include "app/cli/LabelOption.h"
#include "app/cli/ProgressBar.h"
#include "app/training/Job.h"
#include "app/training/Teacher.h"
#include "engine/core/Error.h"
#include "engine/core/platform/Process.h"
#include "engine/core/platform/StopSignals.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/dataset/Collections.h"
#include "engine/io/dataset/Folds.h"
#include "engine/io/dataset/Split.h"
#include "engine/io/file/TextFile.h"
#include "engine/learn/Families.h"

namespace limn::app {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

// The options that decide what is learned, and which the model itself does not show.
template <class Arguments, class Visit>
void forLastingOptions(Arguments& arguments, const Visit& visit) {
    visit("batch-size", arguments.batch, TrainArguments::batches);
    visit("empty-labels", arguments.emptyLabels, Range{});
    visit("fold", arguments.fold, TrainArguments::foldNumbers);
    visit("folds", arguments.folds, TrainArguments::foldCounts);
    visit("labels", arguments.labels, Range{});
    visit("lr", arguments.rate, TrainArguments::rates);
    visit("patience", arguments.patience, TrainArguments::counts);
    visit("splits", arguments.splits, Range{});
    visit("teacher", arguments.teacher, Range{});
    visit("val-interval", arguments.validationInterval, TrainArguments::counts);
    visit("validation", arguments.validation, TrainArguments::heldOutShares);
}

// The starter recipe runs without a folder too, so forgetting it must not pass unnoticed.
constexpr const char* hadCollections = "collections";

std::string lastingOptionsOf(const TrainArguments& arguments, const learn::Recipe& recipe) {
    nlohmann::json given = nlohmann::json::object();
    if (recipe.generator && !arguments.dataset.empty()) given[hadCollections] = true;
    forLastingOptions(arguments, [&](const char* name, const auto& option, Range /*allowed*/) {
        if constexpr (requires { *option; }) {
            if (option) given[name] = *option;
        } else if (!option.empty()) {
            given[name] = option;
        }
    });
    return given.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

learn::Recipe namedRecipe(const TrainArguments& arguments) {
    const std::string& name = arguments.recipe;
    const learn::RecipeTexts& builtIn = learn::allParts().builtIn;
    if (name.empty() && arguments.resume) {
        const std::string own = learn::readModelInfo(arguments.checkpoint()).recipe;
        if (builtIn.contains(own)) return learn::builtInRecipe(own);
        throw Error(arguments.checkpoint(), "was trained by the recipe " + own + ". Give it again with --recipe.");
    }
    if (name.empty())
        return arguments.parent().empty() ? learn::builtInRecipe("study")
                                          : learn::recipeToContinue(learn::readModelWithoutWeights(arguments.parent()));
    if (builtIn.contains(name)) return learn::builtInRecipe(name);
    if (fs::exists(name)) return learn::parseRecipe(io::readTextFile(name), name, learn::allParts());
    std::string names;
    for (const auto& [known, text] : builtIn) names += known + ", ";
    throw UsageError(std::format("--recipe takes {}or a file, and there is no \"{}\".", names, name));
}

// A model keeps its network and preprocessing, so what asks for others would be dropped.
void requireFitWithParent(const TrainArguments& arguments, learn::Recipe recipe) {
    const fs::path file = arguments.parent();
    const learn::Model parent = learn::readModelWithoutWeights(file);
    if (!arguments.network.empty() && recipe.network != parent.plan.architecture.network)
        throw Error(file, "is not a " + arguments.network + ". Leave --network out to go on from it.");
    if (arguments.resume && !arguments.init.empty() && fs::exists(arguments.init) &&
        fs::weakly_canonical(arguments.init) != fs::weakly_canonical(arguments.out) &&
        std::ranges::count(parent.info.ancestry, learn::readModelInfo(arguments.init).id) == 0)
        throw Error(file, "did not start from " + arguments.init.string() + ". Leave out --init or --resume.");
    if (arguments.resume && recipe.name == parent.info.recipe) return;

    if (arguments.windows.settings().roi) recipe.patch.reset();
    learn::requireFit(recipe, learn::recipeToContinue(parent), parent, file);
}

template <class Number>
std::optional<std::array<Number, 3>> oneOrThree(const std::vector<Number>& given, const std::string& option) {
    if (given.empty()) return std::nullopt;
    if (given.size() != 1 && given.size() != 3) throw UsageError(option + " takes one number or three.");
    return std::array{given.front(), given[given.size() / 2], given.back()};
}

void overridePlan(const TrainArguments& arguments, learn::Recipe& recipe) {
    const auto spacingMm = oneOrThree(arguments.spacingMm, "--spacing");
    const auto patch = oneOrThree(arguments.patch, "--patch");
    if (!spacingMm && !patch) return;
    if (recipe.generator) throw UsageError("The starter model has no plan, so --spacing and --patch cannot be given.");
    if (spacingMm && recipe.resizes)
        throw UsageError("This recipe squeezes each scan into its patch, so --spacing cannot be given.");
    if (spacingMm) recipe.spacingMm = spacingMm;
    if (patch) recipe.patch = patch;
    if (arguments.parent().empty()) return;
    const learn::Model parent = learn::readModelWithoutWeights(arguments.parent());
    if ((parent.info.classAgnostic() && !parent.learnsAnyLabel()) ||
        (!arguments.resume && parent.plan.architecture.prompts->planned))
        return;
    if ((spacingMm && *spacingMm != parent.plan.spacingMm) ||
        (patch && learn::fittedPatch(*patch, parent.plan.architecture) != parent.plan.patch))
        throw Error(arguments.parent(), "keeps its own spacing and patch. Leave out --spacing and --patch.");
}

io::Fold casesOfFold(const io::Dataset& dataset, const TrainArguments& arguments,
                     const std::set<std::string>& trainedOn, const learn::Notify& warn) {
    const std::vector<io::Fold> folds = io::foldsOf(dataset, arguments.folds, arguments.splits);
    if (*arguments.fold >= std::ssize(folds))
        throw UsageError(std::format("--fold counts from 0, and there are {} folds.", folds.size()));
    const io::Fold& fold = folds[*arguments.fold];
    const auto seen = std::ranges::count_if(fold, [&](const TrainingCase& item) {
        return item.validation && !trainedOn.empty() && io::isAmong(item, trainedOn);
    });
    if (seen > 0)
        warn(
            std::format("The model of --init or --teacher has learned from {} of this fold's validation cases, so "
                        "their scores flatter it.",
                        seen));
    return fold;
}

void addTaughtCases(learn::TrainingJob& job, const io::Dataset& dataset, const fs::path& file) {
    std::map<std::string, bool> places;
    for (const TrainingCase& item : job.cases) places[item.id] = item.validation;
    Teacher teacher(file, io::unlabelledCases(dataset, io::untaughtPatients(dataset, places, 0)), job);
    if (teacher.casesLeft() == 0) job.warn("There is no unlabelled case for the teacher to label.");
    ProgressBar bar("Teaching");
    for (const std::size_t count = teacher.casesLeft(); teacher.casesLeft() > 0 && !stopSignalCaught();) {
        const Progress whole = [&](double share) { bar.update(share); };
        if (const auto taught = teacher.teachNext(progressOfPart(whole, count - teacher.casesLeft(), count)))
            job.cases.push_back(*taught);
    }
}

void addCases(learn::TrainingJob& job, const TrainArguments& arguments) {
    io::Dataset dataset = datasetOf(arguments);
    for (const Error& fault : dataset.faults) job.warn(fault.what());
    if (!arguments.teacher.empty()) job.teacher = learn::readModelInfo(arguments.teacher);
    if (dataset.labels.empty()) dataset.labels = job.teacher.labels;
    setLabels(job, io::withNestingIn(dataset), dataset.channelNames);
    const learn::Model parent =
        arguments.parent().empty() ? learn::Model{} : learn::readModelWithoutWeights(arguments.parent());
    std::set<std::string> trainedOn = parent.info.trainedOn;
    trainedOn.insert(job.teacher.trainedOn.begin(), job.teacher.trainedOn.end());
    // A model that only answers prompts is not validated, so it may as well learn from every case.
    const std::optional<double> share =
        parent.learnsAnyLabel() ? arguments.validation.value_or(0) : arguments.validation;
    if (arguments.fold && (parent.info.recipe == "import" || job.teacher.recipe == "import"))
        job.warn(
            "An imported model does not say which cases it has learned from. If any are in this dataset, the scores "
            "flatter it.");
    job.cases = arguments.fold ? casesOfFold(dataset, arguments, trainedOn, job.warn)
                               : io::splitForTraining(dataset, share, trainedOn, job.warn);
    if (job.recipe.emptyLabelsAreAbsent || arguments.emptyLabels == "unannotated") {
        std::vector<LabelValue> absent;
        if (job.recipe.emptyLabelsAreAbsent)
            for (const Label& label : job.labels) absent.push_back(label.value);
        for (TrainingCase& item : job.cases) item.absentIfEmpty = absent;
    }
    if (!arguments.teacher.empty()) addTaughtCases(job, dataset, arguments.teacher);
    if (job.cases.empty()) throw Error(arguments.dataset, "has no labelled case to learn from.");
}

void applyOptions(learn::TrainingJob& job, const TrainArguments& arguments) {
    job.seed = arguments.seed.value_or(0);
    job.startFrom = arguments.init;
    if (arguments.fresh) job.starter.clear();
    if (arguments.resume) job.resumeFrom = arguments.checkpoint();
    job.options = lastingOptionsOf(arguments, job.recipe);
    job.epochs = arguments.epochs;
    if (arguments.seconds)
        job.deadline = arguments.began +
                       std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(*arguments.seconds));
    else if (!job.epochs && !arguments.resume)
        job.epochs = job.recipe.epochs;
    job.windows = job.recipe.windows;
    job.deterministic = arguments.deterministic;
    job.source.stopsAt = [](const Error& fault) {
        return dynamic_cast<const ForeignScan*>(&fault) != nullptr ||
               dynamic_cast<const io::UnnamedValue*>(&fault) != nullptr;
    };

    const auto bytes = [](std::optional<double> gigabytes) {
        return gigabytes ? std::optional(static_cast<std::uint64_t>(*gigabytes * 1e9)) : std::nullopt;
    };
    job.cache = {arguments.cacheRate, bytes(arguments.cacheGb), bytes(arguments.pinnedGb),
                 arguments.cacheFolder.empty() ? job.cache.folder : arguments.cacheFolder,
                 bytes(arguments.diskGb).value_or(job.cache.diskBytes)};
}

}  // namespace

io::Dataset datasetOf(const TrainArguments& arguments) {
    io::Dataset dataset = io::readDataset(arguments.dataset);
    if (!arguments.labels.empty()) {
        LabelScheme labels = labelsFrom(arguments.labels);
        std::erase_if(labels, [](const Label& label) { return label.value == 0; });
        io::useLabels(dataset, labels);
    }
    return dataset;
}

TrainArguments withOptionsOfCheckpoint(TrainArguments arguments) {
    const fs::path checkpoint = arguments.checkpoint();
    const std::string text = learn::readModel(checkpoint).trainingOptions;
    if (text.empty()) return arguments;
    const auto damaged = [&] { return Error(checkpoint, "cannot be resumed: its options are damaged."); };
    try {
        const auto kept = nlohmann::json::parse(text).get<nlohmann::json::object_t>();
        if (kept.contains(hadCollections) && arguments.dataset.empty())
            throw Error(checkpoint, "was trained on a folder of collections. Give it again as DATASET.");
        for (const auto& [name, given] : {std::pair{"fold", arguments.fold}, {"folds", arguments.folds}})
            if (given && (!kept.contains(name) || kept.at(name) != *given))
                throw Error(checkpoint,
                            "is of another fold, and may have learned from this one's held-out cases. Give each fold "
                            "its own --out.");
        forLastingOptions(arguments, [&](const char* name, auto& option, [[maybe_unused]] Range allowed) {
            if (!kept.contains(name)) return;
            const nlohmann::json& value = kept.at(name);
            if constexpr (requires { *option; }) {
                if (!value.is_number() || value < allowed.min || value > allowed.max) throw damaged();
                if (!option) value.get_to(option.emplace());
            } else if (option.empty()) {
                value.get_to(option);
            }
        });
    } catch (const nlohmann::json::exception&) {
        throw damaged();
    }
    return arguments;
}

learn::Recipe recipeOf(const TrainArguments& arguments) {
    learn::Recipe recipe = namedRecipe(arguments);
    if (const auto* network = learn::partNamed(learn::allParts().networks, arguments.network)) {
        if (recipe.generator)
            throw UsageError("The starter model has a network of its own, so --network cannot be given.");
        recipe.network = network;
    }
    if (!arguments.parent().empty()) requireFitWithParent(arguments, recipe);
    overridePlan(arguments, recipe);
    if (arguments.rate) recipe.setRate(static_cast<float>(*arguments.rate));
    if (arguments.batch) recipe.gpuBatch = recipe.batch = *arguments.batch;
    recipe.validationInterval = arguments.validationInterval.value_or(recipe.validationInterval);
    if (!arguments.emptyLabels.empty()) recipe.emptyLabelsAreAbsent = arguments.emptyLabels == "absent";
    if (arguments.fold) recipe.keepsBest = false;  // It would be chosen on the cases that score it.
    recipe.windows = arguments.windows.settings(recipe.windows);
    return recipe;
}

void applyArguments(const TrainArguments& arguments, const learn::Recipe& recipe, learn::TrainingJob& job) {
    job.recipe = recipe;
    applyOptions(job, arguments);
    if (!recipe.generator)
        addCases(job, arguments);
    else if (!arguments.dataset.empty())
        job.anatomies = [folder = arguments.dataset, warn = job.warn] { return io::readCollections(folder, warn); };
}

}  // namespace limn::app
