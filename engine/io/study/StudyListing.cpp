#include "engine/io/study/StudyListing.h"

#include <algorithm>
#include <format>
#include <map>

#include "engine/core/output/OutputPaths.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/dataset/ImageTracking.h"
#include "engine/io/dataset/Split.h"
#include "engine/io/dataset/StoredFacts.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/file/Folders.h"
#include "engine/io/file/Parallel.h"
#include "engine/io/image/Scans.h"
#include "engine/io/study/CaseFiles.h"
#include "engine/io/study/Renaming.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

std::string fingerprintOfLabel(const std::filesystem::path& label) try {
    return fingerprintOfFile(label);
} catch (const Error&) {
    return {};  // Whoever opens its case reports it.
}

/// Ties each case's first label to its image, before the case is ever opened. Only the images of labels that release
/// 0.1 submitted without an edit are read for it.
void bindUnopenedLabels(Dataset& dataset, StudyStore& store) {
    constexpr std::uintmax_t mostBytes = 4 << 20;  // Reading all the larger ones would hold up the opening.
    const auto progress = store.progress();
    const auto bind = [&](std::size_t n) {
        DatasetCase& item = dataset.cases[n];
        if (item.label.empty() || !item.drawnOn.empty() || item.identity.mark.empty()) return;
        const bool submitted = progress.contains(item.id) && progress.at(item.id).submission;
        if (std::error_code gone; !submitted && std::filesystem::file_size(item.label, gone) > mostBytes) return;
        const std::string label = fingerprintOfLabel(item.label);
        if (label.empty()) return;
        if (submitted && !item.identity.wasRead())
            if (ImageIdentity read = readIdentity(item.forTraining(false)); read.wasRead())
                item.identity = std::move(read);
        item.drawnOn[label] =
            submitted && !item.identity.scan.empty() ? item.identity.scan : unreadImage(item.identity);
    };
    std::vector<const DatasetCase*> unbound;
    for (const DatasetCase& item : dataset.cases)
        if (item.drawnOn.empty()) unbound.push_back(&item);
    inParallel(dataset.cases.size(), bind, imageReadingThreads());
    store.transaction([&] {
        for (const DatasetCase* item : unbound)
            for (const auto& [label, image] : item->drawnOn) {
                store.images().bindLabel(item->id, label, image);
                if (image == item->identity.scan) store.images().bindMarks(item->id, item->identity);
            }
    });
}

/// Stores the cases and their images as they are now. Returns a notice for each whose image has newly gone, with work.
std::vector<std::string> storeListing(const Dataset& dataset, StudyStore& store) {
    const auto ids = store.idsByImage();
    auto known = store.images().all();
    for (const DatasetCase& item : dataset.cases) {
        if (const std::string image = item.image.lexically_relative(dataset.folder); !ids.contains(image))
            store.addCase(item.id, image);
        if (known[item.id].identity != item.identity) store.images().put(item.id, item.identity);
        known.erase(item.id);
    }
    std::vector<std::string> notices;
    for (auto& [id, image] : known) {
        if (!image.hasWork || std::exchange(image.identity.stamp, KnownImage::gone) == KnownImage::gone) continue;
        store.images().put(id, image.identity);
        if (notices.size() < 5)
            notices.push_back(
                std::format(R"(The image of "{}" has gone. Its work is kept, and returns with the image.)",
                            id.substr(0, id.find('/'))));
    }
    return notices;
}

bool lostLabels(const Dataset& before, const Dataset& now) {
    return std::ranges::any_of(now.cases, [&](const DatasetCase& item) {
        const auto old = std::ranges::lower_bound(before.cases, item.id, {}, &DatasetCase::id);
        return item.label.empty() && old != before.cases.end() && old->id == item.id && !old->label.empty();
    });
}

}  // namespace

StudyListing::StudyListing(fs::path source, Dataset dataset, StudyStore& store, HistoryFolder& history)
    : source_(std::move(source)),
      store_(store),
      history_(history),
      finalLabels_(finalLabelsIn(store.folder().parent_path() == dataset.folder ? dataset.folder : store.folder())) {
    if (store.isNew() && !dataset.isBlind) followImages(dataset, store);
    if (std::string notice = recoverVersions(store); !notice.empty()) news_.notices.push_back(std::move(notice));
    adopt(std::move(dataset), {});
    news_.changesLabels = false;
    removeUnfinishedWrites(finalLabels_);
}

fs::path StudyListing::finalLabelOf(const DatasetCase& item) const {
    const auto [map, layered] = labelFilesIn(finalLabels_, item);
    std::error_code absent;
    return !fs::exists(map, absent) && fs::exists(layered, absent) ? layered : map;
}

