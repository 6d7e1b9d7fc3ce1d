#include "engine/learn/runtime/model/ModelFile.h"

#include <algorithm>
#include <format>

#include "engine/core/Error.h"
#include "engine/core/segmenter/InputProfile.h"
#include "engine/learn/runtime/kernels/RegionLoss.h"

namespace limn::learn {
namespace {

constexpr std::array<std::string_view, 4> normNames{"instance", "affine-instance", "group", "frozen-batch"};
constexpr std::array<std::string_view, 5> intensityNames{"fixed", "per-scan", "relative", "window", "nonzero"};

template <class Enum, std::size_t Count>
std::string_view nameOf(Enum value, const std::array<std::string_view, Count>& names) {
    return names[static_cast<std::size_t>(value)];
}

Error unknownName(const std::string& name) { return Error(std::format("\"{}\" is unknown to this Limn", name)); }

template <class Enum, std::size_t Count>
Enum known(const std::string& name, const std::array<std::string_view, Count>& names) {
    const auto found = std::ranges::find(names, name);
    return found == names.end() ? throw unknownName(name) : static_cast<Enum>(found - names.begin());
}

template <class Part>
const Part* knownPart(const std::string& name, const std::vector<const Part*>& parts) {
    const Part* part = partNamed(parts, name);
    return part == nullptr ? throw unknownName(name) : part;
}

template <class Number>
Number within(const Json& value, Number low, Number high) {
    const double number = value;
    if (number < low || number > high) throw Error(std::format("{} is outside {} to {}", number, low, high));
    return static_cast<Number>(number);
}

Triple tripleWithin(const Json& values, int high) {
    return {within(values.at(0), 1, high), within(values.at(1), 1, high), within(values.at(2), 1, high)};
}

Json describeNetwork(const Plan& plan) {
    const Architecture& architecture = plan.architecture;
    Json levels = Json::array(), regions = Json::array();
    for (const Architecture::Level& level : architecture.levels) {
        levels.push_back({{"width", level.width}, {"encoders", level.encoders}, {"decoders", level.decoders}});
        if (architecture.network->hasStrides)
            levels.back().update({{"stride", level.stride}, {"kernel", level.kernel}});
    }
    for (const ClassRegion& region : plan.regions)
        regions.push_back({{"name", region.name}, {"classes", region.classes}, {"paints", region.paints}});
    Json network{{"kind", architecture.network->name}, {"levels", levels}, {"prompts", architecture.prompts->name}};
    if (architecture.prompts->backgroundLast) network["background_channel"] = architecture.backgroundChannel;
    if (architecture.clickReach != Architecture::leastClickReach) network["click_reach"] = architecture.clickReach;
    if (!architecture.shortcut) network["shortcut"] = false;
    if (!regions.empty()) network["regions"] = regions;
    if (architecture.network->hasNorms)
        network.update({{"norm", nameOf(architecture.norm, normNames)}, {"up_bias", architecture.upBias}});
    return network;
}

// Format 1 says nothing of its scans, but its intensity rule was chosen for them.
std::vector<InputChannel> inputsOfFormat1(const ModelInfo& info, const Plan& plan) {
    if (info.imageChannels != 1) return {};
    // Its planner took some MR for CT, and no labelled tissue of a CT is this bright on average.
    if (plan.intensity == Intensity::Fixed && plan.centre < 500) return {hounsfieldInput()};
    const float windowStart = plan.centre + std::max(plan.clip[0], -1.F) * plan.spread;
    if (plan.intensity == Intensity::Window && info.recipe == "import" && isHounsfieldWindow(windowStart))
        return {hounsfieldInput()};
    // One that was fine-tuned from an imported model kept that model's rule, on CT too.
    const bool planned = info.recipe == "study" && plan.architecture.prompts->planned;
    if (plan.intensity == Intensity::PerScan && planned) return {{.units = Units::Magnitude, .range = ValueRange{}}};
    return {};
}

ModelInfo infoFrom(const Json& description) {
    ModelInfo info{.id = description.at("id"),
                   .recipe = description.at("recipe"),
                   .imageChannels = within(description.at("channels"), 1, 4096),
                   .steps = description.at("steps"),
                   .dice = description.at("dice"),
                   .licence = description.at("licence"),
                   .ancestry = description.at("ancestry"),
                   .trainedOn = description.value("trained_on", std::set<std::string>())};
    for (const Json& label : description.at("labels"))
        info.labels.push_back({.name = label.at("name"),
                               .value = within<LabelValue>(label.at("value"), 1, 65535),
                               .within = label.value("within", std::vector<LabelValue>())});
    description.value("keeps_largest", Json::array()).get_to(info.keepsLargest);
    if (description.contains("inputs")) info.inputs = inputsFrom(description["inputs"], info.imageChannels);
    if (info.labels.size() >= outsideScan) throw Error("it has too many labels");
    return info;
}

void readNetwork(const Json& network, const ModelParts& parts, const ModelInfo& info, Plan& plan) {
    Architecture& architecture = plan.architecture;
    architecture.imageInputs = info.classAgnostic() && plan.pipeline.empty() ? 2 : info.imageChannels;
    architecture.classes = info.classAgnostic() ? 2 : static_cast<int>(info.labels.size()) + 1;
    architecture.network = knownPart(network.at("kind"), parts.networks);
    architecture.prompts = knownPart(network.value("prompts", std::string(parts.prompts.at(0)->name)),
                                     info.classAgnostic() ? parts.classAgnosticPrompts : parts.promptsOrNone());
    architecture.norm = known<Norm>(network.value("norm", "instance"), normNames);
    architecture.upBias = network.value("up_bias", false);
    architecture.shortcut = network.value("shortcut", true);
    within(network.at("levels").size(), architecture.network->hasStrides ? 2 : 1, plan.pipeline.empty() ? 8 : 10);
    for (const Json& entry : network.at("levels")) {
        Architecture::Level& level =
            architecture.levels.emplace_back(within(entry.at("width"), 1, 2048), within(entry.at("encoders"), 0, 16),
                                             within(entry.at("decoders"), 0, 16));
        if (!architecture.network->hasStrides) continue;
        level.stride = tripleWithin(entry.at("stride"), 2);
        level.kernel = tripleWithin(entry.at("kernel"), 7);
        if (std::ranges::any_of(level.kernel, [](int length) { return length % 2 == 0; }))
            throw Error("a kernel is even");
        if (architecture.norm == Norm::Group && level.width % 8 != 0) throw Error("a width is no multiple of 8");
    }
    if (architecture.network->check != nullptr) architecture.network->check(architecture);

    const Json reach = network.value("click_reach", Json(Architecture::leastClickReach));
    if (!reach.is_number_integer()) throw Error("its click_reach is no whole number");
    architecture.clickReach = within(reach, Architecture::leastClickReach, 256);

    const int last = architecture.classes - 1;
    if (architecture.prompts->backgroundLast)
        architecture.backgroundChannel = within(network.at("background_channel"), 0, last);
    for (const Json& entry : network.value("regions", Json::array())) {
        ClassRegion& region = plan.regions.emplace_back(entry.at("name").get<std::string>());
        region.paints = within(entry.at("paints"), 1, last);
        for (const Json& target : entry.at("classes")) region.classes.push_back(within(target, 1, last));
    }
    architecture.regions =
        within(plan.regions.size(), 0, architecture.prompts->takesPrompts() ? 0 : RegionTerms::mostRegions);
}

void readPreprocessing(const Json& preprocessing, const ModelInfo& info, Plan& plan) {
    const Triple granule = plan.architecture.granule();
    for (int axis = 0; axis < 3; ++axis) {
        plan.patch[axis] =
            within(preprocessing.at("patch").at(axis), granule[axis], 1024) / granule[axis] * granule[axis];
        plan.spacingMm[axis] = within(preprocessing.at("spacing_mm").at(axis), 1e-6, 1e6);
    }
    plan.intensity = known<Intensity>(preprocessing.at("intensity"), intensityNames);
    const bool canZoom = plan.architecture.network->layout == NetworkType::Layout::Cells;
    const bool zooms = info.classAgnostic() && plan.pipeline.empty();
    if ((plan.intensity == Intensity::Relative) != zooms || (zooms && !canZoom))
        throw Error("its intensity rule does not fit");
    plan.centre = preprocessing.at("centre");
    plan.spread = within(preprocessing.at("spread"), 1e-30F, 1e30F);
    plan.clip = preprocessing.value("clip", plan.clip);
    plan.resized = preprocessing.value("resized", false);
    plan.robust = preprocessing.value("robust", false);
    plan.keepsSpacing = preprocessing.value("keeps_spacing", false);
    plan.needsSpacing = preprocessing.value("needs_spacing", false);
    if (const auto ends = preprocessing.find("rescaling"); ends != preprocessing.end())
        plan.rescaling = {within(ends->at("low"), -15.F, 15.F), within(ends->at("high"), -15.F, 15.F),
                          ends->at("after_resampling")};
}

void readRefinementsAndPieces(const Json& description, Plan& plan) {
    const int last = plan.architecture.classes - 1;
    for (const Json& entry : description.at("preprocessing").value("refinements", Json::array())) {
        Refinement& refinement = plan.refinements.emplace_back();
        for (int axis = 0; axis < 3; ++axis)
            refinement.spacingMm[axis] = within(entry.at("spacing_mm").at(axis), 1e-6, 1e6);
        for (const Json& target : entry.at("classes")) refinement.classes.push_back(within(target, 1, last));
    }
    within(plan.refinements.size(), 0, plan.resized || plan.keepsSpacing ? 0 : 8);
    for (int target = 1; const Json& label : description.at("labels")) {
        if (label.contains("most_pieces")) plan.mostPieces[target] = within(label["most_pieces"], 1, 1000);
        ++target;
    }
}

void readMirroring(const Json& mirroring, Plan& plan) {
    for (const Json& axis : mirroring.value("axes", Json::array())) plan.mirroring.axes.push_back(within(axis, 0, 2));
    for (const Json& twin : mirroring.value("twins", Json::array()))
        plan.mirroring.twins.push_back(within(twin, 0, plan.architecture.outputs() - 1));
    const auto& [axes, twins] = plan.mirroring;
    if (std::set(axes.begin(), axes.end()).size() != axes.size() ||
        (!twins.empty() && std::ssize(twins) != plan.architecture.outputs()))
        throw Error("its mirroring does not fit");
}

void readMembers(const Json& members, const ModelParts& parts, Model& model) {
    within(members.size(), 1, 64);
    for (const Json& member : members) {
        if (member.contains("members")) throw Error("a member of it has members");
        if (model.members.emplace_back(modelDescribed(member, parts)).info.classAgnostic() ||
            model.info.classAgnostic())
            throw Error("a member of it has no labels");
    }
    const std::string pipeline = model.plan.pipeline;
    model.plan = model.members.front().plan;
    model.plan.pipeline = pipeline;
    model.info.takesPrompts = false;
}

}  // namespace

Json describeInputs(const std::vector<InputChannel>& inputs) {
    Json list = Json::array();
    for (const auto& [name, modality, units, range] : inputs) {
        list.push_back({{"name", name}, {"modality", modality}, {"units", nameOf(units, unitsNames)}});
        if (range) list.back().update({{"width", range->width}, {"tissue", range->tissue}});
    }
    return list;
}

std::vector<InputChannel> inputsFrom(const Json& list, int channels) {
    std::vector<InputChannel> inputs;
    for (const Json& entry : list) {
        inputs.push_back({entry.at("name"), entry.at("modality"), known<Units>(entry.at("units"), unitsNames)});
        if (entry.contains("width")) inputs.back().range = {entry.at("width"), entry.at("tissue")};
    }
    if (std::ssize(inputs) != channels) throw Error("its inputs are not one for each channel");
    return inputs;
}

Json describe(const Model& model) {
    const auto& [info, plan] = std::tie(model.info, model.plan);
    Json labels = Json::array();
    for (const Label& label : info.labels) {
        labels.push_back({{"name", label.name}, {"value", label.value}});
        if (!label.within.empty()) labels.back()["within"] = label.within;
    }
    for (const auto& [target, most] : model.members.empty() ? plan.mostPieces : std::map<int, int>())
        labels[target - 1]["most_pieces"] = most;
    Json preprocessing{{"patch", {plan.patch.x, plan.patch.y, plan.patch.z}},
                       {"spacing_mm", plan.spacingMm},
                       {"intensity", nameOf(plan.intensity, intensityNames)},
                       {"centre", plan.centre},
                       {"spread", plan.spread}};
    if (plan.intensity == Intensity::Window) preprocessing["clip"] = plan.clip;
    if (plan.resized) preprocessing["resized"] = true;
    if (plan.robust) preprocessing["robust"] = true;
    if (plan.keepsSpacing) preprocessing["keeps_spacing"] = true;
    if (plan.needsSpacing) preprocessing["needs_spacing"] = true;
    if (const auto& ends = plan.rescaling)
        preprocessing["rescaling"] = {
            {"low", ends->low}, {"high", ends->high}, {"after_resampling", ends->afterResampling}};
    for (const Refinement& refinement : plan.refinements)
        preprocessing["refinements"].push_back({{"spacing_mm", refinement.spacingMm}, {"classes", refinement.classes}});
    Json description{{"format", modelFormat},
                     {"id", info.id},
                     {"recipe", info.recipe},
                     {"labels", labels},
                     {"channels", info.imageChannels},
                     {"architecture", describeNetwork(plan)},
                     {"preprocessing", preprocessing},
                     {"steps", info.steps},
                     {"dice", info.dice},
                     {"licence", info.licence},
                     {"ancestry", info.ancestry}};
    if (!plan.reason.empty()) description["plan"] = plan.reason;
    if (!info.inputs.empty()) description["inputs"] = describeInputs(info.inputs);
    if (!info.trainedOn.empty()) description["trained_on"] = info.trainedOn;
    if (!info.keepsLargest.empty()) description["keeps_largest"] = info.keepsLargest;
    if (!plan.mirroring.axes.empty())
        description["mirroring"] = {{"axes", plan.mirroring.axes}, {"twins", plan.mirroring.twins}};
    if (!plan.pipeline.empty()) description["pipeline"] = parseJson(plan.pipeline);
    for (const Model& member : model.members) description["members"].push_back(describe(member));
    if (!model.members.empty())
        for (const char* ofFirst : {"architecture", "preprocessing", "plan", "mirroring"}) description.erase(ofFirst);
    return description;
}

Model modelDescribed(const Json& description, const ModelParts& parts) {
    Model model{infoFrom(description), {}, {}};
    if (description.contains("pipeline")) model.plan.pipeline = dumpJson(description["pipeline"]);
    if (description.contains("members")) return readMembers(description["members"], parts, model), model;
    readNetwork(description.at("architecture"), parts, model.info, model.plan);
    if (!model.plan.pipeline.empty() && model.plan.architecture.network->preprocess == nullptr)
        throw Error("its network has no pipeline");
    readMirroring(description.value("mirroring", Json::object()), model.plan);
    readPreprocessing(description.at("preprocessing"), model.info, model.plan);
    readRefinementsAndPieces(description, model.plan);
    model.plan.reason = description.value("plan", "");
    model.info.takesPrompts = model.plan.architecture.prompts->takesPrompts();
    if (!description.contains("inputs") && description.at("format") == 1)
        model.info.inputs = inputsOfFormat1(model.info, model.plan);
    return model;
}

}  // namespace limn::learn
