#include "engine/io/convert/ExportIndex.h"

#include <algorithm>
#include <format>

#include "engine/core/Text.h"
#include "engine/io/dataset/Brats.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/segmentation/LabelMaps.h"

namespace limn::io {
namespace {

LabelValue bratsValueOf(const Label& label, const Dataset& dataset) {
    const auto says = [name = lowerCase(label.name)](const char* word) { return name.find(word) != std::string::npos; };
    if (says("edema") || says("rest of whole")) return 2;
    if (says("necro") || says("non") || says("core")) return 1;
    if (says("enhancing")) return brats2023.enhancing;
    throw Error(
        dataset.folder,
        std::format(R"(does not suit BraTS: its label "{}" is no oedema, necrosis or enhancing tumour.)", label.name));
}

/// None if no case has a label, since the names are then all that there is to export.
LabelScheme labelsNeverAnnotated(const Dataset& dataset) {
    std::vector<const DatasetCase*> labelled;
    for (const DatasetCase& item : dataset.cases)
        if (!item.label.empty()) labelled.push_back(&item);
    LabelScheme never = labelled.empty() ? LabelScheme() : dataset.labels;
    const auto strike = [&](const std::vector<LabelValue>& values) {
        std::erase_if(never, [&](const Label& label) { return std::ranges::count(values, label.value) > 0; });
    };
    for (const DatasetCase* item : labelled) strike(item->absentIfEmpty);
    for (const DatasetCase* item : labelled) try {
            if (never.empty()) break;
            const Flattened read = readCaseLabels(item->forTraining(false), readGeometry(item->image), dataset.labels);
            strike(valuesIn(read.mask));
            strike(read.outlined);
        } catch (const Error&) {
            continue;  // It is reported when its turn comes.
        }
    return never;
}

}  // namespace

ExportIndex indexOfLabels(const Dataset& dataset, Layout layout, std::vector<std::string>& notes) {
    const bool hasFixedLabels = layout == Layout::Brats, saysWhatIsAnnotated = layout == Layout::MonaiLabel;
    const LabelScheme never = hasFixedLabels || saysWhatIsAnnotated ? LabelScheme() : labelsNeverAnnotated(dataset);
    LabelScheme labels = dataset.labels;
    std::ranges::sort(labels, {}, &Label::value);
    const Label* ownIgnore = findLabel(labels, ignoreName);
    ExportIndex index;
    std::string table;
    for (Label label : labels) {
        const LabelValue before = label.value;
        if (ownIgnore != nullptr && before == ownIgnore->value) continue;
        if (label.derivation) {
            notes.push_back(std::format(R"("{}" is derived from other labels, and is left out.)", label.name));
            continue;
        }
        if (findLabel(never, before) != nullptr) {
            notes.push_back(std::format(R"("{}" is annotated in no case, and is left out.)", label.name));
            continue;
        }
        if (layout == Layout::NnUnet)
            label.value = static_cast<LabelValue>(index.labels.size() + 1);  // It allows no gaps.
        if (layout == Layout::Brats) label.value = bratsValueOf(label, dataset);
        if (label.value != before)
            notes.push_back(std::format(R"("{}" was {}, and is {} there.)", label.name, before, label.value));
        index.newValues[before] = label.value;
        table += std::format("{} {}\n", label.value, label.name);
        index.labels.push_back(std::move(label));
    }
    index.stamp = fingerprintOfText(table);
    index.ignores = (dataset.ignored || ownIgnore != nullptr) && !hasFixedLabels;
    index.ignoredAs =
        layout == Layout::NnUnet ? 0 : dataset.ignored.value_or(ownIgnore == nullptr ? 0 : ownIgnore->value);
    // nnU-Net wants it last, also in a Decathlon dataset that it converts.
    for (const Label& label : index.labels) index.ignoredAs = std::max(index.ignoredAs, label.value);
    while (index.ignoredAs == 0 || findLabel(index.labels, index.ignoredAs) != nullptr) ++index.ignoredAs;
    if (ownIgnore != nullptr) index.newValues[ownIgnore->value] = index.ignoredAs;
    return index;
}

ExportedLabel labelToExport(const TrainingCase& item, const Image& image, const Dataset& dataset,
                            const ExportIndex& index, std::vector<std::string>& notes) {
    Flattened read = readTruth(item, image, dataset.labels);
    if (read.overlappingVoxels > 0 && !index.flattens)
        throw Error(item.label,
                    std::format("has {} voxels in more than one label, and this layout has one label a voxel. With "
                                "--overlap smaller, the smallest label keeps each.",
                                read.overlappingVoxels));
    for (const std::string& note : read.notes) notes.push_back(item.label.string() + ": " + note);
    std::vector<LabelValue> newValues = index.newValues;
    if (item.ignored) newValues[*item.ignored] = index.ignoredAs;
    ExportedLabel label{std::move(read.mask)};
    for (LabelValue& value : label.mask.voxels) value = newValues[value];

    std::vector<LabelValue> known = valuesIn(label.mask);
    label.holdsIgnored = std::ranges::count(known, index.ignoredAs) > 0;
    for (const LabelValue value : item.absentIfEmpty) known.push_back(index.newValues[value]);
    for (const Label& one : index.labels)
        (std::ranges::count(known, one.value) > 0 ? label.annotated : label.unannotated).push_back(one);
    return label;
}

}  // namespace limn::io
