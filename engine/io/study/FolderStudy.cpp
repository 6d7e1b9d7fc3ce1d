#include "engine/io/study/FolderStudy.h"

#include <algorithm>
#include <format>
#include <map>
#include <mutex>

#include "engine/core/Error.h"
#include "engine/core/output/OutputPaths.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/dataset/ImageTracking.h"
#include "engine/io/dataset/Split.h"
#include "engine/io/dataset/StoredFacts.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/file/Folders.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/store/Drafts.h"
#include "engine/io/store/Encoding.h"
#include "engine/io/store/StoreFolder.h"
#include "engine/io/store/VersionFiles.h"
#include "engine/io/study/CaseFiles.h"
#include "engine/io/study/Listing.h"
#include "engine/io/study/Renaming.h"
#include "engine/io/study/StudySplit.h"
#include "engine/io/study/ThumbnailFile.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

bool lostLabels(const Dataset& before, const Dataset& now) {
    return std::ranges::any_of(now.cases, [&](const DatasetCase& item) {
        const auto old = std::ranges::lower_bound(before.cases, item.id, {}, &DatasetCase::id);
        return item.label.empty() && old != before.cases.end() && old->id == item.id && !old->label.empty();
    });
}

class FolderStudy final : public Study {
public:
    FolderStudy(fs::path source, Dataset dataset)
        : source_(std::move(source)),
          store_(StudyStore::openToWrite(dataset.folder)),
          finalLabels_(
              finalLabelsIn(store_->folder().parent_path() == dataset.folder ? dataset.folder : store_->folder())) {
        if (store_->isNew()) followImages(dataset, *store_);
        if (std::string notice = recoverVersions(*store_); !notice.empty()) news_.notices.push_back(std::move(notice));
        adopt(std::move(dataset));
        news_.changesLabels = false;
        removeUnfinishedWrites(finalLabels_);
    }

    [[nodiscard]] StudyInfo info() const override {
        const auto lock = hold();
        auto [viewCase, view] = store_->view();
        return {dataset_.name, dataset_.folder, store_->synthetic(), store_->leastSureFirst(), view, viewCase};
    }

    [[nodiscard]] std::vector<CaseSummary> cases() const override {
        const auto lock = hold();
        auto progress = store_->progress();
        std::vector<CaseSummary> all;
        all.reserve(dataset_.cases.size());
        for (const DatasetCase& item : dataset_.cases) all.push_back(summaryOf(item, progress[item.id]));
        return all;
    }

    [[nodiscard]] CaseSummary summary(const std::string& caseId) const override {
        const auto lock = hold();
        return summaryOf(find(caseId), store_->progressOf(caseId));
    }

    void rescan() override {
        const auto lock = hold();
        adopt(readDataset(source_));
    }

    StudyNews review(const std::set<std::string>& trainedOn) override {
        const auto lock = hold();
        if (split_.tableHasChanged()) {
            const Dataset listed = readDataset(source_);
            split_.takePatients(listed);
            tellFaults(listed);
        }
        split_.noteTrainedOn(trainedOn);
        split_.settleIfNeeded();
        return std::exchange(news_, {});
    }

    std::vector<std::string> addVolumes(const std::vector<fs::path>& files) override {
        const auto lock = hold();
        std::vector<std::string> refusals;
        std::map<fs::path, fs::path> sourceOfCopy;
        for (const fs::path& file : files) try {
                sourceOfCopy[copyInto(dataset_, file)] = file;
            } catch (const std::runtime_error& failure) {
                refusals.emplace_back(failure.what());
            }
        rescan();
        for (const DatasetCase& item : dataset_.cases) sourceOfCopy.erase(item.image);
        for (const auto& [copy, file] : sourceOfCopy) {
            fs::remove(copy);
            refusals.push_back(file.string() + ": was not added: this study's layout does not list it as an image.");
        }
        return refusals;
    }

    void requireWritable() const override {
        const auto lock = hold();
        for (const fs::path& path : {store_->folder(), store_->folder() / storeFileName, finalLabels_})
            requireRoomToWrite(path);
    }

