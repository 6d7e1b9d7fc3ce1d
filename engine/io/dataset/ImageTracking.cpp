#include "engine/io/dataset/ImageTracking.h"

#include <algorithm>
#include <format>
#include <set>
#include <utility>

#include "engine/io/file/Fingerprint.h"
#include "engine/io/file/Folders.h"
#include "engine/io/file/Parallel.h"
#include "engine/io/image/Scans.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// 0 if it cannot be read.
std::size_t voxelsInFile(const fs::path& volume) try {
    return readGeometry(volume).grid.voxelCount();
} catch (const Error&) {
    return 0;
}

/// `bound` is a value of DatasetCase::drawnOn.
bool isBoundImage(const std::string& bound, const ImageIdentity& image) {
    return image.has(bound) || bound == unreadImage(image);
}

class ImageTracker {
public:
    ImageTracker(Dataset& dataset, const StudyStore& store, const std::map<std::string, KnownImage>& read)
        : dataset_(dataset), store_(store), known_(store.images().all()) {
        for (DatasetCase& item : dataset.cases) listed_[item.storedId = item.id] = &item;
        for (const auto& [id, image] : read) {
            KnownImage& own = known_[id];
            own.drawnOn.insert(image.drawnOn.begin(), image.drawnOn.end());
            if (std::exchange(own.hasWork, true)) continue;
            othersOnly_.insert(id);
            if (!own.identity.sameAs(image.identity) || !own.identity.wasRead()) own.identity = image.identity;
        }
    }

    void follow() {
        const auto identify = [&](std::size_t n) {
            DatasetCase& item = dataset_.cases[n];
            const KnownImage& own = knownAs(item.id);
            const TrainingCase files = item.forTraining(false);
            item.drawnOn = own.drawnOn;
            item.identity = own.hasWork || !item.label.empty() ? identifyAgain(files, own.identity)
                                                               : ImageIdentity{stampOfCase(files)};
        };
        inParallel(dataset_.cases.size(), identify, imageReadingThreads());
        findMissing();
        if (!missing_.empty()) findRenamed();
        for (DatasetCase& item : dataset_.cases) checkLabel(item);
    }

private:
    [[nodiscard]] const KnownImage& knownAs(const std::string& id) const {
        static const KnownImage unknown;
        const auto found = known_.find(id);
        return found == known_.end() ? unknown : found->second;
    }

    void findMissing() {
        for (const auto& [id, own] : known_) {
            if (!own.hasWork || !own.identity.sameAs(own.identity)) continue;
            if (listed_.contains(id) && listed_[id]->identity.sameAs(own.identity)) continue;
            missing_.insert(id);
            for (const std::string& fingerprint : {own.identity.mark, own.identity.exact, own.identity.scan})
                if (!fingerprint.empty()) missingByFingerprint_.emplace(fingerprint, id);
        }
    }

    [[nodiscard]] bool hasNewFiles(const DatasetCase& item) const {
        return item.identity.stamp != knownAs(item.id).identity.stamp;
    }

    /// The cases that a missing image may have become, which are not the image of other work. One that has only just
    /// gone may have been copied long ago.
    [[nodiscard]] std::vector<DatasetCase*> candidates() const {
        const bool justGone = std::ranges::any_of(
            missing_, [&](const std::string& id) { return knownAs(id).identity.stamp != KnownImage::gone; });
        std::vector<DatasetCase*> found;
        for (DatasetCase& item : dataset_.cases)
            if ((justGone || hasNewFiles(item)) &&
                (!knownAs(item.id).hasWork || othersOnly_.contains(item.id) || missing_.contains(item.id)))
                found.push_back(&item);
        return found;
    }

    void identifyCandidates(const std::vector<DatasetCase*>& cases) {
        std::set<std::size_t> sizes;
        for (const std::string& id : missing_)
            if (knownAs(id).identity.wasRead())
                sizes.insert(finalLabels_.contains(id) ? voxelsInFile(finalLabels_[id]) : store_.images().voxelsOf(id));
        const auto identify = [&](std::size_t n) {
            ImageIdentity& identity = cases[n]->identity;
            if (identity.wasRead()) return;
            const TrainingCase files = cases[n]->forTraining(false);
            identity.mark = markOfCase(files);
            if (const auto twin = missingByFingerprint_.find(identity.mark); twin != missingByFingerprint_.end()) {
                ImageIdentity before = knownAs(twin->second).identity;
                before.stamp.clear();
                identity = identifyAgain(files, before);
            } else if (hasNewFiles(*cases[n]) && sizes.contains(voxelsInFile(files.image))) {
                identity = readIdentity(files);
            }
        };
        inParallel(cases.size(), identify, imageReadingThreads());
    }

