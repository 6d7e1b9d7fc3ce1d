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

void printInfo(const Json& model) {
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
    row("Intensity", preprocessing["intensity"]);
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

struct ImportArguments {
    std::filesystem::path source, out;
    std::vector<std::string> labels;
    std::string prompts, intensity, window, spacing, licence;
    std::vector<int> resize, roi, strides;
    bool force = false;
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
                                   .licence = given.licence};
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
    for (const std::string& note : imported.notes) std::cerr << "warning: " << note << '\n';
    out.write([&] { learn::writeModel(arguments.out, imported.model); });
    if (!out.notice().empty()) std::cerr << out.notice() << '\n';
    const ModelInfo& info = imported.model.info;
    std::string names;
    for (const Label& label : info.labels) names += (names.empty() ? "" : ", ") + label.name;
    std::cout << std::format("Saved {}, which {} {}.\n", arguments.out.string(),
                             info.takesPrompts ? "proposes and takes clicks for" : "proposes", names);
    return 0;
}

int exportTo(const ExportArguments& arguments) {
    Output out =
        OutputGate("model export", replacing(arguments.force)).admit(arguments.out, arguments.model, OutputKind::Model);
    const learn::Model model = learn::readModel(arguments.model);
    const auto [usage, write] = learn::prepareExport(model, arguments.out);
    out.write(write);
    if (!out.notice().empty()) std::cerr << out.notice() << '\n';
    std::cout << std::format("Saved {}. {}\n", arguments.out.string(), usage);
    return 0;
}

CommandSpec describeImport() {
    const auto given = std::make_shared<ImportArguments>();
    return {.name = "import",
            .summary = "Make a model of a MONAI DynUNet, SegResNet or UNet",
            .example = "limn model import model.pt --out spleen.safetensors --labels spleen=1,background=0",
            .options = {{"CHECKPOINT", &given->source,
                         "A PyTorch, TorchScript or safetensors file, or a bundle's folder", "", true},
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
                        {"--licence", &given->licence, "Kept with the model, and with all that is fine-tuned from it",
                         "TEXT"},
                        forceOption(given->force)},
            .run = [given] { return importFrom(*given); }};
}

CommandSpec describeExport() {
    const auto given = std::make_shared<ExportArguments>();
    return {.name = "export",
            .summary = "Write a model for MONAI or, if it is Limn's own network, for plain PyTorch",
            .example = "limn model export spleen.safetensors --out spleen.pt",
            .options = {{"MODEL", &given->model, "A model file", "", true},
                        {"--out", &given->out, "A .pt file, or a .safetensors one for MONAI's networks", "FILE", true},
                        forceOption(given->force)},
            .run = [given] { return exportTo(*given); }};
}

}  // namespace

CommandSpec modelCommand() {
    return {.name = "model",
            .summary = "Work with model files",
            .example = "limn model info hippocampus.safetensors",
            .subcommands = {describeInfo(), describeImport(), describeExport()}};
}

}  // namespace limn::app
