#include "engine/io/study/StoredFacts.h"

#include <algorithm>
#include <format>

#include "engine/io/study/ImageTracking.h"
#include "engine/io/study/StoreFolder.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// Null if the file is in no study's folder of submitted labels.
std::unique_ptr<const StudyStore> storeAround(const fs::path& label) {
    std::error_code missing;
    const fs::path folder = fs::absolute(label).lexically_normal().parent_path();
    const fs::path above = folder.parent_path().parent_path();
    if (folder != finalLabelsIn(above)) return nullptr;
    // A read-only study's labels lie beside its store.
    if (fs::exists(above / storeFileName, missing)) return StudyStore::openFolderToRead(above);
    return StudyStore::openToRead(fs::weakly_canonical(above, missing));
}

}  // namespace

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
        dataset.faults.push_back(
            std::format("{}: is missing or empty, so the study's split and absent marks are not known.",
                        (folder / storeFileName).string()));
}

LabelScheme namesInStudy(const fs::path& label, LabelScheme names) {
    const auto store = names.empty() ? nullptr : storeAround(label);
    if (!store) return names;
    const LabelScheme former = store->formerNames(), present = store->labels();
    for (Label& own : names) {
        const auto isOwn = [&](const Label& old) { return old.value == own.value && sameName(old.name, own.name); };
        if (std::ranges::any_of(former, isOwn)) {
            const Label* now = findLabel(present, own.value);
            own.name = now != nullptr ? now->name : std::format("label {}", own.value);
        } else if (const Label* old = findLabel(former, own.name); old != nullptr && !findLabel(present, own.name)) {
            // A file from another copy of the study may have had another value for it.
            if (const Label* now = findLabel(present, old->value)) own.name = now->name;
        }
    }
    return names;
}

LabelScheme labelsOfStudyAround(const fs::path& label) {
    const auto store = storeAround(label);
    return store ? store->labels() : LabelScheme();
}

}  // namespace limn::io
