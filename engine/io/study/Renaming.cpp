#include "engine/io/study/Renaming.h"

#include <algorithm>
#include <format>
#include <set>

#include "engine/core/platform/AtomicFile.h"
#include "engine/io/dataset/ImageTracking.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/segmentation/LabelTable.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

fs::path renamedTo(const std::string& caseId, const fs::path& label) {
    return caseId + label.filename().string().substr(caseIdOf(label).size());
}

/// Copies it to where followImages looks for it, unless it is there.
fs::path setAside(const fs::path& label, const fs::path& folder) {
    if (label.parent_path() == folder) return label;
    fs::path copy = folder / (fingerprintOfFile(label) + "-" + label.filename().string());
    copyAtomically(label, copy);
    return copy;
}

/// Labels may swap names, so each has a copy before any is replaced. Returns the copies that are then not needed.
std::set<fs::path> renameLabelFiles(Dataset& dataset, const fs::path& storeFolder, const fs::path& finalLabels) {
    const fs::path aside = labelsSetAsideIn(storeFolder);
    const auto byName = finalLabelsById(dataset, storeFolder);
    std::map<DatasetCase*, fs::path> copies;
    std::set<fs::path> outdated, spare;
    for (DatasetCase& item : dataset.cases) {
        const fs::path namesake = byName.contains(item.id) ? byName.at(item.id) : fs::path();
        if (item.storedId == item.id || item.label.empty() || item.label == namesake || item.label == item.listedLabel)
            continue;
        spare.insert(copies[&item] = setAside(item.label, aside));
        if (item.label.parent_path() != aside) outdated.insert(item.label);
        if (!namesake.empty()) setAside(*outdated.insert(namesake).first, aside);
    }
    for (const auto& [item, copy] : copies) {
        // Another program's label may have its names in a table beside it.
        if (const auto table = labelTableIn(item->label.parent_path(), item->storedId))
            if (const fs::path own = finalLabels / (item->id + table->extension().string()); !fs::exists(own))
                copyAtomically(*table, own);
        item->label = finalLabels / renamedTo(item->id, item->label);
        copyAtomically(copy, item->label);
        outdated.erase(item->label);
    }
    std::error_code readOnly;
    for (const fs::path& file : outdated) fs::remove(file, readOnly);
    return spare;
}

void renameSidecars(const Dataset& dataset, const StudyStore& store, const std::map<std::string, std::string>& newIds) {
    std::error_code optional;
    for (const auto& [image, id] : store.idsByImage()) {
        if (!newIds.contains(id) || fs::exists(dataset.folder / image, optional)) continue;
        const auto item = std::ranges::lower_bound(dataset.cases, newIds.at(id), {}, &DatasetCase::id);
        if (const fs::path own = sidecarOf(item->image); !fs::exists(own, optional))
            fs::rename(sidecarOf(dataset.folder / image), own, optional);
    }
}

}  // namespace

std::map<std::string, std::string> renameWork(Dataset& dataset, StudyStore& store, const fs::path& finalLabels) {
    std::map<std::string, std::string> newIds;
    for (const DatasetCase& item : dataset.cases)
        if (item.storedId != item.id && !item.storedId.ends_with('/')) newIds[item.storedId] = item.id;
    if (newIds.empty()) return {};
    const std::set<fs::path> spare = renameLabelFiles(dataset, store.folder(), finalLabels);
    renameSidecars(dataset, store, newIds);
    store.images().rename(newIds);
    for (const fs::path& copy : spare) fs::remove(copy);
    for (DatasetCase& item : dataset.cases) item.storedId = item.id;
    return newIds;
}

std::string noticeOfRenames(const std::map<std::string, std::string>& newIds) {
    const auto& [from, to] = *newIds.begin();
    return std::format(R"(The image of "{}" is now called "{}", and its work has followed it.{})",
                       from.substr(0, from.find('/')), to,
                       newIds.size() > 1 ? std::format(" So has that of {} more.", newIds.size() - 1) : "");
}

}  // namespace limn::io
