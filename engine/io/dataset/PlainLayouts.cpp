#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/io/dataset/Layouts.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/file/Folders.h"
#include "engine/io/file/Limits.h"
#include "engine/io/file/Parallel.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/Masks.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/segmentation/SlicerSegments.h"
#include "engine/io/volume/VolumeFiles.h"

// Folders in which only the names tell images from labels.
namespace limn::io {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

struct Name {
    std::string key;  ///< Without the words for an image or a label: "volume-07" and "07_seg" both give "07 ".
    bool hasLabelWord = false, endsInLabelWord = false;

    explicit Name(const std::string& id) {
        const auto kindOf = [](unsigned char letter) {
            return letter >= '0' && letter <= '9' ? 1 : ((letter >= 'a' && letter <= 'z') || letter >= 0x80 ? 2 : 0);
        };
        const std::string text = nameKey(id);
        for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end) {
            while (end < text.size() && kindOf(text[end]) == kindOf(text[begin])) ++end;
            if (kindOf(text[begin]) == 0) continue;
            const std::string word = text.substr(begin, end - begin);
            endsInLabelWord = saysLabel(word);
            hasLabelWord = hasLabelWord || endsInLabelWord;
            if (!endsInLabelWord && !saysImage(word)) key += word + ' ';
        }
    }
};

std::string idOf(const DatasetCase& item) { return item.id.empty() ? caseIdOf(item.image) : item.id; }

/// Finds the case that a label is named after.
class Matcher {
public:
    /// The label's name goes on after the case's, as "ct07-liver" does.
    static constexpr int extended = 2;
    struct Match {
        std::size_t index = 0;
        int looseness = 0;
    };

    explicit Matcher(const std::vector<DatasetCase>& cases) {
        for (std::size_t n = 0; n < cases.size(); ++n) {
            byId_.emplace(idOf(cases[n]), n);
            byKey_.emplace(Name(idOf(cases[n])).key, n);
        }
    }

    [[nodiscard]] std::optional<Match> find(std::string id) const {
        if (const auto same = byId_.find(id); same != byId_.end()) return Match{same->second, 0};
        if (const std::string key = Name(id).key; byKey_.count(key) == 1) return Match{byKey_.find(key)->second, 1};
        while (id.find_last_of("-_. ") != std::string::npos) {
            id.resize(id.find_last_of("-_. "));
            if (const auto start = byId_.find(id); start != byId_.end()) return Match{start->second, extended};
        }
        return std::nullopt;
    }

private:
    std::map<std::string, std::size_t> byId_;
    std::multimap<std::string, std::size_t> byKey_;
};

/// Of several labels that suit a case equally well, none is taken, unless each is the mask of one structure.
void attach(std::vector<DatasetCase>& cases, const Paths& labels, fs::path DatasetCase::* role, bool beside,
            std::vector<Error>& faults) {
    const Matcher matcher(cases);
    std::map<std::size_t, std::multimap<int, fs::path>> offered;
    const auto hasNoImage = [&](const fs::path& label) {
        faults.emplace_back(label, "is a label, but has no image of the same name.");
    };
    for (const fs::path& label : labels) {
        if (const auto match = matcher.find(caseIdOf(label)))
            offered[match->index].emplace(match->looseness, label);
        else if (beside && cases.size() == 1)
            offered[0].emplace(Matcher::extended + 1, label);
        else
            hasNoImage(label);
    }
    for (const auto& [index, files] : offered) {
        const auto& [looseness, best] = *files.begin();
        Paths all;
        for (const auto& [rank, file] : files) all.push_back(file);
        if (looseness >= Matcher::extended && role == &DatasetCase::label && takeAsMasks(cases[index], all)) continue;
        if (looseness == Matcher::extended && !beside) {  // ct07_2 may be a case whose image is missing.
            std::ranges::for_each(all, hasNoImage);
            continue;
        }
        const bool clear = looseness == 0 || files.count(looseness) == 1;
        if (clear) cases[index].*role = best;
        for (const fs::path& file : all)
            if (!clear || file != best)
                faults.emplace_back(file, std::format("is one of {} labels of {}. Limn uses {}.", files.size(),
                                                      idOf(cases[index]), clear ? best.filename().string() : "none"));
    }
}

std::vector<DatasetCase> casesOf(const Paths& images) {
    std::vector<DatasetCase> cases;
    cases.reserve(images.size());
    for (const fs::path& image : images) cases.push_back({.id = {}, .image = image});
    return cases;
}

/// What follows the name of another volume, as in ct07_liver beside ct07. In a case's own folder, all of the name.
std::string nameAfterCase(const fs::path& file, const std::set<std::string>& ids, bool oneCase) {
    const std::string id = caseIdOf(file);
    for (std::size_t end = id.find_first_of("-_. "); end != std::string::npos; end = id.find_first_of("-_. ", end + 1))
        if (ids.contains(id.substr(0, end))) return id.substr(end);
    return oneCase ? id : "";
}

/// Only once a file is named after a structure are the voxels of the others looked at.
std::set<fs::path> masksAmong(const Paths& volumes, bool oneCase) {
    std::set<std::string> ids;
    for (const fs::path& file : volumes) ids.insert(caseIdOf(file));
    const auto isNamedMask = [&](const fs::path& file) {
        const std::string name = nameAfterCase(file, ids, oneCase);
        return (namesAnatomy(name) || (Name(name).hasLabelWord && !Name(name).endsInLabelWord)) && looksLikeMask(file);
    };
    std::set<fs::path> masks;
    if (volumes.size() > 1 && std::ranges::any_of(volumes, isNamedMask))
        for (const fs::path& file : volumes)
            if (!nameAfterCase(file, ids, oneCase).empty() && looksLikeMask(file)) masks.insert(file);
    return masks;
}

