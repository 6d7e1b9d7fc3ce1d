#include <algorithm>
#include <format>
#include <iostream>
#include <memory>

#include "app/commands/Commands.h"
#include "app/commands/ModelExchange.h"
#include "app/wiring/Wiring.h"
#include "engine/core/json/Json.h"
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

/// As in "T2, MR": what is known of one channel.
std::string describeInput(const Json& input) {
    Json known = Json::array();
    for (const char* key : {"name", "modality"})
        if (const Json& word = input[key]; !word.get<std::string>().empty() && std::ranges::count(known, word) == 0)
            known.push_back(word);
    if (input["units"] == "hounsfield") known.push_back("in HU");
    return known.empty() ? "unknown" : joined(known, ", ", [](const Json& word) { return word.get<std::string>(); });
}

void printInfo(const Json& model) {
    const auto row = [](const std::string& name, const std::string& value) {
        if (!value.empty()) std::cout << std::format("{:<11}{}\n", name, value);
    };
    const auto number = [](const Json& value) { return std::format("{:.4g}", value.get<double>()); };
    const Json& preprocessing = model["preprocessing"];
    const bool anyLabel = model["labels"].empty();
    row("Id", model["id"]);
    row("Training",
        std::format("{} steps of the {} recipe", model["steps"].dump(), model["recipe"].get<std::string>()));
    row("Labels", anyLabel ? "any, from clicks" : joined(model["labels"], "\n           ", [&](const Json& label) {
            const std::string name = label["name"];
            const bool scored = model["dice"].contains(name);
            return name + " = " + label["value"].dump() +
                   (scored ? std::format(", validation Dice {:.3f}", model["dice"][name].get<double>()) : "");
        }));
    row("Network", std::format("{} of widths {}, {} parameters", model["architecture"]["kind"].get<std::string>(),
                               joined(model["architecture"]["levels"], "-",
                                      [](const Json& level) { return level["width"].dump(); }),
                               model["parameters"].dump()));
    row("Prompts", model["architecture"]["prompts"]);
    row("Regions",
        joined(model["architecture"].value("regions", Json::array()), "\n           ", [&](const Json& region) {
            const std::string name = region["name"];
            return name + (model["dice"].contains(name)
                               ? std::format(", validation Dice {:.3f}", model["dice"][name].get<double>())
                               : "");
        }));
    const std::string inputs = joined(model.value("inputs", Json::array()), "; ", describeInput);
    row("Channels", model["channels"].dump() + (inputs.empty() ? "" : ": " + inputs));
    row("Patch", joined(preprocessing["patch"], " x ", number) +
                     (anyLabel                                      ? ", zoomed to the object"
                      : preprocessing.value("keeps_spacing", false) ? ", at each scan's own spacing"
                      : preprocessing.contains("resized")
                          ? ", for the whole scan"
                          : " at " + joined(preprocessing["spacing_mm"], " x ", number) + " mm"));
    row("Intensity", preprocessing["intensity"]);
    row("Licence", model["licence"]);
    row("Ancestry", joined(model["ancestry"], ", ", [](const Json& id) { return id.get<std::string>(); }));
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

}  // namespace

CommandSpec modelCommand() {
    return {.name = "model",
            .summary = "Work with model files",
            .example = "limn model info hippocampus.safetensors",
            .subcommands = {describeInfo(), describeModelImport(), describeModelExport()}};
}

}  // namespace limn::app