    [[nodiscard]] LabelScheme labels() const override { return store()->labels(); }
    [[nodiscard]] LabelValue highestLabelValue() const override {
        const auto lock = hold();
        return std::max(store_->highestLabelValue(), dataset_.ignored.value_or(0));
    }
    void setLabels(const LabelScheme& labels) override {
        const auto lock = hold();
        const LabelScheme before = store_->labels();
        store_->transaction([&] {
            for (const Label& label : labels)
                if (findLabel(before, label.value) == nullptr) store_->mark(StudyStore::everyCase, label.value, false);
            for (const Label& old : before)
                if (const Label* now = findLabel(labels, old.value); now == nullptr || now->name != old.name)
                    store_->addFormerName(old);
            store_->setLabels(labels);
        });
        dataset_.labels = labels;
        for (const Label& old : before) dataset_.removed.push_back(old.value);
        std::erase_if(dataset_.removed, [&](LabelValue value) { return findLabel(labels, value) != nullptr; });
        for (DatasetCase& item : dataset_.cases) item.legend.removed = dataset_.removed;
    }

    [[nodiscard]] StoredCase load(const std::string& caseId) override {
        Slot& slot = slotOf(caseId);
        const std::scoped_lock busy(slot.busy);
        auto lock = hold();
        DatasetCase item = find(caseId);
        const std::vector<std::string> channelNames = dataset_.channelNames;
        lock.unlock();

        StoredCase loaded = readImageOfCase(item, finalLabelOf(item), channelNames);
        StoredDraft origin{.image = item.identity.exact, .label = fingerprintOfFile(item.label)};
        std::optional<StoredDraft> draft;
        store()->transaction([&] {
            loaded.promised = store_->keepPromiseFor(caseId, origin.image);
            draft = draftToResume(*store_, caseId, origin, loaded.image.warnings);
            if (draft && !restoreEdits(*store_, caseId, *draft, origin, loaded)) draft.reset();
        });
        try {
            std::optional<LabelMap> base = draft ? decodeMask(draft->base, loaded.image.grid) : std::nullopt;
            loaded.base = base ? std::move(*base) : readLabel(item, loaded.image);
        } catch (const Error&) {
            // The case stays open as it was, and must keep its draft.
            lock.lock();
            if (const auto open = slot.origin.lock())
                store_->transaction([&] { store_->selectDraft(caseId, open->image); });
            throw;
        }
        if (!draft) origin.base = encodeMask(loaded.base);

        lock.lock();
        noteLoaded(item, !draft || draft->label == origin.label ? origin.label : "");
        auto kept = slot.origin.lock();
        if (!kept || kept->image != origin.image || kept->label != origin.label)
            slot.origin = kept = std::make_shared<StoredDraft>(std::move(origin));
        loaded.origin = kept;
        return loaded;
    }

    void record(const std::string& caseId, std::size_t position, const Edit& edit) override {
        const bool hasDraft = store()->hasDraft(caseId);  // Apart, so that originOf is called without the lock.
        if (hasDraft) return store()->putEdit(caseId, position, edit);
        const auto origin = originOf(caseId);
        storeWork(caseId, [&] {
            if (!store_->hasDraft(caseId)) store_->addDraft(caseId, *origin);
            store_->putEdit(caseId, position, edit);
        });
    }

    void setApplied(const std::string& caseId, std::size_t applied) override {
        const auto lock = hold();
        store_->setApplied(find(caseId).id, applied);
    }

    void promiseSubmit(const std::string& caseId, const Submission& submission) override {
        const auto origin = originOf(caseId);
        storeWork(caseId, [&] { store_->promise(caseId, origin->image, submission); });
    }
    void withdrawPromise(const std::string& caseId) override { store()->withdrawPromise(caseId); }
    [[nodiscard]] std::vector<std::string> promised() const override { return store()->promised(); }

