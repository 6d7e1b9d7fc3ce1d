#include "engine/io/study/FolderStudy.h"

#include <algorithm>
#include <mutex>

#include "engine/core/Error.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/dataset/ImageTracking.h"
#include "engine/io/dataset/Split.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/readers/FormerNames.h"
#include "engine/io/study/LoadedCases.h"
#include "engine/io/study/PatientSeries.h"
#include "engine/io/study/SubmittedWork.h"
#include "engine/io/study/ThumbnailFile.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// Holds a lock to the end of the statement.
template <class Guarded>
struct Locked {
    std::unique_lock<std::recursive_mutex> lock;
    Guarded& guarded;
    Guarded* operator->() const { return &guarded; }
    Guarded& operator*() const { return guarded; }
};

/// Puts the store, the listing and the loaded cases behind one lock.
class FolderStudy final : public Study {
public:
    FolderStudy(const fs::path& source, const ReaderFolder& reader, std::unique_ptr<StudyStore> store,
                const Dataset& dataset)
        : store_(std::move(store)),
          submissions_(source, reader, dataset.folder),
          listing_(source, dataset, *store_, submissions_.history()) {}

    [[nodiscard]] StudyInfo info() const override {
        const auto lock = hold();
        auto [viewCase, view] = store_->view();
        const Dataset& listed = listing_.dataset();
        return {listed.name, listed.folder, store_->synthetic(),        store_->leastSureFirst(),
                view,        viewCase,      submissions_.reader().name, submissions_.reader().isFirst()};
    }

    [[nodiscard]] std::vector<CaseSummary> cases() const override {
        const auto lock = hold();
        auto progress = store_->progress();
        std::vector<CaseSummary> all;
        all.reserve(listing_.dataset().cases.size());
        for (const DatasetCase& item : listing_.dataset().cases) all.push_back(summarise(item, progress[item.id]));
        return all;
    }

    [[nodiscard]] CaseSummary summary(const std::string& caseId) const override {
        const auto lock = hold();
        return summarise(listing_.find(caseId), store_->progressOf(caseId));
    }

    void rescan() override { listing()->rescan(loaded_.ids()); }
    StudyNews review(const std::set<std::string>& trainedOn) override {
        HistoryFolder& history = submissions_.history();
        history.refreshIfChanged();
        const bool hasNews = history.takeNews();
        const auto lock = hold();
        const bool changesFinal = hasNews && submissions_.reader().isFirst() && followOtherReaders();
        StudyNews news = listing_.review(trainedOn);
        news.changesCases = hasNews;
        news.changesTraining |= changesFinal;
        std::ranges::move(history.takeFaults(), std::back_inserter(news.notices));
        return news;
    }
    std::vector<std::string> addVolumes(const std::vector<fs::path>& files) override {
        return listing()->addVolumes(files, loaded_.ids());
    }

    void requireWritable() const override {
        const auto lock = hold();
        for (const fs::path& path : {store_->folder(), store_->folder() / storeFileName, listing_.finalLabels()})
            requireRoomToWrite(path);
    }

    [[nodiscard]] LabelScheme labels() const override { return store()->labels(); }
    [[nodiscard]] LabelValue highestLabelValue() const override {
        const auto lock = hold();
        return std::max(store_->highestLabelValue(), listing_.dataset().ignored.value_or(0));
    }
    void setLabels(const LabelScheme& labels) override { listing()->setLabels(labels); }

    [[nodiscard]] StoredCase load(const std::string& caseId) override { return loaded_.load(caseId); }

    void record(const std::string& caseId, std::size_t position, const Edit& edit) override {
        const bool hasDraft = store()->hasDraft(caseId);  // Apart, so that originOf is called without the lock.
        if (hasDraft) return store()->putEdit(caseId, position, edit);
        const auto origin = loaded_.originOf(caseId);
        listing()->storeWork(caseId, [&] {
            if (!store_->hasDraft(caseId)) store_->addDraft(caseId, *origin);
            store_->putEdit(caseId, position, edit);
        });
    }

    void setApplied(const std::string& caseId, std::size_t applied) override {
        const auto lock = hold();
        store_->setApplied(listing_.find(caseId).id, applied);
    }

    void promiseSubmit(const std::string& caseId, const Submission& submission) override {
        const auto origin = loaded_.originOf(caseId);
        listing()->storeWork(caseId, [&] { store_->promise(caseId, origin->image, submission); });
    }
    void withdrawPromise(const std::string& caseId) override { store()->withdrawPromise(caseId); }
    [[nodiscard]] std::vector<std::string> promised() const override { return store()->promised(); }

