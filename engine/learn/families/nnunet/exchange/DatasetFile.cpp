#include "engine/learn/families/nnunet/exchange/DatasetFile.h"

#include <format>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/volume/ChannelNames.h"
#include "engine/core/volume/LabelRegion.h"
#include "engine/core/volume/Scheme.h"

namespace limn::learn::nnunet {
namespace {

LabelValue labelValueIn(const Json& value) {
    const double number = value.is_string() ? numberIn(value.get<std::string>()).value_or(-1) : value.get<double>();
    if (!(number >= 0 && number <= 65535)) throw Error(dumpJson(value) + " is no label value");
    return static_cast<LabelValue>(number);
}

}  // namespace

void readLabels(const Json& dataset, Model& model) {
    std::vector<LabelRegion> outputs;
    bool ofRegions = false;
    for (const auto& entry : dataset.at("labels").items()) {
        LabelRegion output{entry.key(), {}};
        for (const Json& value : entry.value()) output.values.push_back(labelValueIn(value));
        ofRegions = ofRegions || output.values.size() > 1;
        if (output.name == "ignore" || output.values == std::vector<LabelValue>{0}) continue;
        if (output.values.empty() || std::ranges::count(output.values, 0) > 0)
            throw Error(std::format("its region \"{}\" is empty, or holds the background", output.name));
        if (outputs.size() + 1 >= outsideScan) throw Error(std::format("it has more than {} labels", outsideScan - 1));
        outputs.push_back(std::move(output));
    }
    const LabelScheme& labels = model.info.labels = labelsOfRegions(outputs, {});
    if (labels.empty() || withLabels({}, labels).size() != labels.size()) throw Error("it has no labels, or one twice");
    if (!ofRegions && labels.back().value != labels.size())
        throw Error("its labels' values do not run 1, 2, 3 and so on");
    const auto classOf = [&](LabelValue value) {
        const Label* label = findLabel(labels, value);
        return label != nullptr ? static_cast<int>(label - labels.data()) + 1
                                : throw Error(std::format("none of its regions holds the value {}", value));
    };
    for (std::size_t index = 0; ofRegions && index < outputs.size(); ++index) {
        ClassRegion& region = model.plan.regions.emplace_back(outputs[index].name);
        std::ranges::transform(outputs[index].values, std::back_inserter(region.classes), classOf);
        region.paints = classOf(labelValueIn(dataset.at("regions_class_order").at(index)));
    }
    model.plan.architecture.classes = static_cast<int>(labels.size()) + 1;
    model.plan.architecture.regions = static_cast<int>(model.plan.regions.size());
}

void readChannels(const Json& dataset, Model& model) {
    const Json& names = dataset.at(dataset.contains("modality") ? "modality" : "channel_names");
    for (std::size_t index = 0; index < names.size(); ++index) {
        const std::string name = names.at(std::to_string(index));
        model.info.inputs.push_back({name, modalityNamed(name)});
    }
    model.info.imageChannels = model.plan.architecture.imageInputs = static_cast<int>(names.size());
}

Json datasetFor(const Model& model, const std::string& fileEnding) {
    Json channels = Json::object(), labels{{"background", 0}}, painted = Json::array();
    for (int index = 0; index < model.info.imageChannels; ++index) {
        const bool named = !model.info.inputs.empty() && !model.info.inputs[index].name.empty();
        channels[std::to_string(index)] = named ? model.info.inputs[index].name : "image";
    }
    for (const ClassRegion& region : model.plan.regions) {
        labels[region.name] = region.classes;
        painted.push_back(region.paints);
    }
    for (int target = 1; painted.empty() && target <= std::ssize(model.info.labels); ++target)
        labels[model.info.labels[target - 1].name] = target;
    if (model.info.classAgnostic()) labels["object"] = 1;
    Json dataset{{"channel_names", channels}, {"labels", labels}, {"numTraining", 0}, {"file_ending", fileEnding}};
    if (!painted.empty()) dataset["regions_class_order"] = painted;
    return dataset;
}

}  // namespace limn::learn::nnunet
