#include "engine/io/dataset/Dataset.h"

#include <algorithm>
#include <format>
#include <functional>
#include <map>
#include <utility>

#include "engine/core/Text.h"
#include "engine/core/volume/ChannelNames.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/dataset/Brats.h"
#include "engine/io/dataset/ImageTracking.h"
#include "engine/io/dataset/Layouts.h"
#include "engine/io/dataset/ListedLabels.h"
#include "engine/io/dataset/ReviewedLabels.h"
#include "engine/io/dataset/Split.h"
#include "engine/io/dataset/StoredFacts.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/file/Failures.h"
#include "engine/io/file/Folders.h"
#include "engine/io/segmentation/Masks.h"
#include "engine/io/segmentation/OwnNames.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

// nnU-Net's first version lists its cases like the Decathlon, under names that no file has.
constexpr std::array layouts{listNnUnet, listDecathlon, listFolderPair, listBrats, listSequenceFolders, listStudy};

DatasetSource sourceOf(const fs::path& given) {
    if (!fs::exists(given)) throw Error(given, "does not exist.");
    if (fs::is_directory(given)) {
        const fs::path folder = fs::canonical(given);
        return {folder, entryNamed(folder, "dataset.json")};
    }
    if (lowerCase(given.extension()) != ".json")
        throw Error(given, "is not a dataset. Name its folder or its dataset.json.");
    const fs::path folder = fs::canonical(fs::absolute(given).parent_path());
    return {folder, folder / given.filename()};
}

std::vector<std::string> channelNamesIn(const DatasetSource& source) {
    const Json& own = member(source.description, "channel_names");
    const Json& listed = own.is_null() ? member(source.description, "modality") : own;
    if (!listed.is_structured())
        return textOf(listed).empty() ? std::vector<std::string>() : std::vector{textOf(listed)};
    std::vector<std::string> names(listed.size());
    for (const auto& item : listed.items()) {
        const double number = numberIn(trimmed(item.key())).value_or(-1);
        if (number >= 0 && number < static_cast<double>(names.size()))
            names[static_cast<std::size_t>(number)] = textOf(item.value());
    }
    if (std::ranges::none_of(names, &std::string::empty)) return names;
    if (own.is_null()) return {};
    throw Error(source.json, R"(its "channel_names" are not numbered from 0 on, as in {"0": "CT"}.)");
}

/// Without its cases.
Dataset describedBy(DatasetSource& source) {
    Dataset dataset{.folder = source.folder};
    if (!source.json.empty())
        source.description = readJsonFile(textOfDataset(dataset.folder, source.json, &dataset.faults));
    if (!source.description.is_object())
        throw Error(source.json, "does not describe a dataset: it is not a JSON object.");
    source.table = source.json;
    DescribedLabels described = labelsInJson(member(source.description, "labels"), source.json);
    if (const auto table = labelTableIn(source.folder, "labels"); table && described.labels.empty()) {
        const LabelScheme names = readLabelTable(textOfDataset(dataset.folder, *table, &dataset.faults));
        described.labels = namingFile(*table, [&] { return withLabels({}, names); });
        source.table = *table;
    }
    dataset.name = textOf(member(source.description, "name"));
    if (dataset.name.empty()) dataset.name = source.folder.filename();
    dataset.labels = std::move(described.labels);
    dataset.channelNames = channelNamesIn(source);
    dataset.ignored = described.ignored;
    dataset.regions = std::move(described.regions);
    return dataset;
}

[[noreturn]] void failWithoutCases(const fs::path& given, const Dataset& dataset) {
    if (holdsDicom(dataset.folder))
        throw NoCases(given,
                      "holds DICOM, and no study yet. Add its series to a study in the window, or with 'limn import'.");
    if (!dataset.faults.empty())
        throw Error(given, "has no usable case. " + std::string(dataset.faults.front().what()));
    throw NoCases(
        given,
        "holds no volumes. Limn looks in the folder itself, in images or imagesTr, in a folder for each case, "
        "and at the list in dataset.json.");
}

