#include "engine/io/dataset/StoredFacts.h"

#include "engine/io/dataset/ImageTracking.h"

namespace limn::io {

namespace fs = std::filesystem;

std::map<std::string, std::vector<LabelValue>> overlookedLabels(const Dataset& dataset, const StudyStore& store) {
    const LabelScheme known = store.labels();
    std::vector<LabelValue> fresh;
    for (const Label& label : dataset.listedLabels)
        if (findLabel(known, label.value) == nullptr && findLabel(dataset.labels, label.value) != nullptr)
            fresh.push_back(label.value);
    std::map<std::string, std::vector<LabelValue>> overlooked;
    if (!fresh.empty())
        for (const auto& [id, progress] : store.progress())
            if (progress.hasEdits || progress.submission) overlooked[id] = fresh;
    return overlooked;
}

void addStoredFacts(Dataset& dataset, const StudyStore& store) {
    for (const Label& listed : dataset.listedLabels) dataset.removed.push_back(listed.value);
    std::erase_if(dataset.removed, [&](LabelValue value) { return findLabel(dataset.labels, value) != nullptr; });
    auto places = store.places();
    auto marks = store.marks();
    auto overlooked = overlookedLabels(dataset, store);
    for (DatasetCase& item : dataset.cases) {
        item.legend.removed = dataset.removed;
        if (places.contains(item.storedId)) item.validation = places[item.storedId];
        if (isDrawnOnAnother(item.listedLabel, item, item.identity)) item.absentIfEmpty.clear();
        for (const auto& [label, absent] : marks[StudyStore::everyCase]) item.markAbsent(label, absent);
        if (marks.contains(item.storedId))
            for (const auto& [label, absent] : store.marksOf(item.storedId, item.identity))
                item.markAbsent(label, absent);
        for (const LabelValue label : overlooked[item.storedId]) item.markAbsent(label, false);
    }
}

void noteLostStore(Dataset& dataset) {
    const fs::path folder = dataset.folder / ".limn";
    if (std::error_code none; fs::exists(folder / versionFolderName, none))
        dataset.faults.emplace_back(folder / storeFileName,
                                    "is missing or empty, so the study's split and absent marks are not known.");
}

}  // namespace limn::io
