#include <algorithm>
#include <format>
#include <fstream>
#include <tuple>

#include "engine/core/Error.h"
#include "engine/core/segmenter/InputProfile.h"
#include "engine/core/volume/Scheme.h"
#include "engine/learn/families/monai/deepedit/DeepEdit.h"
#include "engine/learn/families/monai/exchange/Bundle.h"
#include "engine/learn/families/monai/exchange/Exchange.h"
#include "engine/learn/families/monai/exchange/MonaiKeys.h"
#include "engine/learn/families/monai/networks/Networks.h"
#include "engine/learn/families/monai/recipes/Recipes.h"
#include "engine/learn/runtime/model/ModelFile.h"
#include "engine/learn/runtime/weights/Safetensors.h"

namespace limn::learn {
namespace {

namespace fs = std::filesystem;

TensorReaders openWeights(const fs::path& file) {
    std::ifstream in(file, std::ios::binary);
    if (!in) throw Error("it cannot be read. Check the path");
    std::array<char, 9> start{};
    in.read(start.data(), start.size());
    if (start[8] != '{' || start[7] != 0) return openTorchFile(file);
    const auto content = std::make_shared<Safetensors>(readSafetensors(file));
    if (content->metadata.contains("limn")) throw Error("it is a Limn model already");
    TensorReaders readers;
    for (const auto& [key, tensor] : content->tensors) readers[key] = [content, found = &tensor] { return *found; };
    return readers;
}

BundleSettings overridden(BundleSettings settings, const ImportSettings& by) {
    if (!by.labels.empty()) {
        settings.labels = by.labels;
        for (auto& [output, value] : settings.outputValues) value = 0;
    }
    if (by.prompts != nullptr) settings.prompts = by.prompts;
    if (by.intensity) settings.intensity = by.intensity;
    if (by.window) settings.window = by.window;
    if (by.spacingMm) settings.spacingMm = by.spacingMm;
    if (by.patch) settings.patch = by.patch;
    if (by.resizes) std::tie(settings.resizes, settings.keepsSpacing) = std::pair(by.resizes, false);
    if (!by.strides.empty()) settings.strides = by.strides;
    if (!by.licence.empty()) settings.licence = by.licence;
    return settings;
}

LabelScheme assumedLabels(const Architecture& found, bool deepEdit, ImportNotes& notes) {
    LabelScheme labels;
    if (deepEdit && found.classes == 8) {
        labels = {{"spleen", 1},  {"right kidney", 2}, {"left kidney", 3},       {"liver", 6},
                  {"stomach", 7}, {"aorta", 8},        {"inferior vena cava", 9}};
        notes.emplace_back("Its labels are taken to be the seven organs of MONAI Label's radiology app.",
                           "If not, give --labels.");
    } else if (!deepEdit && found.imageInputs == 4 && found.classes == 3) {
        labels = {{"edema", 1}, {"non-enhancing tumor", 2}, {"enhancing tumor", 3}};
        notes.emplace_back("Its outputs are taken to be the brain-tumour regions TC, WT and ET.",
                           "If not, give --labels.");
    } else {
        for (int value = 1; value < std::max(2, found.classes); ++value)
            labels.push_back({std::format("label {}", value), static_cast<LabelValue>(value)});
        notes.emplace_back("Its labels have no names.", "Give them with --labels.");
    }
    return labels;
}

// Nothing unless the labels are those of a brain tumour. If they name its regions, they give the outputs' order, and
// are renamed: a label map holds the parts, and "whole tumour" would be only the oedema.
std::vector<ClassRegion> tumourRegions(LabelScheme& labels, ImportNotes& notes) {
    std::vector<ClassRegion> regions;
    try {
        if (labels.size() == 3) regions = regionsOf(builtInRecipe("brats", monaiParts()).regions, labels);
    } catch (const Error&) {
        return {};
    }
    const auto namesRegion = [&](const char* name) { return findLabel(labels, name) != nullptr; };
    if (regions.empty() || std::ranges::none_of(std::array{"WT", "whole tumor", "whole tumour"}, namesRegion))
        return regions;
    std::ranges::sort(regions, {}, &ClassRegion::paints);
    for (const ClassRegion& region : regions)
        labels[region.paints - 1].name =
            std::array{"enhancing tumor", "non-enhancing tumor", "edema"}.at(region.classes.size() - 1);
    notes.emplace_back(
        "Its nested regions are written as their parts: edema, non-enhancing tumor and enhancing tumor.");
    return regions;
}

std::vector<ClassRegion> regionsFor(LabelScheme& labels, bool listsBackground, const BundleSettings& settings,
                                    ImportNotes& notes) {
    std::vector<ClassRegion> regions = tumourRegions(labels, notes);
    if (!settings.sigmoid.value_or(!regions.empty() || !listsBackground))
        throw Error(
            std::format("it has {0} outputs, too few for {0} label(s) and the background. Check the labels that you "
                        "gave (--labels)",
                        labels.size()));
    if (!regions.empty()) return regions;
    notes.emplace_back(
        "It has no output left for the background, so each is read as one label's own, through a sigmoid.");
    for (int target = 1; target <= std::ssize(labels); ++target)
        regions.push_back({labels[target - 1].name, {target}, target});
    return regions;
}

void nameChannels(const BundleSettings& settings, Model& model, ImportNotes& notes) {
    Architecture& architecture = model.plan.architecture;
    const int inputs = architecture.imageInputs, outputs = architecture.classes;
    const bool likely = architecture.network == &dynUnet && inputs > outputs && outputs > 1 &&
                        std::ranges::count_if(settings.labels, &Label::value) != outputs;
    architecture.prompts = settings.prompts != nullptr ? settings.prompts : (likely ? &deepEditPrompts : &noPrompts);
    const bool deepEdit = architecture.prompts == &deepEditPrompts;
    if (deepEdit && inputs - outputs != 1 && settings.prompts == nullptr)
        notes.emplace_back(std::format("It is taken to be DeepEdit with {} image channels.", inputs - outputs),
                           "If not, give --prompts none.");
    if (deepEdit && inputs <= outputs)
        throw Error(std::format("it has {} inputs, and DeepEdit with {} outputs needs more", inputs, outputs));

    LabelScheme labels = settings.labels.empty() ? assumedLabels(architecture, deepEdit, notes) : settings.labels;
    if (deepEdit)
        architecture.backgroundChannel = static_cast<int>(std::ranges::find(labels, 0, &Label::value) - labels.begin());
    const bool listsBackground = std::erase_if(labels, [](const Label& label) { return label.value == 0; }) > 0;
    if (deepEdit && architecture.backgroundChannel < std::ssize(labels))
        notes.emplace_back(
            "Its click channels are taken in the order of the labels, where the background is usually last.");
    if (withLabels({}, labels).size() != labels.size()) throw Error("a label is given twice");
    const auto count = static_cast<int>(labels.size());
    if (count == 0 || (count + 1 != outputs && (deepEdit || count != outputs)))
        throw Error(
            std::format("it has {} outputs, which do not fit {} label(s) and the background. Check the labels that you "
                        "gave (--labels)",
                        outputs, count));
    if (count == outputs) model.plan.regions = regionsFor(labels, listsBackground, settings, notes);

    architecture.classes = count + 1;
    architecture.regions = static_cast<int>(model.plan.regions.size());
    model.info.imageChannels = architecture.imageInputs = deepEdit ? inputs - outputs : inputs;
    model.info.labels = std::move(labels);
}

// Limn lets the smallest region win, which must be what the bundle does. A value of 0 leaves the label's own.
void applyOutputValues(const std::vector<std::pair<int, LabelValue>>& outputValues, Model& model) {
    if (outputValues.empty()) return;
    const std::vector<ClassRegion>& regions = model.plan.regions;
    bool fits = outputValues.size() == regions.size();
    std::size_t smallest = 0;
    for (const auto& [output, value] : outputValues) {
        fits = fits && output < std::ssize(regions) && regions[output].classes.size() > smallest;
        if (!fits) throw Error("the bundle's Lambda combines its outputs in a way that Limn cannot");
        smallest = regions[output].classes.size();
        if (value != 0) model.info.labels[regions[output].paints - 1].value = value;
    }
    if (withLabels({}, model.info.labels).size() != model.info.labels.size()) throw Error("a label is given twice");
}

void setInputs(const BundleSettings& settings, Model& model) {
    const Plan& plan = model.plan;
    std::vector<InputChannel>& inputs = model.info.inputs = settings.inputs;
    if (std::ssize(inputs) != model.info.imageChannels) inputs.assign(model.info.imageChannels, {});
    if (inputs.size() > 1 && settings.normalisesTogether)
        throw Error("the bundle normalises its channels together, and Limn can only take each by itself");
    if (inputs.size() > 1) return;
    const bool windowed = plan.intensity == Intensity::Window;
    const bool mayBeCt = inputs[0].modality.empty() || inputs[0].modality == "CT";
    if (mayBeCt && windowed && isHounsfieldWindow(plan.centre + settings.windowBecomes[0] * plan.spread))
        inputs[0] = hounsfieldInput();
    else if (inputs[0].modality == "CT" && !windowed)
        inputs[0].units = Units::Hounsfield;
}

void setNorm(const std::optional<Norm>& affineNorm, Architecture& architecture, ImportNotes& notes) {
    if (architecture.norm != Norm::Group && architecture.norm != Norm::AffineInstance) return;
    architecture.norm = affineNorm.value_or(architecture.norm);
    if (!affineNorm)
        notes.emplace_back(
            std::format("Weights do not tell one kind of norm from another. MONAI's default is taken: {}.",
                        architecture.norm == Norm::Group ? "8 groups" : "instance norm"));
}

void setStrides(const std::vector<Triple>& strides, Architecture& architecture, ImportNotes& notes) {
    if (architecture.network != &unet) return;
    if (strides.empty()) {
        notes.emplace_back("A UNet's weights do not tell its strides. All are taken to be 2.",
                           "--strides changes that.");
        return;
    }
    if (strides.size() + 1 < architecture.levels.size())
        throw Error(
            std::format("it needs {} strides, and {} are given", architecture.levels.size() - 1, strides.size()));
    for (std::size_t level = 0; level + 1 < architecture.levels.size(); ++level)
        architecture.levels[level].stride = strides[level];
}

void setPreprocessing(const BundleSettings& settings, Plan& plan, ImportNotes& notes) {
    const bool deepEdit = plan.architecture.prompts == &deepEditPrompts;
    const bool brain = !plan.regions.empty() && plan.architecture.imageInputs == 4;
    const Recipe usual = deepEdit || brain ? builtInRecipe(deepEdit ? "deepedit" : "brats", monaiParts())
                                           : Recipe{.patch = Triple{96, 96, 96}};

    plan.resized = settings.resizes.value_or(usual.resizes);
    plan.spacingMm = settings.spacingMm.value_or(plan.spacingMm);
    plan.keepsSpacing = settings.keepsSpacing;
    plan.needsSpacing = !plan.resized && !plan.keepsSpacing;
    plan.rescaling = settings.rescaling;
    if (!plan.resized && !plan.keepsSpacing && !settings.spacingMm && !brain)
        notes.emplace_back("Scans are resampled to 1 mm.", "If it was trained otherwise, give --spacing.");
    plan.intensity = settings.intensity.value_or(usual.intensity.value_or(Intensity::PerScan));
    if (!settings.intensity && !usual.intensity)
        notes.emplace_back("Each scan is brought to a mean of 0 and a deviation of 1.",
                           "If it was trained otherwise, give --window or --intensity.");
    if (plan.intensity == Intensity::Window) {
        const auto [low, high] = settings.window.value_or(usual.window);
        const auto [from, to] = settings.windowBecomes;
        if (!(low < high && from < to)) throw Error("its intensity window must give the lower end first");
        if (!plan.resized && std::max(-from, to) > 15)
            throw Error("it scales intensities beyond 15, which Limn cannot hold");
        plan.spread = (high - low) / (to - from);
        plan.centre = low - from * plan.spread;
        plan.clip = settings.clips ? settings.windowBecomes : std::array{-1e4F, 1e4F};
    }
    const Triple patch = settings.patch.value_or(*usual.patch), granule = plan.architecture.granule();
    for (int axis = 0; axis < 3; ++axis) {
        if (settings.patch && (patch[axis] < 1 || patch[axis] % granule[axis] != 0))
            throw Error(std::format("its windows must be multiples of {},{},{}", granule[0], granule[1], granule[2]));
        plan.patch[axis] = (patch[axis] + granule[axis] - 1) / granule[axis] * granule[axis];
    }
}

Model modelOf(const fs::path& file, const BundleSettings& settings, ImportNotes& notes) {
    const FoundNetwork found = findNetwork(openWeights(file), notes);
    Model model{{.recipe = "import", .licence = settings.licence}, {found.architecture, {}}, {}};
    if (found.architecture.classes > outsideScan) throw Error("it has too many outputs");
    setNorm(settings.affineNorm, model.plan.architecture, notes);
    setStrides(settings.strides, model.plan.architecture, notes);
    for (const Architecture::Level& level : model.plan.architecture.levels)
        if (std::ranges::min(level.stride) < 1 || std::ranges::max(level.stride) > 2 ||
            model.plan.architecture.levels.size() > 8)
            throw Error("Limn runs networks of up to 8 levels, with strides of 1 or 2");
    nameChannels(settings, model, notes);
    applyOutputValues(settings.outputValues, model);
    setPreprocessing(settings, model.plan, notes);
    setInputs(settings, model);
    std::ignore = modelDescribed(describe(model), monaiParts());  // What could not be read back is not written.
    model.weights = flatWeights(model.plan.architecture, found.tensors);
    refuseUnusedTensors(model.plan.architecture, found.tensors);
    model.info.id = idOf(model.weights);
    return model;
}

}  // namespace

std::optional<ImportedModel> importFromMonai(const fs::path& source, const ImportSettings& given,
                                             const TextReader& readText) {
    ImportedModel imported;
    const Bundle bundle =
        fs::is_directory(source) ? readBundle(source, given, readText, imported.notes) : Bundle{source};
    try {
        imported.model = modelOf(bundle.weights, overridden(bundle.settings, given), imported.notes);
    } catch (const Error& fault) {
        if (fault.file() == bundle.weights) throw;
        const std::string cause = fault.what();
        throw Error(bundle.weights, "cannot be imported: " + cause + (cause.ends_with('.') ? "" : "."));
    }
    return imported;
}

}  // namespace limn::learn
