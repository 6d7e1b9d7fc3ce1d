#include "engine/learn/runtime/model/ModelFile.h"

#include <cstring>
#include <format>

#include "engine/core/Digest.h"
#include "engine/core/Error.h"
#include "engine/core/segmenter/Ensemble.h"
#include "engine/learn/runtime/weights/Safetensors.h"

namespace limn::learn {
namespace {

constexpr std::string_view statePrefix = "training.";
constexpr const char* optionsKey = "training.options";

// MurmurHash64A with libstdc++'s seed, which is what std::hash gave the program that wrote format 1.
std::string idInFormat1(const std::vector<float>& weights) {
    constexpr std::uint64_t seed = 0xC70F6907, factor = 0xC6A4A7935BD1E995;
    const auto mixed = [](std::uint64_t bits) { return bits ^ bits >> 47; };
    std::uint64_t hash = seed ^ weights.size() * sizeof(float) * factor;
    for (std::size_t at = 0; at < weights.size(); at += 2) {
        const bool pair = at + 1 < weights.size();
        std::uint64_t word = 0;
        std::memcpy(&word, &weights[at], (pair ? 2 : 1) * sizeof(float));
        hash = (hash ^ (pair ? mixed(word * factor) * factor : word)) * factor;
    }
    return std::format("{:016x}", mixed(mixed(hash) * factor));
}

// Format 1 has no checksum, but its id is a hash of the weights, unless they were rounded or are a checkpoint's.
bool contradictsItsId(const Model& model) {
    const std::string& id = model.info.id;
    const bool isHash = id.size() == 16 && id.find_first_not_of("0123456789abcdef") == std::string::npos;
    return isHash && !model.info.classAgnostic() && model.trainingState.empty() && id != idInFormat1(model.weights);
}

Json descriptionIn(const std::string& text) try {
    return parseJson(text, RepeatedKey::TakeLast);
} catch (const Error&) {
    throw Error("its description is incomplete");
}

std::string prefixOfMember(std::size_t index) { return std::format("member.{}.", index); }

void takeWeights(Model& model, StateDict& tensors) {
    if (model.members.empty()) model.weights = flatWeights(model.plan.architecture, tensors);
    for (std::size_t index = 0; index < model.members.size(); ++index) {
        const std::string prefix = prefixOfMember(index);
        StateDict own;
        for (auto& [name, tensor] : tensors)
            if (name.starts_with(prefix)) own[name.substr(prefix.size())] = std::move(tensor);
        takeWeights(model.members[index], own);
    }
}

/// With the version of its format.
std::pair<Model, int> readStoredModel(const std::filesystem::path& file, const ModelParts& parts,
                                      bool withWeights = true) {
    Safetensors content = readSafetensors(file, !withWeights);
    if (!content.metadata.contains("limn"))
        throw Error(file, "is a safetensors file, but not a Limn model. `limn model import` makes one of it.");
    Model model;
    int version = 0;
    try {
        const Json description = descriptionIn(content.metadata["limn"]);
        version = description.at("format");
        if (version <= modelFormat) {
            model = modelDescribed(description, parts);
            if (withWeights) takeWeights(model, content.tensors);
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
    if (version == 1 && withWeights && contradictsItsId(model))
        throw Error(file, "is damaged: its weights are not those that it was saved with. Copy the model again.");
    return {std::move(model), version};
}

}  // namespace

Model readModel(const std::filesystem::path& file, const ModelParts& parts) {
    return readStoredModel(file, parts).first;
}

Model readModelWithoutWeights(const std::filesystem::path& file, const ModelParts& parts) {
    return readStoredModel(file, parts, false).first;
}

void writeModel(const std::filesystem::path& file, const Model& model, bool compact) {
    Safetensors content;
    content.metadata["limn"] = dumpJson(describe(model));
    if (!model.trainingOptions.empty()) content.metadata[optionsKey] = model.trainingOptions;
    if (model.members.empty()) content.tensors = stateDictOf(model.plan.architecture, model.weights);
    for (std::size_t index = 0; const Model& member : model.members) {
        for (auto& [name, tensor] : stateDictOf(member.plan.architecture, member.weights))
            content.tensors[prefixOfMember(index) + name] = std::move(tensor);
        ++index;
    }
    for (const auto& [name, values] : model.trainingState)
        content.tensors[std::string(statePrefix) + name] = {{static_cast<std::int64_t>(values.size())}, values};
    writeSafetensors(file, content, compact);
}

std::string idOf(const std::vector<float>& weights) {
    return digestOf({reinterpret_cast<const char*>(weights.data()), weights.size() * sizeof(float)}).substr(0, 16);
}

Model modelOfMembers(std::vector<Model> members) {
    std::vector<ModelInfo> infos(members.size());
    std::ranges::transform(members, infos.begin(), &Model::info);
    Model model{infoOfEnsemble(infos), members.front().plan, {}};
    model.plan.pipeline.clear();
    for (Model& member : members) member.trainingState.clear();
    model.members = std::move(members);
    return model;
}

bool isLimnModel(const std::filesystem::path& file) try {
    return readSafetensors(file).metadata.contains("limn");
} catch (const Error&) {
    return false;
}

Json describeModel(const std::filesystem::path& file, const ModelParts& parts) {
    const auto [model, format] = readStoredModel(file, parts);
    Json description = describe(model);
    description["format"] = format;
    std::size_t parameters = model.weights.size();
    for (const Model& member : model.members) parameters += member.weights.size();
    description["parameters"] = parameters;
    return description;
}

}  // namespace limn::learn