void StudyListing::rescan(const std::vector<std::string>& loaded) { adopt(list(), loaded); }

Dataset StudyListing::list() const {
    return dataset_.isBlind ? readDataset(source_, &store_, true) : readDataset(source_);
}

std::vector<std::string> StudyListing::addVolumes(const std::vector<fs::path>& files,
                                                  const std::vector<std::string>& loaded) {
    std::vector<std::string> refusals;
    std::map<fs::path, fs::path> sourceOfCopy;
    for (const fs::path& file : files) try {
            sourceOfCopy[copyInto(dataset_, file)] = file;
        } catch (const std::runtime_error& failure) {
            refusals.emplace_back(failure.what());
        }
    rescan(loaded);
    for (const DatasetCase& item : dataset_.cases) sourceOfCopy.erase(item.image);
    for (const auto& [copy, file] : sourceOfCopy) {
        fs::remove(copy);
        refusals.push_back(file.string() + ": was not added: this study's layout does not list it as an image.");
    }
    return refusals;
}

StudyNews StudyListing::review(const std::set<std::string>& trainedOn) {
    if (split_.tableHasChanged()) {
        const Dataset listed = list();
        split_.takePatients(listed);
        tellFaults(listed);
    }
    split_.noteTrainedOn(trainedOn);
    split_.settleIfNeeded();
    return std::exchange(news_, {});
}

void StudyListing::refuseToOverwrite(const fs::path& file) const {
    for (const DatasetCase& item : dataset_.cases)
        for (const fs::path& source : item.filesAnd(finalLabelOf(item)))
            if (!source.empty() && wouldOverwrite(realPath(file), source))
                throw Error(file, std::format(R"(is {} of the case "{}".)",
                                              source == item.image || std::ranges::count(item.moreChannels, source) > 0
                                                  ? "the image"
                                                  : "a label",
                                              item.id));
}

void StudyListing::setLabels(const LabelScheme& labels) {
    const LabelScheme before = store_.labels();
    store_.transaction([&] {
        for (const Label& label : labels)
            if (findLabel(before, label.value) == nullptr) store_.mark(StudyStore::everyCase, label.value, false);
        for (const Label& old : before)
            if (const Label* now = findLabel(labels, old.value); now == nullptr || now->name != old.name)
                store_.addFormerName(old);
        store_.setLabels(labels);
    });
    dataset_.labels = labels;
    for (const Label& old : before) dataset_.removed.push_back(old.value);
    std::erase_if(dataset_.removed, [&](LabelValue value) { return findLabel(labels, value) != nullptr; });
    for (DatasetCase& item : dataset_.cases) item.legend.removed = dataset_.removed;
}

void StudyListing::addLabels(const LabelScheme& found) {
    setLabels(withLabels(store_.labels(), found));
    news_.changesLabels = true;
}

void StudyListing::markAbsent(const std::string& caseId, LabelValue label, bool absent) {
    DatasetCase& item = dataset_.cases[indexOf(caseId)];
    storeWork(caseId, [&] {
        for (const auto& [other, holds] : store_.marksOf(caseId, item.identity)) store_.mark(caseId, other, holds);
        store_.mark(caseId, label, absent);
        store_.images().bindMarks(caseId, item.identity);
    });
    item.markAbsent(label, absent);
}

void StudyListing::noteLoaded(const DatasetCase& loaded, const std::string& shownLabel) {
    DatasetCase& item = dataset_.cases[indexOf(loaded.id)];
    const bool isNewlyLabelled = item.label.empty() && !loaded.label.empty();
    news_.changesTraining |= item.label.empty() != loaded.label.empty();
    if (!loaded.label.empty() && item.identity.scan != loaded.identity.scan) split_.unsettle();
    item.label = loaded.label;
    item.staleLabel = loaded.staleLabel;
    item.identity = loaded.identity;
    if (isDrawnOnAnother(item.listedLabel, item, item.identity)) item.absentIfEmpty.clear();
    for (const auto& [label, absent] : store_.marksOf(item.id, item.identity)) item.markAbsent(label, absent);
    if (isNewlyLabelled) split_.settle();
    if (shownLabel.empty()) return;
    item.drawnOn[shownLabel] = item.identity.scan;
    try {
        store_.transaction([&] {
            store_.images().put(item.id, item.identity);
            store_.images().bindLabel(item.id, shownLabel, item.identity.scan);
        });
    } catch (const Error&) {
        return;  // A study that cannot be written can still be looked at.
    }
}