    void findRenamed() {
        const std::vector<DatasetCase*> cases = candidates();
        if (cases.empty()) return;
        finalLabels_ = finalLabelsById(dataset_, store_.folder());
        identifyCandidates(cases);
        for (DatasetCase* item : cases) claimMissing(*item);
        for (DatasetCase& item : dataset_.cases)
            if (item.storedId != item.id)
                followLabel(item);
            else if (claimed_.contains(item.id))
                item.storedId = item.id + "/";  // Nothing is stored under it.
    }

    void claimMissing(DatasetCase& item) {
        for (const std::string& fingerprint : {item.identity.mark, item.identity.exact, item.identity.scan})
            for (auto [one, end] = missingByFingerprint_.equal_range(fingerprint); one != end; ++one)
                if (item.identity.sameAs(knownAs(one->second).identity) && claimed_.insert(one->second).second) {
                    item.storedId = one->second;
                    return;
                }
    }

    // The user may have renamed the label as well, so it is told by its content where that is known.
    void followLabel(DatasetCase& item) {
        const auto& drawnOn = knownAs(item.storedId).drawnOn;
        for (const auto& [label, image] : drawnOn) item.drawnOn[label] = image;
        const auto fits = [&](const fs::path& file) {
            const auto image = item.drawnOn.find(fingerprintOfFile(file));
            return image != item.drawnOn.end() && isBoundImage(image->second, item.identity);
        };
        const fs::path former = finalLabels_[item.storedId], byName = finalLabels_[item.id];
        if (fits(byName)) return;
        std::vector<fs::path> files = volumesIn(labelsSetAsideIn(store_.folder()));
        files.insert(files.begin(), former);
        if (const auto file = std::ranges::find_if(files, fits); file != files.end())
            item.label = *file;
        else if (!former.empty() && byName.empty() && !listed_.contains(item.storedId) && wasSavedByLimn(former))
            item.label = former;
        else
            return;
        followed_.insert(item.label);
        std::erase_if(dataset_.faults, [&](const Error& fault) { return fault.file() == item.label; });
    }

    void checkLabel(DatasetCase& item) {
        if (!isDrawnOnAnother(item.label, item, item.identity)) return;
        if (!followed_.contains(item.label)) {
            item.staleLabel = item.label;
            dataset_.faults.push_back(faultOfStaleLabel(item.label, item.image));
        }
        item.label.clear();
    }

    Dataset& dataset_;
    const StudyStore& store_;
    std::map<std::string, KnownImage> known_;
    std::map<std::string, DatasetCase*> listed_;
    std::set<std::string> missing_, claimed_;  ///< Ids with work whose image is not in its place; and those now found.
    std::set<std::string> othersOnly_;         ///< Another reader may have followed a rename to one of these already.
    std::multimap<std::string, std::string> missingByFingerprint_;
    std::map<std::string, fs::path> finalLabels_;
    std::set<fs::path> followed_;
};

}  // namespace

void followImages(Dataset& dataset, const StudyStore& store, const std::map<std::string, KnownImage>& read) {
    ImageTracker(dataset, store, read).follow();
}

bool isDrawnOnAnother(const fs::path& label, const DatasetCase& item, const ImageIdentity& image) {
    const auto fits = [&](const auto& entry) { return isBoundImage(entry.second, image); };
    if (label.empty() || std::ranges::all_of(item.drawnOn, fits)) return false;
    const auto entry = item.drawnOn.find(fingerprintOfFile(label));
    if (entry == item.drawnOn.end() || fits(*entry)) return false;
    const bool bothWereRead = image.wasRead() && !entry->second.starts_with(unreadImage({}));
    return bothWereRead || std::ranges::any_of(item.drawnOn, fits);
}

bool labelHasGoneStale(const DatasetCase& item) {
    return !item.drawnOn.empty() &&
           isDrawnOnAnother(item.label, item, identifyAgain(item.forTraining(false), item.identity));
}

Error faultOfStaleLabel(const fs::path& label, const fs::path& image) {
    return {label, std::format("was drawn on another image than {} holds now, so it is not used. It returns if the "
                               "earlier image does. If it fits this one too, open the case, import it and submit.",
                               image.filename().string())};
}

std::map<std::string, fs::path> finalLabelsById(const Dataset& dataset, const fs::path& storeFolder) {
    std::map<std::string, fs::path> labels;
    for (const fs::path& folder : {dataset.isBlind ? storeFolder : dataset.folder, storeFolder})
        for (const fs::path& file : volumesIn(finalLabelsIn(folder))) labels[caseIdOf(file)] = file;
    return labels;
}

}  // namespace limn::io