// An image keeps the id that the study first gave it, so a newcomer of the same name cannot take over its label.
// Among newcomers, the plain id goes to the one with a label of its very file name, or else to the first.
void assignIds(Dataset& dataset, const std::map<std::string, std::string>& idsByImage) {
    std::map<std::string, fs::path> owners;
    std::map<fs::path, std::string> plainIds;
    for (DatasetCase& item : dataset.cases) {
        plainIds[item.image] = item.id.empty() ? caseIdOf(item.image) : std::exchange(item.id, {});
        const auto known = idsByImage.find(item.image.lexically_relative(dataset.folder));
        if (known != idsByImage.end() && owners.emplace(known->second, item.image).second) item.id = known->second;
    }
    const auto claimPlainId = [&](DatasetCase& item) {
        if (item.id.empty() && owners.emplace(plainIds[item.image], item.image).second) item.id = plainIds[item.image];
    };
    for (DatasetCase& item : dataset.cases)
        if (item.id.empty() && fs::exists(finalLabelsIn(dataset.folder) / item.image.filename())) claimPlainId(item);
    std::ranges::for_each(dataset.cases, claimPlainId);
    for (DatasetCase& item : dataset.cases) {
        if (!item.id.empty()) continue;
        const fs::path owner = owners[plainIds[item.image]];
        const bool sameFolder = owner.parent_path() == item.image.parent_path();
        const std::string longer = sameFolder
                                       ? item.image.filename().string()
                                       : item.image.parent_path().filename().string() + "-" + plainIds[item.image];
        item.id = longer;
        for (int copy = 2; !owners.emplace(item.id, item.image).second; ++copy)
            item.id = std::format("{}-{}", longer, copy);
        if (sameFolder)
            dataset.faults.emplace_back(item.image, std::format(R"(has the same name as {}, so it is listed as "{}".)",
                                                                owner.filename().string(), item.id));
    }
    std::ranges::sort(dataset.cases, {}, &DatasetCase::id);
}

void addLabelsIn(const fs::path& folder, Dataset& dataset, fs::path DatasetCase::* role) {
    std::map<std::string, fs::path> taken;
    for (const fs::path& label : volumesIn(folder)) {
        const std::string id = caseIdOf(label);
        const auto item = std::ranges::lower_bound(dataset.cases, id, {}, &DatasetCase::id);
        if (item == dataset.cases.end() || item->id != id) {
            dataset.faults.emplace_back(label, "has no image of the same name.");
            continue;
        }
        const auto [first, isFirst] = taken.emplace(id, label);
        if (isFirst || label.filename() == finalLabelName(*item)) (*item).*role = label;
        if (!isFirst)
            dataset.faults.emplace_back(
                label, std::format("labels the same case as {}. Limn uses {}.", first->second.filename().string(),
                                   ((*item).*role).filename().string()));
    }
}

StudyLabels labelsOfStudy(const StudyStore& store, const Dataset& dataset) {
    const auto hasEdits = [](const auto& entry) { return entry.second.hasEdits; };
    const auto isSubmitted = [](const DatasetCase& item) { return item.label != item.listedLabel; };
    return {store.labels(), store.listedLabels(), dataset.removed,
            std::ranges::any_of(dataset.cases, isSubmitted) || std::ranges::any_of(store.progress(), hasEdits)};
}

void hideLabels(Dataset& dataset) {
    dataset.isBlind = true;
    for (DatasetCase& item : dataset.cases) {
        item.hidesLabel = !std::exchange(item.label, {}).empty();
        item.legend.masks.clear();
    }
}

