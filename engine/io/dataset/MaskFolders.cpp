#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "engine/core/Text.h"
#include "engine/io/dataset/Layouts.h"
#include "engine/io/file/Folders.h"
#include "engine/io/segmentation/Masks.h"
#include "engine/io/segmentation/SlicerSegments.h"
#include "engine/io/volume/VolumeFiles.h"

// Cases with a file for each structure.
namespace limn::io {
namespace {

namespace fs = std::filesystem;

void takeFolder(DatasetCase& item, const fs::path& folder, std::vector<Error>& faults) {
    const std::vector<fs::path> files = volumesIn(folder);
    if (files.empty() || wasSavedByLimn(files[0]) || takeAsMasks(item, files)) return;
    if (files.size() == 1)
        item.label = files[0];
    else
        faults.emplace_back(
            folder,
            std::format("holds {} volumes that are not one mask for each structure. Limn uses none.", files.size()));
}

bool liesOnGridOf(const fs::path& mask, const fs::path& image) try {
    return readGeometry(mask).grid.matches(readGeometry(image).grid);
} catch (const Error&) {
    return false;
}

}  // namespace

// No scan compresses to a hundredth of a byte a voxel, and no mask takes a quarter, which spares reading most files.
bool looksLikeMask(const fs::path& file) try {
    const std::uintmax_t bytes = fs::file_size(file), voxels = readGeometry(file).grid.voxelCount();
    const bool telling = lowerCase(file.extension()) == ".gz" && voxels > 1 << 18;
    if (telling && (100 * bytes < voxels || 4 * bytes > voxels)) return 100 * bytes < voxels;
    return isMask(file);
} catch (const std::runtime_error&) {
    return false;
}

std::vector<fs::path> labelFoldersIn(const fs::path& folder) {
    std::vector<fs::path> folders = foldersIn(folder);
    std::erase_if(folders, [](const fs::path& inner) { return !saysLabel(lowerCase(inner.filename())); });
    folders.push_back(folder / "labels");
    return folders;
}

bool takeAsMasks(DatasetCase& item, const std::vector<fs::path>& files) {
    std::vector<NamedMask> masks;
    std::set<std::string> names;
    for (const fs::path& file : files) {
        const std::string subject = subjectOf(file, item.image);
        if (subject.empty() || hasSlicerEnding(file) || namesVersion(subject) || !names.insert(nameKey(subject)).second)
            return false;
        masks.push_back({subject, file});
    }
    const auto isAnatomy = [](const NamedMask& mask) { return namesAnatomy(mask.name); };
    if (std::ranges::none_of(masks, isAnatomy) && (files.size() == 1 || !isMask(files[0]))) return false;
    item.label = files.front();
    item.legend.masks = std::move(masks);
    return true;
}

void addMasksInCaseFolder(std::vector<DatasetCase>& cases, const fs::path& folder, bool overLabel,
                          std::vector<Error>& faults) {
    for (const fs::path& inner : labelFoldersIn(folder)) {
        const std::vector<fs::path> files = volumesIn(inner);
        if (files.empty() || wasSavedByLimn(files[0])) continue;
        bool fits = false;
        for (DatasetCase& item : cases) {
            if (cases.size() > 1 && !liesOnGridOf(files[0], item.image)) continue;
            if (item.label.empty())
                takeFolder(item, inner, faults);
            else if (!overLabel || !item.legend.masks.empty() || files.size() == 1 || !takeAsMasks(item, files))
                faults.emplace_back(inner, std::format("is not used, since its case has the label {}.",
                                                       item.label.filename().string()));
            fits = true;
        }
        if (!fits) faults.emplace_back(inner, "holds labels, but no image beside it has their grid.");
    }
}

void addMasksInLabelFolder(Dataset& dataset, const fs::path& labels) {
    std::map<std::string, DatasetCase*> unlabelled;
    for (DatasetCase& item : dataset.cases)
        if (item.label.empty()) unlabelled.emplace(item.id.empty() ? caseIdOf(item.image) : item.id, &item);
    for (const fs::path& folder : foldersIn(labels)) {
        const std::string name = folder.filename();
        if (name == "final" || name == "original") continue;
        if (const auto own = unlabelled.find(name); own != unlabelled.end()) {
            takeFolder(*own->second, folder, dataset.faults);
            continue;
        }
        const bool isStructure =
            findLabel(dataset.labels, name) != nullptr || (namesAnatomy(name) && !namesVersion(name));
        std::size_t unused = 0;
        for (const fs::path& file : volumesIn(folder)) {
            if (wasSavedByLimn(file)) continue;
            const auto found = isStructure ? unlabelled.find(caseIdOf(file)) : unlabelled.end();
            if (found == unlabelled.end()) {
                ++unused;
                continue;
            }
            found->second->legend.masks.push_back({name, file});
            found->second->label = found->second->legend.masks.front().file;
        }
        if (unused > 0 && !fs::exists(dataset.folder / "datastore_v2.json"))  // A datastore has tags of its own.
            dataset.faults.emplace_back(
                folder,
                std::format("is named after no structure or unlabelled case, so {} volume(s) in it are not used.",
                            unused));
    }
}

}  // namespace limn::io