bool hasNamesInHeader(const fs::path& file) try {
    return !namesInHeader(file).empty() && namesItsLabels(file);
} catch (const Error&) {
    return false;  // Whoever opens it reports that.
}

/// A label that Limn saved beside its image is a draft or a proposal, so the case only starts from it.
std::vector<DatasetCase> casesAmong(const Paths& volumes, std::vector<Error>& faults, bool oneCase = false) {
    std::set<std::string> imageKeys;
    for (const fs::path& file : volumes)
        if (const Name name(caseIdOf(file)); !name.hasLabelWord) imageKeys.insert(name.key);
    const std::set<fs::path> masks = masksAmong(volumes, oneCase);
    Paths images, labels, drafts;
    const auto listFor = [&](const fs::path& file) {
        if (wasSavedByLimn(file)) return &drafts;
        const Name name(caseIdOf(file));
        const bool isNamedAsLabel =
            hasSlicerEnding(file) || name.endsInLabelWord || (name.hasLabelWord && imageKeys.contains(name.key));
        return isNamedAsLabel || masks.contains(file) || hasNamesInHeader(file) ? &labels : &images;
    };
    std::vector<Paths*> lists(volumes.size());
    inParallel(volumes.size(), [&](std::size_t n) { lists[n] = listFor(volumes[n]); }, imageReadingThreads());
    for (std::size_t n = 0; n < volumes.size(); ++n) lists[n]->push_back(volumes[n]);
    std::vector<DatasetCase> cases = casesOf(images);
    std::vector<Error> harmless;
    attach(cases, labels, &DatasetCase::label, true, faults);
    attach(cases, drafts, &DatasetCase::startLabel, true, harmless);
    return cases;
}

void addCaseFolders(Dataset& dataset, const fs::path& root) {
    for (const fs::path& folder : foldersIn(root)) {
        Paths volumes = volumesIn(folder);
        std::erase_if(volumes, [](const fs::path& file) { return !isSurelyVolume(file); });
        std::vector<DatasetCase> cases = casesAmong(volumes, dataset.faults, true);
        if (!cases.empty()) addMasksInCaseFolder(cases, folder, dataset.labels.empty(), dataset.faults);
        for (DatasetCase& item : cases) {
            item.id = folder.filename().string() + (cases.size() == 1 ? "" : "-" + caseIdOf(item.image));
            if (cases.size() > 1) item.patient = folder.filename();
            dataset.cases.push_back(std::move(item));
        }
        checkFileCount(root, dataset.cases.size());
    }
}

}  // namespace

void addWithLabels(Dataset& dataset, std::vector<DatasetCase> cases, const fs::path& labels) {
    attach(cases, volumesIn(labels), &DatasetCase::label, false, dataset.faults);
    std::ranges::move(cases, std::back_inserter(dataset.cases));
    addMasksInLabelFolder(dataset, labels);
}

bool listFolderPair(Dataset& dataset, const DatasetSource& source) {
    fs::path images = entryNamed(source.folder, "imagesTr"), labels = entryNamed(source.folder, "labelsTr");
    if (images.empty() && source.volumes.empty()) {
        labels = entryNamed(source.folder, "labels");
        for (const fs::path& folder : foldersIn(source.folder)) {
            const std::string name = lowerCase(folder.filename());
            if (saysImage(name) && volumesIn(images).empty()) images = folder;
            if (saysLabel(name) && volumesIn(labels).empty()) labels = folder;
        }
        if (volumesIn(images).empty()) return false;
    }
    if (images.empty()) return false;
    dataset.layout = "folders";
    std::vector<Error> faults;
    std::vector<DatasetCase> cases = casesAmong(volumesIn(images), faults);
    if (cases.empty())  // The folder's name says more than its files' do.
        cases = casesOf(volumesIn(images));
    else
        std::ranges::move(faults, std::back_inserter(dataset.faults));
    addWithLabels(dataset, std::move(cases), labels);
    addWithLabels(dataset, casesOf(volumesIn(entryNamed(source.folder, "imagesTs"))), {});
    return true;
}

bool listStudy(Dataset& dataset, const DatasetSource& source) {
    dataset.layout = plainStudyLayout;
    if (source.volumes.empty()) {
        addCaseFolders(dataset, source.folder);
        if (dataset.cases.empty() && !holdsDicom(source.folder))
            dataset.cases = casesAmong(volumesIn(source.folder), dataset.faults);
        return true;
    }
    dataset.cases = casesAmong(source.volumes, dataset.faults);
    if (dataset.cases.empty() && !holdsDicom(source.folder)) {  // With nothing but labels, those are what to look at.
        Paths plain = source.volumes;
        std::erase_if(plain, hasSlicerEnding);
        dataset.cases = casesOf(plain);
        if (!plain.empty()) dataset.faults.clear();
    }
    for (const fs::path& labels : labelFoldersIn(source.folder)) addMasksInLabelFolder(dataset, labels);
    if (dataset.cases.size() == 1) addMasksInCaseFolder(dataset.cases, source.folder, false, dataset.faults);
    try {
        if (const fs::path index = source.folder / "datastore_v2.json"; fs::exists(index)) {
            dataset.layout = "MONAI Label";
            std::ignore = readJsonFile(index);
        }
    } catch (const Error& failure) {
        dataset.faults.push_back(failure);
    }
    return true;
}

}  // namespace limn::io
