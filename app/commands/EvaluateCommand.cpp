#include <format>
#include <iostream>
#include <memory>

#include "app/cli/ForceOption.h"
#include "app/cli/WindowOptions.h"
#include "app/commands/Commands.h"
#include "app/evaluation/Report.h"
#include "app/evaluation/Tables.h"
#include "app/wiring/Wiring.h"
#include "engine/core/Digest.h"
#include "engine/core/Text.h"
#include "engine/core/measure/MeasureTable.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/platform/Process.h"
#include "engine/core/runs/ShellWords.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/learn/Families.h"

namespace limn::app {
namespace {

struct EvaluateArguments {
    std::filesystem::path dataset, model, predictions, rival, csv, report;
    std::vector<int> clicks{0, 1, 3, 5, 10};
    std::vector<std::string> labels;
    double toleranceMm = usualToleranceMm;
    bool json = false, onlyPredicted = false, force = false;
    WindowOptions windows;
    ComputeOptions compute;
};

std::vector<std::pair<std::string, std::string>> factsOf(const Scoring& scoring, const std::vector<const Results*>& all,
                                                         const learn::Device& device) {
    std::vector<std::pair<std::string, std::string>> facts{
        {"Command", commandLine(processArguments())},
        {"In the folder", std::filesystem::current_path()},
        {"Program", std::format("Limn {}, on {} with {} threads", LIMN_VERSION, device.name, device.threads)}};
    std::vector<std::filesystem::path> truths;
    for (const io::DatasetCase& item : scoring.dataset.cases)
        std::ranges::copy(io::labelFilesOf(item.forTraining(false)), std::back_inserter(truths));
    facts.emplace_back("Dataset",
                       std::format("{}, {} labelled cases, labels' digest {}", scoring.dataset.folder.string(),
                                   scoring.dataset.cases.size(), digestOfFiles(truths).value_or("unknown")));
    for (const Results* results : all) {
        std::vector<std::filesystem::path> files(results->cases.size());
        std::ranges::transform(results->cases, files.begin(), &ScoredCase::prediction);
        if (std::filesystem::is_directory(results->source)) {
            facts.emplace_back("Predictions " + results->name(), std::format("{}, digest {}", results->source.string(),
                                                                             digestOfFiles(files).value_or("unknown")));
            continue;
        }
        const ModelInfo model = learn::readModelInfo(results->source.empty() ? starterModelPath() : results->source);
        facts.emplace_back("Model " + results->name(),
                           std::format("id {}, {} steps of the recipe {}, licence {}", model.id, model.steps,
                                       model.recipe, model.licence.empty() ? "not stated" : model.licence));
    }
    return facts;
}

int runEvaluate(const EvaluateArguments& arguments) {
    const learn::WindowSettings windows = arguments.windows.settings();
    if (!arguments.csv.empty()) requireCsvName(arguments.csv);
    if (const std::string ending = lowerCase(arguments.report.extension());
        !arguments.report.empty() && ending != ".html" && ending != ".htm")
        throw Error(arguments.report, "is no name for a report. Let it end in .html.");
    OutputGate gate("evaluate", replacing(arguments.force), {arguments.model});
    const auto admit = [&](const std::filesystem::path& file) {
        return file.empty() ? std::nullopt : std::optional(gate.admit(file, arguments.dataset));
    };
    std::optional<Output> csv = admit(arguments.csv), report = admit(arguments.report);
    if (!arguments.rival.empty() && !std::filesystem::exists(arguments.rival))
        throw Error(arguments.rival, "does not exist.");

    io::Dataset dataset = io::readDataset(arguments.dataset);
    for (const Error& fault : dataset.faults) std::cerr << "limn: " << fault.what() << '\n';
    Scoring scoring(std::move(dataset), arguments.labels);
    scoring.toleranceMm = arguments.toleranceMm;
    scoring.takesPictures = report.has_value();
    const learn::Device device = chooseDevice(arguments.compute);
    const Results results = arguments.predictions.empty()
                                ? scoring.ofModel(arguments.model, arguments.clicks, device, windows)
                                : scoring.ofPredictions(arguments.predictions, arguments.onlyPredicted);
    scoring.takesPictures = false;
    std::optional<Results> rival;
    if (!arguments.rival.empty())
        rival = std::filesystem::is_directory(arguments.rival)
                    ? scoring.ofPredictions(arguments.rival, arguments.onlyPredicted)
                    : scoring.ofModel(arguments.rival, results.clicks, device, windows);
    const std::vector<Difference> differences = rival ? differencesBetween(results, *rival) : std::vector<Difference>();

    if (csv) csv->write([&] { writeCsv(arguments.csv, asCsv(results)); });
    if (report)
        report->write([&] {
            const auto facts = factsOf(
                scoring, rival ? std::vector<const Results*>{&results, &*rival} : std::vector{&results}, device);
            writeAtomically(arguments.report,
                            htmlReport(scoring, results, rival ? &*rival : nullptr, differences, facts));
        });
    std::cout << (arguments.json ? dumpJson(asJson(results, differences)) + '\n' : asText(summaryOf(results, false)));
    if (rival && !arguments.json)
        std::cout << std::format("\n{}:\n{}\n{} less {}:\n{}", rival->name(), asText(summaryOf(*rival, false)),
                                 results.name(), rival->name(), asText(tableOf(differences)));
    return 0;
}

}  // namespace

CommandSpec evaluateCommand() {
    const auto arguments = std::make_shared<EvaluateArguments>();
    return {.name = "evaluate",
            .summary = "Score a model after each number of simulated clicks, or any tool's predictions",
            .example = "limn evaluate Task04_Hippocampus --model hippocampus.safetensors --clicks 0,5",
            .options = arguments->windows.after(
                {{"DATASET", &arguments->dataset, "A dataset in any layout; its labelled cases are scored", "", true},
                 {"--model", &arguments->model, "By default the starter model, from an empty mask", "MODEL"},
                 {.name = "--predictions",
                  .target = &arguments->predictions,
                  .help = "Or a folder of label files that are named after the cases",
                  .valueName = "DIR",
                  .excludes = "--model"},
                 {"--only-predicted", &arguments->onlyPredicted, "Pass over the cases that have no prediction"},
                 {"--against", &arguments->rival,
                  "Another model or folder of predictions, to compare with case by case", "PATH"},
                 {.name = "--clicks",
                  .target = &arguments->clicks,
                  .help = "Clicks a case after which to score",
                  .valueName = "N,N",
                  .range = Range{0, 10000},
                  .excludes = "--predictions"},
                 {"--labels", &arguments->labels, "Click on and score only these labels or regions", "NAME,NAME"},
                 {.name = "--tolerance",
                  .target = &arguments->toleranceMm,
                  .help = "Of the normalised surface Dice",
                  .valueName = "MM",
                  .range = Range{0, 1000}},
                 {"--json", &arguments->json, "Print JSON, with each case's scores"},
                 {"--csv", &arguments->csv, "Write a row for each case and label", "FILE"},
                 {"--report", &arguments->report, "Write a page with the tables, the curves and the worst cases",
                  "FILE.html"},
                 forceOption(arguments->force)}),
            .compute = &arguments->compute,
            .run = [arguments] { return runEvaluate(*arguments); }};
}

}  // namespace limn::app
