#include "engine/learn/families/monai/exchange/Bundle.h"

#include <algorithm>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/json/Json.h"
#include "engine/core/volume/ChannelNames.h"
#include "engine/learn/families/monai/exchange/BundleConfig.h"

namespace limn::learn {
namespace {

namespace fs = std::filesystem;

bool isBackground(const std::string& name) { return findLabel({{"background"}, {"bg"}}, name) != nullptr; }

template <class Read>
void withValues(const fs::path& file, const TextReader& readText, const Read& read) {
    const std::string text = readText(file);
    try {
        read(file.extension() == ".json" ? parseJson(text, RepeatedKey::TakeLast) : jsonOfYaml(text));
    } catch (const Json::exception& fault) {
        const std::string what = fault.what();
        throw Error(file, "is not as a bundle has it:" + what.substr(what.find(']') + 1) +
                              ". Import the weights' own file, and give the rest as flags.");
    } catch (const Error& fault) {
        throw Error(file, fault.what());
    }
}

// What leaves no trace in the weights, and would make the answers wrong without a word.
void readNetworkSettings(const BundleConfig& config, const BundleConfig::Component& network,
                         const ImportSettings& given, BundleSettings& settings) {
    const std::string& name = network.name;
    const auto field = [&](const std::string& key) -> const Json& { return config.field(*network.settings, key); };
    if (name == "UNet" && given.strides.empty()) try {
            for (const Json& stride : field("strides")) settings.strides.push_back(config.three<int>(stride));
        } catch (const Json::exception&) {
            throw Error("gives its UNet strides that are not plain values (--strides gives them).");
        }
    const auto refuseUnless = [&](const std::string& key, std::initializer_list<std::string_view> usual) {
        const std::string text = lowerCase(field(key).dump());
        if (text != "null" &&
            std::ranges::none_of(usual, [&](std::string_view word) { return text.find(word) != std::string::npos; }))
            throw Error("gives its " + name + " the " + key + " " + text + ", which Limn cannot run.");
    };
    refuseUnless("act", {name == "UNet" ? "\"prelu\"" : "\"relu\""});
    refuseUnless("act_name", {":0.01}"});
    refuseUnless("adn_ordering", {"\"nda\""});
    refuseUnless("upsample_mode", {"nontrainable"});
    refuseUnless("num_groups", {"8"});
    const bool grouped = name == "SegResNet" &&
                         (field("norm").is_null() || field("norm").dump().find("num_groups") != std::string::npos);
    settings.affineNorm = grouped ? Norm::Group : Norm::AffineInstance;
    if (name == "SegResNet")
        refuseUnless("norm", {"\"num_groups\":8}", "batch", "\"instance\""});
    else
        refuseUnless(name == "UNet" ? "norm" : "norm_name", {"instance", "batch"});
}

void readInferer(const BundleConfig& config, const Json& inferer, const ImportSettings& given, BundleSettings& settings,
                 ImportNotes& notes) try {
    if (!given.patch) settings.patch = config.three<int>(config.field(inferer, "roi_size"));
    const Json& overlap = config.field(inferer, "overlap");
    notes.emplace_back("Limn's sliding windows may differ from the bundle's.",
                       "For the bundle's own windows, give limn segment --overlap " +
                           (overlap.is_number() ? overlap.dump() : "0.25") +
                           (config.field(inferer, "mode") == "gaussian" ? "." : " --blend constant."));
} catch (const Json::exception&) {
    throw Error("gives its SlidingWindowInferer a roi_size that is no plain value (--roi gives it).");
}

void readConfig(const Json& root, const ImportSettings& given, BundleSettings& settings, ImportNotes& notes) {
    const BundleConfig config(root);
    settings.prompts = &noPrompts;
    settings.resizes = false;
    if (const Json& names = config.field(root, "label_names"); names.is_object()) {
        settings.labels.clear();
        for (const auto& item : names.items()) settings.labels.push_back({item.key(), item.value().get<LabelValue>()});
    }
    readTransforms(config, given, settings, notes);
    for (const BundleConfig::Component& component : config.components())
        if (component.name == "UNet" || component.name == "DynUNet" || component.name == "SegResNet")
            readNetworkSettings(config, component, given, settings);
        else if (component.name == "SlidingWindowInferer" && settings.resizes != true)
            readInferer(config, *component.settings, given, settings, notes);
}

LabelScheme labelsIn(const Json& metadata) {
    const Json channels =
        metadata.value(Json::json_pointer("/network_data_format/outputs/pred/channel_def"), Json::object());
    LabelScheme labels;
    LabelValue next = 1;
    for (std::size_t channel = 0; channels.contains(std::to_string(channel)); ++channel) {
        const std::string name = channels[std::to_string(channel)];
        labels.push_back({name, isBackground(name) ? LabelValue{0} : next++});
    }
    // That is the order of the outputs. Among DeepEdit's inputs the background is usually last.
    std::ranges::stable_partition(labels, [](const Label& label) { return label.value != 0; });
    return labels;
}

std::vector<InputChannel> inputsIn(const Json& metadata) {
    const Json image = metadata.value(Json::json_pointer("/network_data_format/inputs/image"), Json::object());
    const Json channels = image.value("channel_def", Json::object());
    const std::string modality = modalityNamed(image.value("modality", ""));
    std::vector<InputChannel> inputs;
    while (channels.contains(std::to_string(inputs.size()))) {
        const std::string name = channels[std::to_string(inputs.size())], own = modalityNamed(name);
        inputs.push_back({name, own.empty() ? modality : own});
    }
    if (inputs.empty()) inputs.push_back({.modality = modality});
    return inputs;
}

/// Empty if none of them exists.
fs::path firstOf(const fs::path& folder, std::initializer_list<const char*> names) {
    for (const char* name : names)
        if (fs::exists(folder / name)) return folder / name;
    return {};
}

std::string firstLineOf(const std::string& text) {
    const std::string lines = trimmed(text);
    return lines.substr(0, std::min(lines.find_first_of("\r\n"), std::size_t{200}));
}

}  // namespace

Bundle readBundle(const fs::path& folder, const ImportSettings& given, const TextReader& readText, ImportNotes& notes) {
    Bundle bundle{firstOf(folder / "models", {"model.pt", "model.safetensors", "model.pth", "model.ts"})};
    if (bundle.weights.empty()) throw Error(folder, "is a folder, but no MONAI bundle: it has no models/model.pt.");

    if (const fs::path file = folder / "configs" / "metadata.json"; fs::exists(file))
        withValues(file, readText, [&](const Json& metadata) {
            bundle.settings.labels = labelsIn(metadata);
            bundle.settings.inputs = inputsIn(metadata);
        });
    if (const fs::path file = firstOf(folder / "configs", {"inference.json", "inference.yaml", "inference.yml"});
        !file.empty())
        withValues(file, readText, [&](const Json& root) { readConfig(root, given, bundle.settings, notes); });
    else
        notes.emplace_back("The bundle has no configs/inference.json, .yaml or .yml, so its preprocessing is unknown.",
                           "It must come from flags.");
    if (fs::is_regular_file(folder / "LICENSE")) bundle.settings.licence = firstLineOf(readText(folder / "LICENSE"));
    return bundle;
}

}  // namespace limn::learn