    TrainingCase submit(const std::string& caseId, const LabelMap& mask, const Image& image) override {
        Slot& slot = slotOf(caseId);
        const std::scoped_lock busy(slot.busy);
        auto lock = hold();
        const fs::path file = finalLabelOf(find(caseId));
        const auto origin = slot.origin.lock();
        const auto draft = store_->currentDraft(caseId);
        const std::string seen = draft ? draft->label : (origin ? origin->label : "");
        const bool wasShown = find(caseId).staleLabel != file;
        ImageIdentity identity = find(caseId).identity;
        LabelScheme names = store_->labels();
        const DatasetCase before = find(caseId);
        lock.unlock();

        const std::optional<LabelMap> ignoring = withIgnoredVoxels(mask, before, image, names);
        std::vector<LabelValue> annotated = before.absentIfEmpty;
        std::ranges::copy(valuesIn(mask), std::back_inserter(annotated));
        std::erase_if(names, [&](const Label& label) { return std::ranges::count(annotated, label.value) == 0; });
        if (const std::string exact = origin ? origin->image : fingerprintOf(image); exact != identity.exact)
            identity = {.exact = exact};
        if (identity.scan.empty()) identity.scan = fingerprintOfScan(image);
        keepUnseenLabel(store_->folder(), file, wasShown ? seen : "");
        if (ignoring) names.push_back({ignoreName, *before.ignored});
        writeLabelMap(file, ignoring ? *ignoring : mask, names, image);
        for (const fs::path& former : {before.label, before.staleLabel})
            if (former != before.listedLabel) retireLabelOfOtherFormat(store_->folder(), former, file);
        const std::string written = fingerprintOfFile(file);
        Blob base = draft ? Blob() : encodeMask(mask);

        lock.lock();
        DatasetCase& item = find(caseId);
        item.identity = identity;
        store_->transaction([&] {
            store_->images().put(caseId, identity);
            store_->images().bindLabel(caseId, written, identity.scan);
            store_->markSubmitted(caseId, written);
            split_.settle(caseId);
        });
        item.label = file;
        item.drawnOn[written] = identity.scan;
        item.staleLabel.clear();
        if (!ignoring) item.ignored.reset();
        if (origin) *origin = {.image = origin->image, .label = written, .base = std::move(base)};
        return item.forTraining(store_->progressOf(caseId).validation);
    }

    [[nodiscard]] std::vector<TrainingCase> submitted() const override {
        const auto lock = hold();
        requireKnownPatients(dataset_);
        auto places = store_->places();
        std::vector<TrainingCase> all;
        for (const DatasetCase& item : dataset_.cases)
            if (!item.label.empty() && !labelHasGoneStale(item)) all.push_back(item.forTraining(places[item.id]));
        return all;
    }

    [[nodiscard]] std::optional<TrainingCase> trainingCase(const std::string& caseId) const override {
        const auto lock = hold();
        if (find(caseId).label.empty()) return std::nullopt;
        return find(caseId).forTraining(store_->progressOf(caseId).validation);
    }

    [[nodiscard]] SubmittedWork submittedWork() const override {
        const auto lock = hold();
        return submittedWorkOf(dataset_, store_.get());
    }

    [[nodiscard]] std::vector<TrainingCase> unsubmitted() const override {
        const auto lock = hold();
        std::vector<TrainingCase> all;
        for (const DatasetCase& item : dataset_.cases)
            if (item.label.empty()) all.push_back(item.forTraining(false));
        return all;
    }

    [[nodiscard]] std::vector<LabelValue> absentIfEmpty(const std::string& caseId) const override {
        const auto lock = hold();
        return find(caseId).absentIfEmpty;
    }
    void markAbsent(const std::string& caseId, LabelValue label, bool absent) override {
        const auto lock = hold();
        DatasetCase& item = find(caseId);
        storeWork(caseId, [&] {
            for (const auto& [other, holds] : store_->marksOf(caseId, item.identity))
                store_->mark(caseId, other, holds);
            store_->mark(caseId, label, absent);
            store_->images().bindMarks(caseId, item.identity);
        });
        item.markAbsent(label, absent);
    }
    void addEffort(const std::string& caseId, Effort more) override { store()->addEffort(caseId, more); }
    void setUncertainty(const std::string& caseId, Uncertainty uncertainty) override {
        store()->setUncertainty(caseId, uncertainty);
    }
    void setFlag(const std::string& caseId, bool on) override {
        storeWork(caseId, [&] { store_->setFlag(caseId, on); });
    }
    void setComment(const std::string& caseId, const std::string& text) override {
        storeWork(caseId, [&] { store_->setComment(caseId, text); });
    }
    void setLeastSureFirst(bool on) override { store()->setLeastSureFirst(on); }
    [[nodiscard]] std::string lastCase() const override { return store()->lastCase(); }
    void setLastCase(const std::string& caseId) override { store()->setLastCase(caseId); }
    void setView(const std::string& caseId, const std::string& view) override { store()->setView(caseId, view); }