    TrainingCase submit(const std::string& caseId, const LayeredMask& mask, const Image& image) override {
        const Submission made = store()->promiseOf(caseId).value_or(Submission{});
        return loaded_.submit(caseId, mask, image,
                              {.account = made.by, .unixSeconds = made.unixSeconds, .model = made.model});
    }
    TrainingCase agree(const std::string& caseId, const LayeredMask& mask, const Image& image,
                       CaseEvent event) override {
        return loaded_.submit(caseId, mask, image, std::move(event));
    }

    [[nodiscard]] History history(const std::string& caseId) override {
        submissions_.history().refresh();
        return submissions_.history().of(caseId, listing()->find(caseId).identity.scan);
    }
    void addEvent(const std::string& caseId, CaseEvent event) override {
        const std::vector<StoredEvent> earlier =
            submissions_.history().storedOf(caseId, listing()->find(caseId).identity.scan);
        submissions_.history().add({submissions_.stamped(std::move(event)), caseId, earlier.at(0).image});
    }
    [[nodiscard]] Reading readingOf(const CaseEvent& event) const override {
        const ReaderFolder& reader = submissions_.reader();
        const FormerNames own(&*store()), ofStudy(reader.isFirst() ? nullptr : peekAtStore(reader.shared).get());
        return ofStudy.current(own.current(submissions_.history().readingOf(event)));
    }

    [[nodiscard]] std::vector<PatientSeries> seriesOf(const std::string& caseId) const override {
        const auto lock = hold();
        return seriesOfPatient(listing_.dataset(), listing_.find(caseId));
    }
    [[nodiscard]] std::vector<fs::path> outlinesOf(const std::string& caseId) const override {
        return submissions_.reader().isFirst() ? outlinesOfCase(listing()->find(caseId).image)
                                               : std::vector<fs::path>();
    }

    [[nodiscard]] std::vector<TrainingCase> submitted() const override {
        const auto lock = hold();
        requireKnownPatients(listing_.dataset());
        auto progress = store_->progress();
        std::vector<TrainingCase> all;
        for (const DatasetCase& item : listing_.dataset().cases)
            if (!item.label.empty() && !labelHasGoneStale(item)) all.push_back(trainingCaseOf(item, progress[item.id]));
        return all;
    }

    [[nodiscard]] std::optional<TrainingCase> trainingCase(const std::string& caseId) const override {
        const auto lock = hold();
        if (listing_.find(caseId).label.empty()) return std::nullopt;
        return trainingCaseOf(listing_.find(caseId), store_->progressOf(caseId));
    }

    [[nodiscard]] SubmittedWork submittedWork() const override {
        const auto lock = hold();
        return submittedWorkOf(listing_.dataset(), store_.get());
    }

    [[nodiscard]] std::vector<TrainingCase> unsubmitted() const override {
        const auto lock = hold();
        const Dataset& dataset = listing_.dataset();
        return unlabelledCases(dataset, untaughtPatients(dataset, store_->places(), StudySplit::untaughtShare));
    }