void StudyListing::noteSubmitted(const std::string& caseId, const ImageIdentity& image, const std::string& written,
                                 bool holdsIgnored) {
    DatasetCase& item = dataset_.cases[indexOf(caseId)];
    item.identity = image;
    store_.transaction([&] {
        store_.images().put(caseId, image);
        store_.images().bindLabel(caseId, written, image.scan);
        store_.markSubmitted(caseId, written);
        split_.settle(caseId);
    });
    item.label = finalLabelOf(item);
    item.drawnOn[written] = image.scan;
    item.staleLabel.clear();
    if (!holdsIgnored) item.ignored.reset();
}

void StudyListing::noteRead(const std::string& caseId, const ImageIdentity& image, const std::string& standing) {
    dataset_.cases[indexOf(caseId)].identity = image;
    store_.transaction([&] {
        store_.images().put(caseId, image);
        store_.markSubmitted(caseId, standing);
        store_.forgetCorrections(caseId);
    });
}

void StudyListing::storeWork(const std::string& caseId, const std::function<void()>& write) {
    DatasetCase& item = dataset_.cases[indexOf(caseId)];
    if (item.identity.mark.empty()) item.identity.mark = markOfCase(item.forTraining(false));
    store_.transaction([&] {
        write();
        store_.images().put(caseId, item.identity);
    });
}

void StudyListing::adopt(Dataset dataset, const std::vector<std::string>& loaded) {
    const auto newIds = renameWork(dataset, store_, finalLabels_);
    for (const auto& [from, to] : newIds)
        if (const auto item = std::ranges::find(dataset.cases, to, &DatasetCase::id);
            item != dataset.cases.end() && !item->identity.scan.empty())
            history_.rename(from.substr(0, from.find('/')), to, item->identity.scan);
    news_.changesTraining |= !newIds.empty() || lostLabels(dataset_, dataset);
    if (!newIds.empty()) news_.notices.push_back(noticeOfRenames(newIds));
    for (const std::string& caseId : loaded) {
        if (newIds.contains(caseId)) news_.renamed[caseId] = newIds.at(caseId);
        const auto place = std::ranges::lower_bound(dataset.cases, caseId, {}, &DatasetCase::id);
        if (place != dataset.cases.end() && place->id == caseId) continue;
        const DatasetCase& item = find(caseId);
        dataset.cases.insert(place, newIds.contains(caseId) ? DatasetCase{.id = caseId, .image = item.image} : item);
    }
    bindUnopenedLabels(dataset, store_);
    store_.transaction([&] {
        for (const auto& [caseId, overlooked] : overlookedLabels(dataset, store_))
            for (const LabelValue label : overlooked) store_.mark(caseId, label, false);
        for (std::string& notice : storeListing(dataset, store_)) news_.notices.push_back(std::move(notice));
        if (store_.labels() != dataset.labels) {
            store_.setLabels(dataset.labels);
            news_.changesLabels = true;
        }
        store_.setListedLabels(dataset.listedLabels);
    });
    dataset_ = std::move(dataset);
    tellFaults(dataset_);
    split_.takePatients(dataset_);
    split_.settle();
}

// Those that bear on what is learned, each once.
void StudyListing::tellFaults(const Dataset& listed) {
    // A submit that was cut short may have left a label in two formats. Finishing it mends that.
    const std::vector<std::string> owed = store_.promised();
    for (const Error& fault : listed.faults)
        if (fault.file().parent_path() == finalLabelsIn(listed.folder) &&
            std::ranges::count(owed, caseIdOf(fault.file())) > 0)
            toldFaults_.insert(fault.what());
    for (const fs::path& about : {patientTableIn(listed.folder), finalLabelsIn(listed.folder),
                                  listed.folder / "dataset.json", labelTableIn(listed.folder, "labels").value_or("")}) {
        std::vector<std::string> fresh;
        for (const Error& fault : listed.faults)
            if (const fs::path file = fault.file(); !about.empty() && (file == about || file.parent_path() == about))
                if (toldFaults_.insert(fault.what()).second) fresh.emplace_back(fault.what());
        if (fresh.size() > 1) fresh.front() += std::format(" There are {} such faults in all.", fresh.size());
        if (!fresh.empty()) news_.notices.push_back(fresh.front());
    }
}

std::size_t StudyListing::indexOf(const std::string& caseId) const {
    const auto item = std::ranges::lower_bound(dataset_.cases, caseId, {}, &DatasetCase::id);
    if (item == dataset_.cases.end() || item->id != caseId)
        throw Error(dataset_.folder,
                    std::format(R"(has no case "{}". Its first is "{}".)", caseId, dataset_.cases.front().id));
    return item - dataset_.cases.begin();
}

}  // namespace limn::io