    [[nodiscard]] std::optional<Thumbnail> keptThumbnail(const std::string& caseId) const override {
        return thumbnailFile(caseId).read();
    }
    [[nodiscard]] std::function<Thumbnail()> thumbnailJob(const std::string& caseId) const override {
        return [file = thumbnailFile(caseId)] { return file.make(); };
    }

    void refuseToOverwrite(const fs::path& file) const override {
        const auto lock = hold();
        for (const DatasetCase& item : dataset_.cases)
            for (const fs::path& source : item.filesAnd(finalLabelOf(item)))
                if (!source.empty() && wouldOverwrite(realPath(file), source))
                    throw Error(file,
                                std::format(R"(is {} of the case "{}".)",
                                            source == item.image || std::ranges::count(item.moreChannels, source) > 0
                                                ? "the image"
                                                : "a label",
                                            item.id));
    }

    [[nodiscard]] fs::path versionFolder() const override { return versionFolderOf(*store_); }
    [[nodiscard]] std::vector<ModelVersion> versions() const override { return versionsWithFiles(*store()); }
    void putVersions(const std::vector<ModelVersion>& versions) override { storeVersions(*store(), versions); }
    void removeVersion(int id) override { deleteVersion(*store(), id); }

private:
    using Lock = std::unique_lock<std::recursive_mutex>;
    /// Of a case that has been loaded.
    struct Slot {
        std::mutex busy;  ///< While its volumes are read or written. Taken before the study's own.
        std::weak_ptr<StoredDraft> origin;
    };
    struct HeldStore {
        Lock lock;
        StudyStore* store;
        StudyStore* operator->() const { return store; }
        StudyStore& operator*() const { return *store; }
    };

    [[nodiscard]] Lock hold() const { return Lock(mutex_); }
    /// Holds the lock to the end of the statement.
    [[nodiscard]] HeldStore store() const { return {hold(), store_.get()}; }

    void adopt(Dataset dataset) {
        const auto newIds = renameWork(dataset, *store_, finalLabels_);
        news_.changesTraining |= !newIds.empty() || lostLabels(dataset_, dataset);
        if (!newIds.empty()) news_.notices.push_back(noticeOfRenames(newIds));
        keepLoadedCases(dataset, newIds);
        bindUnopenedLabels(dataset, *store_);
        store_->transaction([&] {
            for (const auto& [caseId, overlooked] : overlookedLabels(dataset, *store_))
                for (const LabelValue label : overlooked) store_->mark(caseId, label, false);
            for (std::string& notice : storeListing(dataset, *store_)) news_.notices.push_back(std::move(notice));
            if (store_->labels() != dataset.labels) {
                store_->setLabels(dataset.labels);
                news_.changesLabels = true;
            }
            store_->setListedLabels(dataset.listedLabels);
        });
        dataset_ = std::move(dataset);
        tellFaults(dataset_);
        split_.takePatients(dataset_);
        split_.settle();
    }

    void keepLoadedCases(Dataset& listed, const std::map<std::string, std::string>& newIds) {
        for (const auto& [caseId, slot] : slots_) {
            if (slot.origin.expired()) continue;
            if (newIds.contains(caseId)) news_.renamed[caseId] = newIds.at(caseId);
            const auto place = std::ranges::lower_bound(listed.cases, caseId, {}, &DatasetCase::id);
            if (place != listed.cases.end() && place->id == caseId) continue;
            const DatasetCase& item = find(caseId);
            listed.cases.insert(place, newIds.contains(caseId) ? DatasetCase{.id = caseId, .image = item.image} : item);
        }
    }

    /// Those that bear on what is learned, each once.
    void tellFaults(const Dataset& listed) {
        for (const fs::path& about :
             {patientTableIn(listed.folder), finalLabelsIn(listed.folder), listed.folder / "dataset.json"}) {
            std::vector<std::string> fresh;
            for (const Error& fault : listed.faults)
                if (const fs::path file = fault.file();
                    !about.empty() && (file == about || file.parent_path() == about))
                    if (toldFaults_.insert(fault.what()).second) fresh.emplace_back(fault.what());
            if (fresh.size() > 1) fresh.front() += std::format(" 'limn info' lists {} more.", fresh.size() - 1);
            if (!fresh.empty()) news_.notices.push_back(fresh.front());
        }
    }

