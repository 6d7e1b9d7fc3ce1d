#include <format>
#include <nlohmann/json.hpp>

#include "engine/core/Error.h"
#include "engine/learn/Learn.h"
#include "engine/learn/runtime/network/Description.h"
#include "engine/learn/runtime/network/Model.h"
#include "engine/learn/runtime/network/Safetensors.h"

namespace limn::learn {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view statePrefix = "training.";
constexpr const char* optionsKey = "training.options";

struct StoredModel {
    Model model;
    int format = 0;
};

// Format 1 has no checksum, but its id is a hash of the weights, unless they were rounded or are a checkpoint's.
bool contradictsItsId(const Model& model) {
    const std::string& id = model.info.id;
    const bool isHash = id.size() == 16 && id.find_first_not_of("0123456789abcdef") == std::string::npos;
    return isHash && !model.info.classAgnostic() && model.trainingState.empty() && id != idOf(model.weights);
}

StoredModel readStoredModel(const std::filesystem::path& file) {
    Safetensors content = readSafetensors(file);
    if (!content.metadata.contains("limn"))
        throw Error(file, "is a safetensors file, but not a Limn model. `limn model import` makes one of it.");
    Model model;
    int version = 0;
    try {
        const Json description = Json::parse(content.metadata["limn"]);
        version = description.at("format");
        if (version <= modelFormat) {
            model = modelDescribed(description);
            model.weights = flatWeights(model.plan.architecture, content.tensors);
        }
    } catch (const Json::exception&) {
        throw Error(file, "is damaged: its description is incomplete.");
    } catch (const Error& fault) {
        throw Error(file, std::string("is damaged: ") + fault.what() + ".");
    }
    if (version > modelFormat)
        throw Error(file, std::format("has model format {}, and this Limn knows up to {}. Use a newer Limn.", version,
                                      modelFormat));
    for (auto& [name, tensor] : content.tensors)
        if (name.starts_with(statePrefix))
            model.trainingState[name.substr(statePrefix.size())] = std::move(tensor.values);
    model.trainingOptions = content.metadata[optionsKey];
    if (version == 1 && contradictsItsId(model))
        throw Error(file, "is damaged: its weights are not those that it was saved with. Copy the model again.");
    return {std::move(model), version};
}

}  // namespace

Model readModel(const std::filesystem::path& file) { return readStoredModel(file).model; }

void writeModel(const std::filesystem::path& file, const Model& model, bool compact) {
    Safetensors content;
    content.metadata["limn"] = describe(model).dump(-1, ' ', false, Json::error_handler_t::replace);
    if (!model.trainingOptions.empty()) content.metadata[optionsKey] = model.trainingOptions;
    content.tensors = stateDictOf(model.plan.architecture, model.weights);
    for (const auto& [name, values] : model.trainingState)
        content.tensors[std::string(statePrefix) + name] = {{static_cast<std::int64_t>(values.size())}, values};
    writeSafetensors(file, content, compact);
}

std::string idOf(const std::vector<float>& weights) {
    const std::string_view bytes(reinterpret_cast<const char*>(weights.data()), weights.size() * sizeof(float));
    return std::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

ModelInfo readModelInfo(const std::filesystem::path& file) { return readModel(file).info; }

std::string describeModel(const std::filesystem::path& file) {
    const auto [model, format] = readStoredModel(file);
    Json description = describe(model);
    description["format"] = format;
    description["parameters"] = model.weights.size();
    return description.dump();
}

}  // namespace limn::learn
