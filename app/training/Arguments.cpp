#include "app/training/Arguments.h"

#include <format>
#include <nlohmann/json.hpp>

#include "app/cli/LabelOption.h"
#include "app/training/Job.h"
#include "engine/core/Error.h"
#include "engine/core/platform/Process.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/dataset/Collections.h"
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
    visit("labels", arguments.labels, Range{});
    visit("lr", arguments.rate, TrainArguments::rates);
    visit("patience", arguments.patience, TrainArguments::counts);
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
                                          : learn::recipeToContinue(learn::readModel(arguments.parent()));
    if (builtIn.contains(name)) return learn::builtInRecipe(name);
    if (fs::exists(name)) return learn::parseRecipe(io::readTextFile(name), name, learn::allParts());
    std::string names;
    for (const auto& [known, text] : builtIn) names += known + ", ";
    throw UsageError(std::format("--recipe takes {}or a file, and there is no \"{}\".", names, name));
}

// A model keeps its network and preprocessing, so what asks for others would be dropped.
void requireFitWithParent(const TrainArguments& arguments, learn::Recipe recipe) {
    const fs::path file = arguments.parent();
    const learn::Model parent = learn::readModel(file);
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
    const learn::Model parent = learn::readModel(arguments.parent());
    if (parent.info.classAgnostic() || (!arguments.resume && parent.plan.architecture.prompts->planned)) return;
    if ((spacingMm && *spacingMm != parent.plan.spacingMm) ||
        (patch && learn::fittedPatch(*patch, parent.plan.architecture) != parent.plan.patch))
        throw Error(arguments.parent(), "keeps its own spacing and patch. Leave out --spacing and --patch.");
}

void addCases(learn::TrainingJob& job, const TrainArguments& arguments) {
    io::Dataset dataset = io::readDataset(arguments.dataset);
    for (const Error& fault : dataset.faults) job.warn(fault.what());
    const fs::path parent = arguments.parent();
    if (!arguments.labels.empty()) {
        LabelScheme labels = labelsFrom(arguments.labels);
        std::erase_if(labels, [](const Label& label) { return label.value == 0; });
        io::useLabels(dataset, labels);
    }
    setLabels(job, dataset.labels, dataset.channelNames);
    job.cases = io::splitForTraining(dataset, arguments.validation,
                                     parent.empty() ? std::set<std::string>() : learn::readModelInfo(parent).trainedOn,
                                     job.warn);
    if (job.cases.empty()) throw Error(arguments.dataset, "has no labelled case to learn from.");
    if (!job.recipe.emptyLabelsAreAbsent && arguments.emptyLabels != "unannotated") return;
    std::vector<LabelValue> absent;
    if (job.recipe.emptyLabelsAreAbsent)
        for (const Label& label : job.labels) absent.push_back(label.value);
    for (TrainingCase& item : job.cases) item.absentIfEmpty = absent;
}

void applyOptions(learn::TrainingJob& job, const TrainArguments& arguments) {
    job.seed = arguments.seed.value_or(0);
    job.startFrom = arguments.init;
    if (arguments.fresh) job.starter.clear();
    if (arguments.resume) job.resumeFrom = arguments.checkpoint();
    job.options = lastingOptionsOf(arguments, job.recipe);
    job.epochs = arguments.epochs;
    if (arguments.seconds)
        job.deadline = processStart() +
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

TrainArguments withOptionsOfCheckpoint(TrainArguments arguments) {
    const fs::path checkpoint = arguments.checkpoint();
    const std::string text = learn::readModel(checkpoint).trainingOptions;
    if (text.empty()) return arguments;
    const auto damaged = [&] { return Error(checkpoint, "cannot be resumed: its options are damaged."); };
    try {
        const auto kept = nlohmann::json::parse(text).get<nlohmann::json::object_t>();
        if (kept.contains(hadCollections) && arguments.dataset.empty())
            throw Error(checkpoint, "was trained on a folder of collections. Give it again as DATASET.");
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