    [[nodiscard]] std::vector<LabelValue> absentIfEmpty(const std::string& caseId) const override {
        return listing()->find(caseId).absentIfEmpty;
    }
    void markAbsent(const std::string& caseId, LabelValue label, bool absent) override {
        listing()->markAbsent(caseId, label, absent);
    }
    void setNotes(const std::string& caseId, const CaseNotes& notes) override {
        const auto origin = loaded_.originOf(caseId);
        listing()->storeWork(caseId,
                             [&] { store_->setNotes(caseId, origin->image, notes, listing_.dataset().folder); });
    }
    [[nodiscard]] CaseNotes notesOf(const std::string& caseId) const override {
        const auto lock = hold();
        return store_->notesOf(caseId, listing_.find(caseId).identity.exact, listing_.dataset().folder);
    }
    void addEffort(const std::string& caseId, Effort more) override { store()->addEffort(caseId, more); }
    [[nodiscard]] std::string proposerOf(const std::string& caseId) const override {
        return store()->proposerOf(caseId);
    }
    void setProposer(const std::string& caseId, const std::string& model) override {
        store()->setProposer(caseId, model);
    }
    void setUncertainty(const std::string& caseId, Uncertainty uncertainty) override {
        store()->setUncertainty(caseId, uncertainty);
    }
    void setFlag(const std::string& caseId, bool on) override {
        listing()->storeWork(caseId, [&] { store_->setFlag(caseId, on); });
    }
    void setComment(const std::string& caseId, const std::string& text) override {
        listing()->storeWork(caseId, [&] { store_->setComment(caseId, text); });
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

    void refuseToOverwrite(const fs::path& file) const override { listing()->refuseToOverwrite(file); }

    [[nodiscard]] fs::path versionFolder() const override { return store_->versionFolder(); }
    [[nodiscard]] std::vector<ModelVersion> versions() const override { return store()->versions(); }
    void putVersions(const std::vector<ModelVersion>& versions) override { store()->putVersions(versions); }
    void removeVersion(int id) override { store()->removeVersion(id); }

private:
    [[nodiscard]] CaseSummary summarise(const DatasetCase& item, const CaseProgress& stored) const {
        return summaryOf(item, stored, submissions_.standingOf(item));
    }

    /// Returns whether the final labels have changed. It also finishes what a killed process had no time to.
    bool followOtherReaders() {
        std::map<std::string, std::string> labels;
        for (const DatasetCase& item : listing_.dataset().cases)
            if (submissions_.standingOf(item).isShared) {
                submissions_.settle(item);
                labels[item.id] = fingerprintOfFile(listing_.finalLabelOf(item));
            }
        if (std::exchange(sharedLabels_, labels) == labels) return false;
        const auto isLabelled = [&](const DatasetCase& item) {
            return labels.contains(item.id) && !item.label.empty();
        };
        const bool hadLabels = std::ranges::any_of(listing_.dataset().cases, isLabelled);
        listing_.rescan(loaded_.ids());
        return hadLabels || std::ranges::any_of(listing_.dataset().cases, isLabelled);
    }

    [[nodiscard]] std::unique_lock<std::recursive_mutex> hold() const { return std::unique_lock(mutex_); }
    [[nodiscard]] Locked<StudyStore> store() const { return {hold(), *store_}; }
    [[nodiscard]] Locked<StudyListing> listing() { return {hold(), listing_}; }
    [[nodiscard]] Locked<const StudyListing> listing() const { return {hold(), listing_}; }
    [[nodiscard]] ThumbnailFile thumbnailFile(const std::string& caseId) const {
        return {store_->folder(), listing()->find(caseId)};
    }

    mutable std::recursive_mutex mutex_;
    std::unique_ptr<StudyStore> store_;
    Submissions submissions_;
    StudyListing listing_;
    LoadedCases loaded_{mutex_, *store_, listing_, submissions_};
    std::map<std::string, std::string>
        sharedLabels_;  ///< The fingerprints of the final labels of cases with several readers.
};

/// So that all readers draw the same structures, in the same colours.
void takeLabelsOfStudy(StudyStore& own, const ReaderFolder& reader) try {
    const auto study = peekAtStore(reader.shared);
    if (!study) return;
    LabelScheme theirs = study->labels();
    LabelScheme known = own.labels();
    const LabelScheme former = own.formerNames();
    for (const FormerNames renamed(study.get()); Label& label : known)
        if (const std::string name = renamed.current(label.name); findLabel(known, name) == nullptr) {
            own.addFormerName(label);
            label.name = name;
        }
    std::erase_if(theirs, [&](const Label& label) { return findLabel(former, label.name) != nullptr; });
    if (!keepTheirValues(theirs, withNames(known, theirs)))
        for (Label& label : theirs) label.derivation.reset(), label.within.clear();
    own.setLabels(withNames(known, theirs));
} catch (const Error&) {
    return;  // They come when it is next opened.
}

}  // namespace

std::unique_ptr<Study> openStudy(const fs::path& folder, const Reader& reader) {
    try {
        // Only the first reader may use the study's own store, and who that is shows only once the folder is a study.
        Dataset dataset = reader.name.empty() ? readDataset(folder) : readDataset(folder, nullptr, true);
        const ReaderFolder enrolled = enrolReader(dataset.folder, reader);
        if (enrolled.isFirst() && dataset.isBlind) dataset = readDataset(folder);
        auto store = StudyStore::openFolderToWrite(enrolled.own, dataset.folder);
        if (!enrolled.isFirst()) {
            takeLabelsOfStudy(*store, enrolled);
            dataset = readDataset(folder, store.get(), true);
        }
        return std::make_unique<FolderStudy>(folder, enrolled, std::move(store), dataset);
    } catch (const fs::filesystem_error& failure) {
        throw Error(failure.path1(), "cannot be written: " + failure.code().message() + ".");
    }
}

}  // namespace limn::io