Dataset read(const fs::path& given, std::optional<const StudyStore*> chosenStore, bool blind) {
    DatasetSource source = sourceOf(given);
    source.volumes = volumesIn(source.folder);
    std::erase_if(source.volumes, std::not_fn(isSurelyVolume));
    Dataset dataset = describedBy(source);
    for (const auto layout : layouts)
        if (layout(dataset, source)) break;
    if (dataset.cases.empty()) failWithoutCases(given, dataset);

    const auto usualStore = chosenStore ? nullptr : StudyStore::openToRead(source.folder);
    const StudyStore* store = chosenStore.value_or(usualStore.get());
    const ReviewedLabels reviewed(source.folder);
    if (blind) hideLabels(dataset);
    assignIds(dataset, store != nullptr ? store->idsByImage() : std::map<std::string, std::string>());
    for (DatasetCase& item : dataset.cases) item.listedLabel = item.label;
    addLabelsIn(source.folder / "labels" / "original", dataset, &DatasetCase::startLabel);
    if (!blind) addLabelsIn(finalLabelsIn(source.folder), dataset, &DatasetCase::label);
    if (store != nullptr) {
        // Where a read-only study's labels go.
        addLabelsIn(finalLabelsIn(store->folder()), dataset, &DatasetCase::label);
        dataset.removed = store->removedLabels();
        followImages(dataset, *store, reviewed.images());
    }
    StudyLabels study = store != nullptr ? labelsOfStudy(*store, dataset) : StudyLabels();
    // In what Limn has submitted, a label that the study gave the ignored value means that label.
    const bool ignoredIsLabel = dataset.ignored && findLabel(study.labels, *dataset.ignored) != nullptr;
    for (DatasetCase& item : dataset.cases)
        if (!ignoredIsLabel || item.label == item.listedLabel || !wasSavedByLimn(item.label))
            item.ignored = dataset.ignored;
    addFoundLabels(dataset, std::move(study), source.table);
    findPatients(dataset);
    if (store != nullptr)
        addStoredFacts(dataset, *store);
    else
        noteLostStore(dataset);
    reviewed.applyTo(dataset);
    return dataset;
}

}  // namespace

std::vector<DatasetCase> casesByChannelIn(const fs::path& folder, std::vector<Error>& faults) {
    Dataset dataset;
    const DatasetSource source{.folder = folder, .volumes = volumesIn(folder)};
    if (!listBrats(dataset, source) && !listSequenceFolders(dataset, source))
        dataset.cases = casesOfNumberedFiles(source.volumes, 0, dataset.faults);
    if (std::ranges::all_of(dataset.cases, [](const DatasetCase& item) { return item.moreChannels.empty(); }))
        return {};
    faults = std::move(dataset.faults);
    return dataset.cases;
}

std::vector<std::string> channelNamesOf(const fs::path& image) try {
    const std::string id = lowerCase(caseIdOf(image));
    const fs::path folder = fs::absolute(image).lexically_normal().parent_path();
    for (const BratsNaming& naming : {brats2018, brats2023})
        for (const std::string_view end : naming.channels) {
            if (!id.ends_with(end)) continue;
            const auto exists = [&](std::string_view other) {
                std::string name = image.filename();
                return !entryNamed(folder, name.replace(id.size() - end.size(), end.size(), other)).empty();
            };
            if (std::ranges::all_of(naming.channels, exists)) return {bratsChannels.begin(), bratsChannels.end()};
        }
    if (std::vector<Error> unreported;
        namesASequence(id.substr(id.find_last_of("_-. ") + 1)) && caseOfSequencesIn(folder, unreported))
        return {bratsChannels.begin(), bratsChannels.end()};
    const std::string name = lowerCase(folder.filename());
    DatasetSource source = sourceOf(name.starts_with("images") || saysImage(name) ? folder.parent_path() : folder);
    if (source.json.empty()) source = sourceOf(folder);
    if (!source.json.empty()) source.description = readJsonFile(textOfDataset(source.folder, source.json));
    return channelNamesIn(source);
} catch (const std::runtime_error&) {
    return {};  // Whoever lists the dataset reports that.
}

std::string finalLabelName(const DatasetCase& item) {
    const std::string ending = lowerCase(item.image.extension());
    if (ending == ".nrrd" || ending == ".nhdr") return item.id + (item.id.ends_with(".seg") ? ".nii.gz" : ".nrrd");
    if (ending == ".mha" || ending == ".mhd") return item.id + ".mha";
    return item.id + (ending == ".nii" ? ".nii" : ".nii.gz");
}

Dataset readDataset(const fs::path& folderOrJson) {
    return explainingFailures(folderOrJson, [&] { return read(folderOrJson, std::nullopt, false); });
}

Dataset readDataset(const fs::path& folderOrJson, const StudyStore* store, bool blind) {
    return explainingFailures(folderOrJson, [&] { return read(folderOrJson, store, blind); });
}

}  // namespace limn::io