    /// Names that the file brings join the study's.
    LabelMap readLabel(const DatasetCase& item, Image& image) {
        const LabelScheme known = labels();
        Flattened found = readLabelOf(item, image, known);
        std::erase_if(found.labels, [&](const Label& label) { return findLabel(known, label.value) != nullptr; });
        if (!found.labels.empty()) {
            const auto lock = hold();
            setLabels(withLabels(labels(), found.labels));
            news_.changesLabels = true;
        }
        return std::move(found.mask);
    }

    /// `shownLabel` is the fingerprint of the label that was seen on this image, if any.
    void noteLoaded(const DatasetCase& loaded, const std::string& shownLabel) {
        DatasetCase& item = find(loaded.id);
        const bool isNewlyLabelled = item.label.empty() && !loaded.label.empty();
        news_.changesTraining |= item.label.empty() != loaded.label.empty();
        if (!loaded.label.empty() && item.identity.scan != loaded.identity.scan) split_.unsettle();
        item.label = loaded.label;
        item.staleLabel = loaded.staleLabel;
        item.identity = loaded.identity;
        if (isDrawnOnAnother(item.listedLabel, item, item.identity)) item.absentIfEmpty.clear();
        for (const auto& [label, absent] : store_->marksOf(item.id, item.identity)) item.markAbsent(label, absent);
        if (isNewlyLabelled) split_.settle();
        if (shownLabel.empty()) return;
        item.drawnOn[shownLabel] = item.identity.scan;
        try {
            store_->transaction([&] {
                store_->images().put(item.id, item.identity);
                store_->images().bindLabel(item.id, shownLabel, item.identity.scan);
            });
        } catch (const Error&) {
            return;  // A study that cannot be written can still be looked at.
        }
    }

    /// Stores something of the user's about a case, and what tells its image again under another name.
    void storeWork(const std::string& caseId, const std::function<void()>& write) {
        const auto lock = hold();
        DatasetCase& item = find(caseId);
        if (item.identity.mark.empty()) item.identity.mark = markOfCase(item.forTraining(false));
        store_->transaction([&] {
            write();
            store_->images().put(caseId, item.identity);
        });
    }

    [[nodiscard]] std::size_t indexOf(const std::string& caseId) const {
        const auto item = std::ranges::lower_bound(dataset_.cases, caseId, {}, &DatasetCase::id);
        if (item == dataset_.cases.end() || item->id != caseId)
            throw Error(dataset_.folder,
                        std::format(R"(has no case "{}". Its first is "{}".)", caseId, dataset_.cases.front().id));
        return item - dataset_.cases.begin();
    }
    [[nodiscard]] DatasetCase& find(const std::string& caseId) { return dataset_.cases[indexOf(caseId)]; }
    [[nodiscard]] const DatasetCase& find(const std::string& caseId) const { return dataset_.cases[indexOf(caseId)]; }

    Slot& slotOf(const std::string& caseId) {
        const auto lock = hold();
        return slots_[find(caseId).id];
    }

    std::shared_ptr<const StoredDraft> originOf(const std::string& caseId) {
        if (const auto lock = hold(); auto origin = slotOf(caseId).origin.lock()) return origin;
        return std::static_pointer_cast<StoredDraft>(load(caseId).origin);
    }

    [[nodiscard]] ThumbnailFile thumbnailFile(const std::string& caseId) const {
        const auto lock = hold();
        return {store_->folder(), find(caseId)};
    }

    [[nodiscard]] fs::path finalLabelOf(const DatasetCase& item) const { return finalLabels_ / finalLabelName(item); }

    fs::path source_;
    std::unique_ptr<StudyStore> store_;
    fs::path finalLabels_;
    mutable std::recursive_mutex mutex_;  ///< For the store, and all that follows.
    Dataset dataset_;
    std::map<std::string, Slot> slots_;
    StudyNews news_;
    std::set<std::string> toldFaults_;
    StudySplit split_{dataset_, *store_, news_};
};

}  // namespace

std::unique_ptr<Study> openStudy(const fs::path& folder) {
    try {
        return std::make_unique<FolderStudy>(folder, readDataset(folder));
    } catch (const fs::filesystem_error& failure) {
        throw Error(failure.path1(), "cannot be written: " + failure.code().message() + ".");
    }
}

}  // namespace limn::io
