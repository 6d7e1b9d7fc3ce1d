#include <algorithm>
#include <format>
#include <iostream>
#include <memory>
#include <sstream>

#include "app/cli/ForceOption.h"
#include "app/cli/LabelOption.h"
#include "app/commands/Commands.h"
#include "app/training/Job.h"
#include "app/wiring/Wiring.h"
#include "engine/core/json/Json.h"
#include "engine/core/output/OutputGate.h"
#include "engine/io/file/TextFile.h"
#include "engine/learn/Families.h"

namespace limn::app {
namespace {

struct ModelArguments {
    std::filesystem::path model;
    bool json = false;
};

template <class Describe>
std::string joined(const Json& items, const std::string& separator, const Describe& describe) {
    std::string text;
    for (const Json& item : items) text += (text.empty() ? "" : separator) + describe(item);
    return text;
}

std::string textOf(const Json& value) { return value.get<std::string>(); }

/// As in "T2, MR": what is known of one channel.
std::string describeInput(const Json& input) {
    Json known = Json::array();
    for (const char* key : {"name", "modality"})
        if (const Json& word = input[key]; !textOf(word).empty() && std::ranges::count(known, word) == 0)
            known.push_back(word);
    if (input["units"] == "hounsfield") known.push_back("in HU");
    return known.empty() ? "unknown" : joined(known, ", ", textOf);
}

void printInfo(Json model) {
    const std::size_t members = model.value("members", Json::array()).size();
    for (const char* key : {"architecture", "preprocessing"})
        if (members > 0) model[key] = Json(model["members"][0][key]);
    const auto row = [](const std::string& name, const std::string& value) {
        if (!value.empty()) std::cout << std::format("{:<11}{}\n", name, value);
    };
    const auto number = [](const Json& value) { return std::format("{:.4g}", value.get<double>()); };
    const Json& preprocessing = model["preprocessing"];
    const bool anyLabel = model["labels"].empty();
    row("Id", model["id"]);
    row("Training", std::format("{} steps of the {} recipe", model["steps"].dump(), textOf(model["recipe"])));
    const auto diceOf = [&](const std::string& name) {
        const Json& dice = model["dice"];
        return dice.contains(name) ? std::format(", validation Dice {:.3f}", dice[name].get<double>()) : "";
    };
    const auto label = [&](const Json& one) {
        return textOf(one["name"]) + " = " + one["value"].dump() + diceOf(textOf(one["name"]));
    };
    const auto region = [&](const Json& one) { return textOf(one["name"]) + diceOf(textOf(one["name"])); };
    row("Labels", anyLabel ? "any, from clicks" : joined(model["labels"], "\n           ", label));
    row("Network", std::format("{} of widths {}, {} parameters", textOf(model["architecture"]["kind"]),
                               joined(model["architecture"]["levels"], "-",
                                      [](const Json& level) { return level["width"].dump(); }),
                               model["parameters"].dump()));
    row("Members", members > 1 ? std::format("{} networks, of which the first is shown", members) : "");
    row("Prompts", model["architecture"]["prompts"]);
    row("Regions", joined(model["architecture"].value("regions", Json::array()), "\n           ", region));
    const std::string inputs = joined(model.value("inputs", Json::array()), "; ", describeInput);
    row("Channels", model["channels"].dump() + (inputs.empty() ? "" : ": " + inputs));
    row("Patch", joined(preprocessing["patch"], " x ", number) +
                     (anyLabel                                      ? ", zoomed to the object"
                      : preprocessing.value("keeps_spacing", false) ? ", at each scan's own spacing"
                      : preprocessing.contains("resized")
                          ? ", for the whole scan"
                          : " at " + joined(preprocessing["spacing_mm"], " x ", number) + " mm"));
    const auto refinement = [&](const Json& one) {
        const auto name = [&](const Json& target) { return textOf(model["labels"][target.get<int>() - 1]["name"]); };
        return "at " + joined(one["spacing_mm"], " x ", number) + " mm: " + joined(one["classes"], ", ", name);
    };
    row("Refined", joined(preprocessing.value("refinements", Json::array()), "\n           ", refinement));
    row("Plan", model.value("plan", ""));
    row("Intensity", model.contains("pipeline") ? "as in its own tool" : preprocessing["intensity"]);
    row("Licence", model["licence"]);
    row("Ancestry", joined(model["ancestry"], ", ", textOf));
}

CommandSpec describeInfo() {
    const auto arguments = std::make_shared<ModelArguments>();
    return {.name = "info",
            .summary = "Show a model's labels, network, preprocessing, licence and ancestry",
            .example = "limn model info hippocampus.safetensors",
            .options = {{"MODEL", &arguments->model, "A model file (default: the starter model)"},
                        {"--json", &arguments->json, "Print JSON"}},
            .run = [arguments] {
                const Json description = learn::describeModel(
                    arguments->model.empty() ? starterModelPath() : arguments->model, learn::allParts());
                if (arguments->json)
                    std::cout << description << '\n';
                else
                    printInfo(description);
                return 0;
            }};
}

CommandSpec describeList() {
    const auto arguments = std::make_shared<ModelArguments>();
    return {.name = "list",
            .summary = "List the models of nnU-Net, TotalSegmentator and nnInteractive on this machine",
            .example = "limn model list",
            .options = {{"FOLDER", &arguments->model, "Where to look (default: those tools' usual folders)"},
                        {"--json", &arguments->json, "Print JSON"}},
            .run = [arguments] {
                Json all = Json::array();
                for (const auto& [tool, name, folder, licence, labels, problem] :
                     learn::findModels(arguments->model, io::readTextFile)) {
                    all.push_back({{"tool", tool},
                                   {"name", name},
                                   {"folder", folder.string()},
                                   {"licence", licence},
                                   {"labels", labels},
                                   {"problem", problem}});
                    if (arguments->json) continue;
                    const std::string what =
                        labels.empty() ? "any label, from prompts"
                                       : std::format("{} label{}", labels.size(), labels.size() == 1 ? "" : "s");
                    std::cout << std::format(
                        "{} {}\n  {}\n  {}\n", tool, name, folder.string(),
                        problem.empty() ? std::format("{}; licence: {}", what, licence.empty() ? "not stated" : licence)
                                        : problem);
                }
                if (arguments->json) std::cout << dumpJson(all) << '\n';
                if (!arguments->json && all.empty()) std::cerr << "limn: No model was found. Limn downloads none.\n";
                return 0;
            }};
}

struct ImportArguments {
    std::filesystem::path source, out;
    std::vector<std::string> labels;
    std::string prompts, intensity, window, spacing, licence, task, orientation;
    std::vector<int> resize, roi, strides, folds;
    bool force = false, raw = false;
};

struct ExportArguments {
    std::filesystem::path model, out;
    bool force = false;
};

/// One number stands for all three axes.
template <class Number>
std::array<Number, 3> forAxes(const std::vector<Number>& numbers, const std::string& option) {
    if (numbers.size() != 1 && numbers.size() != 3) throw UsageError(option + " takes one number or three.");
    return {numbers.front(), numbers[numbers.size() / 2], numbers.back()};
}

std::vector<double> numbersIn(const std::string& text, const std::string& option) {
    std::istringstream list(text + ",");
    std::vector<double> numbers;
    for (char comma = 0; list.peek() != EOF;)
        if (!(list >> numbers.emplace_back() >> comma) || comma != ',')
            throw UsageError(option + " takes numbers with commas between them.");
    return numbers;
}

learn::ImportSettings settingsOf(const ImportArguments& given) {
    learn::ImportSettings settings{.labels = labelsFrom(given.labels),
                                   .prompts = learn::partNamed(learn::allParts().promptsOrNone(), given.prompts),
                                   .licence = given.licence,
                                   .task = given.task,
                                   .folds = given.folds,
                                   .storedAs = given.orientation,
                                   .postprocesses = !given.raw};
    if (!given.intensity.empty())
        settings.intensity = given.intensity == "nonzero" ? learn::Intensity::Nonzero : learn::Intensity::PerScan;
    if (!given.window.empty()) {
        const std::vector<double> ends = numbersIn(given.window, "--window");
        if (ends.size() != 2 || ends[0] >= ends[1])
            throw UsageError("--window takes its lower end and then its upper, as in --window=-175,250.");
        settings.intensity = learn::Intensity::Window;
        settings.window = {static_cast<float>(ends[0]), static_cast<float>(ends[1])};
    }
    if (!given.spacing.empty()) settings.spacingMm = forAxes(numbersIn(given.spacing, "--spacing"), "--spacing");
    if (!given.spacing.empty() || !given.resize.empty()) settings.resizes = !given.resize.empty();
    if (!given.resize.empty()) settings.patch = forAxes(given.resize, "--resize");
    if (!given.roi.empty()) settings.patch = forAxes(given.roi, "--roi");
    for (const int stride : given.strides) settings.strides.push_back({stride, stride, stride});
    return settings;
}

int importFrom(const ImportArguments& arguments) {
    const learn::ImportSettings settings = settingsOf(arguments);
    requireModelName(arguments.out);
    Output out = OutputGate("model import", replacing(arguments.force))
                     .admit(arguments.out, arguments.source, OutputKind::Model);
    const learn::ImportedModel imported = learn::importModel(arguments.source, settings, io::readTextFile);
    for (const auto& [assumed, options] : imported.notes)
        std::cerr << "warning: " << assumed << (options.empty() ? "" : " ") << options << '\n';
    out.write([&] { learn::writeModel(arguments.out, imported.model); });
    if (!out.notice().empty()) std::cerr << out.notice() << '\n';
    const ModelInfo& info = imported.model.info;
    std::string names;
    for (const Label& label : info.labels) names += (names.empty() ? "" : ", ") + label.name;
    if (constexpr std::size_t mostNamed = 20; info.labels.size() > mostNamed)
        names = std::format("{} labels", info.labels.size());
    std::cout << std::format("Saved {}, which {} {}.\n", arguments.out.string(),
                             info.classAgnostic() ? "answers prompts for"
                             : info.takesPrompts  ? "proposes and takes clicks for"
                                                  : "proposes",
                             info.classAgnostic() ? "any label" : names);
    if (!info.licence.empty()) std::cout << "Its licence is " << info.licence << ".\n";
    return 0;
}

int exportTo(const ExportArguments& arguments) {
    const learn::Model model = learn::readModel(arguments.model);
    const auto [usage, write, isFolder] = learn::prepareExport(model, arguments.out);
    Output out = OutputGate("model export", replacing(arguments.force))
                     .admit(arguments.out, arguments.model, isFolder ? OutputKind::Folder : OutputKind::Model);
    out.write(write);
    if (!out.notice().empty()) std::cerr << out.notice() << '\n';
    std::cout << std::format("Saved {}. {}\n", arguments.out.string(), usage);
    return 0;
}

CommandSpec describeImport() {
    const auto given = std::make_shared<ImportArguments>();
    return {.name = "import",
            .summary = "Make a model of nnU-Net's, TotalSegmentator's, nnInteractive's or MONAI's weights",
            .example = "limn model import model.pt --out spleen.safetensors --labels spleen=1,background=0",
            .options = {{"SOURCE", &given->source,
                         "A trained-model folder or one above it, a MONAI bundle, or a MONAI checkpoint", "", true},
                        {"--out", &given->out, "The model to write", "MODEL", true},
                        {"--labels", &given->labels, "Names and stored values, in the order in which it was trained",
                         "NAME=N,..."},
                        {.name = "--prompts",
                         .target = &given->prompts,
                         .help = "Whether it takes DeepEdit's clicks (default: judged by its shape)",
                         .choices = {"deepedit", "none"}},
                        {"--window", &given->window,
                         "The intensities that become 0 and 1 (DeepEdit's default: -175,250)", "LOW,HIGH"},
                        {.name = "--intensity",
                         .target = &given->intensity,
                         .help = "Or z-scores, of all voxels or of those that are not zero",
                         .choices = {"per-scan", "nonzero"},
                         .excludes = "--window"},
                        {"--spacing", &given->spacing, "The millimetres to resample scans to", "X,Y,Z"},
                        {.name = "--resize",
                         .target = &given->resize,
                         .help = "Or the size to squeeze them to (DeepEdit's default: 128)",
                         .valueName = "X,Y,Z",
                         .range = Range{8, 1024},
                         .excludes = "--spacing"},
                        {.name = "--roi",
                         .target = &given->roi,
                         .help = "The sliding window",
                         .valueName = "X,Y,Z",
                         .range = Range{8, 1024},
                         .excludes = "--resize"},
                        {.name = "--strides",
                         .target = &given->strides,
                         .help = "Those of a UNet (default: 2 at each level)",
                         .valueName = "N,...",
                         .range = Range{1, 2}},
                        {"--task", &given->task,
                         "Which of the folder's models, as `limn model list` names it (default: total)", "NAME"},
                        {.name = "--folds",
                         .target = &given->folds,
                         .help = "Only these folds of an nnU-Net",
                         .valueName = "K,...",
                         .range = Range{0, 1000}},
                        {"--orientation", &given->orientation,
                         "How an nnU-Net's training files were stored, so that every scan is turned so", "RAS"},
                        {"--no-postprocessing", &given->raw, "Leave an nnU-Net's post-processing out"},
                        {"--licence", &given->licence, "Kept with the model, and with all that is fine-tuned from it",
                         "TEXT"},
                        forceOption(given->force)},
            .run = [given] { return importFrom(*given); }};
}

CommandSpec describeExport() {
    const auto given = std::make_shared<ExportArguments>();
    return {.name = "export",
            .summary = "Write a model as ONNX, or for nnU-Net, MONAI or plain PyTorch",
            .example = "limn model export spleen.safetensors --out spleen.pt",
            .options = {{"MODEL", &given->model, "A model file", "", true},
                        {"--out", &given->out,
                         "A .onnx or .pt file, a .safetensors one for MONAI, or a folder for nnU-Net", "PATH", true},
                        forceOption(given->force)},
            .run = [given] { return exportTo(*given); }};
}

}  // namespace

CommandSpec modelCommand() {
    return {.name = "model",
            .summary = "Work with model files",
            .example = "limn model info hippocampus.safetensors",
            .subcommands = {describeInfo(), describeList(), describeImport(), describeExport()}};
}

}  // namespace limn::app
