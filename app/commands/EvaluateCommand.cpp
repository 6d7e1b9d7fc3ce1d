#include <algorithm>
#include <format>
#include <iostream>
#include <memory>

#include "app/cli/ProgressBar.h"
#include "app/cli/WindowOptions.h"
#include "app/commands/Commands.h"
#include "app/wiring/Wiring.h"
#include "engine/core/Error.h"
#include "engine/core/json/Json.h"
#include "engine/core/score/Evaluation.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/core/volume/NameKey.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/image/Scans.h"

namespace limn::app {
namespace {

struct EvaluateArguments {
    std::filesystem::path dataset, model;
    std::vector<int> clicks{0, 1, 3, 5, 10};
    std::vector<std::string> labels;
    bool json = false;
    WindowOptions windows;
    ComputeOptions compute;
};

// A dataset with regions is scored by those, as nnU-Net does. Their parts can still be asked for by name.
std::vector<Structure> structuresToScore(const io::Dataset& dataset, const std::vector<std::string>& names) {
    std::vector<Structure> regions, chosen;
    for (const io::LabelRegion& region : dataset.regions) regions.push_back({region.name, region.values});
    if (names.empty()) return regions.empty() ? structuresOf(dataset.labels) : regions;
    for (const std::string& name : names) {
        const auto isNamed = [&](const Structure& structure) { return sameName(structure.name, name); };
        if (std::ranges::any_of(chosen, isNamed)) continue;
        const auto region = std::ranges::find_if(regions, isNamed);
        chosen.push_back(region != regions.end() ? *region : structuresOf({requireLabel(dataset.labels, name)})[0]);
    }
    return chosen;
}

LabelScheme labelsIn(const std::vector<Structure>& structures, const LabelScheme& labels) {
    LabelScheme parts;
    for (const Structure& structure : structures)
        for (const LabelValue value : structure.values)
            if (const Label* label = findLabel(labels, value); label != nullptr && findLabel(parts, value) == nullptr)
                parts.push_back(*label);
    return parts;
}

std::vector<LabelValue> unannotatedIn(const LabelMap& truth, const io::DatasetCase& item, const LabelScheme& labels) {
    std::vector<LabelValue> values;
    for (const Label& label : labels)
        if (std::ranges::count(item.absentIfEmpty, label.value) == 0 &&
            std::ranges::find(truth.voxels, label.value) == truth.voxels.end())
            values.push_back(label.value);
    return values;
}

void warnOfFlattery(const ModelInfo& model, const io::Dataset& dataset) {
    const auto seen = std::ranges::count_if(dataset.cases, [&](const io::DatasetCase& item) {
        return !model.trainedOn.empty() && io::isAmong(item.forTraining(false), model.trainedOn);
    });
    if (seen > 0)
        std::cerr << std::format("limn: The model has learned from {} of these {} cases, so its scores flatter it.\n",
                                 seen, dataset.cases.size());
}

Json orNull(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json describeScore(std::optional<double> dice, std::optional<SurfaceDistance> surface) {
    return {{"dice", orNull(dice)},
            {"surface_mm", surface ? Json(surface->meanMm) : Json()},
            {"hd95_mm", surface ? Json(surface->hd95Mm) : Json()}};
}

Json describeCase(const Evaluation& evaluation, const std::vector<std::vector<LabelScore>>& scores) {
    Json results = Json::array();
    for (std::size_t row = 0; row < scores.size(); ++row) {
        Json labels = Json::object();
        for (std::size_t index = 0; index < scores[row].size(); ++index)
            labels[evaluation.structures()[index].name] =
                describeScore(scores[row][index].dice(), scores[row][index].surface);
        results.push_back({{"clicks", evaluation.rows()[row].clicks}, {"labels", labels}});
    }
    return results;
}

Json describeMeans(const Evaluation& evaluation) {
    Json results = Json::array();
    for (const Evaluation::Row& row : evaluation.rows()) {
        Json labels = Json::object();
        for (std::size_t index = 0; index < row.labels.size(); ++index) {
            const ScoreSummary& summary = row.labels[index];
            Json& entry = labels[evaluation.structures()[index].name] =
                describeScore(summary.dice(), summary.surface());
            entry.update(
                {{"cases", summary.cases()}, {"missed", summary.missed()}, {"false_alarms", summary.falseAlarms()}});
        }
        results.push_back({{"clicks", row.clicks}, {"dice", orNull(meanDice(row.labels))}, {"labels", labels}});
    }
    return results;
}

void printTable(const Evaluation& evaluation) {
    std::size_t width = 5;
    for (const Structure& structure : evaluation.structures()) width = std::max(width, structure.name.size());
    const auto dice = [](std::optional<double> value) { return value ? std::format("{:.3f}", *value) : "n/a"; };
    std::cout << std::format("clicks  {:<{}}   Dice  surface mm  HD95 mm  cases  missed  false alarms\n", "label",
                             width);
    for (const Evaluation::Row& row : evaluation.rows()) {
        for (std::size_t index = 0; index < row.labels.size(); ++index) {
            const ScoreSummary& summary = row.labels[index];
            const auto surface = summary.surface();
            std::cout << std::format("{:>6}  {:<{}}  {:>5}  {:>10}  {:>7}  {:>5}  {:>6}  {:>12}\n", row.clicks,
                                     evaluation.structures()[index].name, width, dice(summary.dice()),
                                     surface ? std::format("{:.2f}", surface->meanMm) : "n/a",
                                     surface ? std::format("{:.2f}", surface->hd95Mm) : "n/a", summary.cases(),
                                     summary.missed(), summary.falseAlarms());
        }
        if (row.labels.size() > 1)
            std::cout << std::format("{:>6}  {:<{}}  {:>5}\n", row.clicks, "mean", width, dice(meanDice(row.labels)));
    }
}

int runEvaluate(const EvaluateArguments& arguments) {
    const learn::WindowSettings windows = arguments.windows.settings();
    io::Dataset dataset = io::readDataset(arguments.dataset);
    for (const Error& fault : dataset.faults) std::cerr << "limn: " << fault.what() << '\n';
    std::erase_if(dataset.cases, [](const io::DatasetCase& item) { return item.label.empty(); });
    if (dataset.cases.empty() || dataset.labels.empty())
        throw Error(arguments.dataset, "has no labelled case to score against.");

    const learn::Device device = chooseDevice(arguments.compute);
    Services services = makeServices(device, arguments.model);
    services.loadModel = [&](const std::filesystem::path& file) { return app::loadModel(file, device, windows); };
    Models models(services.loadModel, services.starterModel, services.chosenModel);
    const std::vector<Structure> structures = structuresToScore(dataset, arguments.labels);
    Evaluation evaluation(models, labelsIn(structures, dataset.labels), arguments.clicks, structures);
    if (const Segmenter* model = models.own()) {
        const std::string notice = noticeOfMatchesByValue(evaluation.labels(), model->info().labels);
        if (!notice.empty()) std::cerr << "limn: " << notice << '\n';
        warnOfFlattery(model->info(), dataset);
    }
    Json perCase = Json::object();
    {
        ProgressBar bar("Scoring");
        for (const io::DatasetCase& item : dataset.cases) {
            bar.update(static_cast<double>(perCase.size()) / static_cast<double>(dataset.cases.size()), item.id);
            // A mean over the cases that happened to open would flatter, so one that fails ends the run.
            const auto image =
                std::make_shared<const Image>(io::readChannels(item.image, item.moreChannels, dataset.channelNames));
            for (const std::string& warning : image->warnings) bar.note("limn: " + item.id + ": " + warning);
            if (const Segmenter* model = models.own())
                if (const std::string objection = objectionOf(model->capabilities(), *image); !objection.empty())
                    throw Error(item.image, objection);
            const Flattened truth = io::readTruth(item.forTraining(false), *image, dataset.labels);
            for (const std::string& note : truth.notes) bar.note("limn: " + item.id + ": " + note);
            perCase[item.id] = describeCase(
                evaluation, evaluation.addCase(image, truth.mask, unannotatedIn(truth.mask, item, evaluation.labels()),
                                               item.ignored));
        }
        bar.update(1);
    }

    if (arguments.json) {
        const Json report{{"cases", perCase.size()}, {"results", describeMeans(evaluation)}, {"per_case", perCase}};
        std::cout << dumpJson(report) << '\n';
    } else {
        printTable(evaluation);
    }
    return 0;
}

}  // namespace

CommandSpec evaluateCommand() {
    const auto arguments = std::make_shared<EvaluateArguments>();
    return {.name = "evaluate",
            .summary = "Score a model: Dice and surface distance per label, after each number of simulated clicks",
            .example = "limn evaluate Task04_Hippocampus --model hippocampus.safetensors --clicks 0,5",
            .options = arguments->windows.after(
                {{"DATASET", &arguments->dataset, "A dataset in any layout; its labelled cases are scored", "", true},
                 {"--model", &arguments->model, "By default the starter model, from an empty mask", "MODEL"},
                 {.name = "--clicks",
                  .target = &arguments->clicks,
                  .help = "Clicks a case after which to score",
                  .valueName = "N,N",
                  .range = Range{0, 10000}},
                 {"--labels", &arguments->labels, "Click on and score only these labels or regions", "NAME,NAME"},
                 {"--json", &arguments->json, "Print JSON, with each case's scores"}}),
            .compute = &arguments->compute,
            .run = [arguments] { return runEvaluate(*arguments); }};
}

}  // namespace limn::app
