#include "engine/io/study/SubmittedWork.h"

#include "engine/core/patient/OtherImage.h"
#include "engine/io/dataset/ImageTracking.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/study/CaseFiles.h"

#include <algorithm>

namespace limn::io {

CaseSummary summaryOf(const DatasetCase& item, const CaseProgress& stored, const Standing& standing) {
    const bool isRead = !item.label.empty() || (standing.isShared && (standing.hasOwnReading || standing.isAgreed));
    const bool done = (isRead && standing.sentBack.empty()) || stored.promised;
    const CaseState undone = stored.hasEdits || isRead ? CaseState::InProgress : CaseState::New;
    return {.id = item.id,
            .state = done ? CaseState::Done : undone,
            .validation = stored.validation,
            .editedSinceSubmit = done && !stored.promised && stored.editedSinceSubmit,
            .submitOrder = stored.submitOrder,
            .effort = stored.effort,
            .uncertainty = stored.uncertainty,
            .flagged = stored.flagged,
            .comment = stored.comment,
            .submission = done ? stored.submission : std::nullopt,
            .standing = standing};
}

TrainingCase trainingCaseOf(const DatasetCase& item, const CaseProgress& stored) {
    TrainingCase labelled = item.forTraining(stored.validation);
    if (stored.submission) labelled.accepted = acceptedLabelsOf(stored.submission->corrections);
    return labelled;
}

SubmittedWork submittedWorkOf(const Dataset& dataset, const StudyStore* store) {
    auto progress = store != nullptr ? store->progress() : std::map<std::string, CaseProgress>();
    SubmittedWork work;
    const auto scheme = std::make_shared<const LabelScheme>(dataset.labels);
    for (const DatasetCase& item : dataset.cases) {
        if (item.label.empty() && item.staleLabel.empty()) continue;
        const CaseNotes notes =
            store != nullptr ? store->notesOf(item.storedId, item.identity.exact, dataset.folder) : CaseNotes();
        const auto entered = [](Image image, const std::optional<SuvEntry>& entry) {
            return entry ? inSuv(std::move(image), *entry) : std::move(image);
        };
        const auto read = [item, scheme, entered, suv = notes.suv] {
            if (item.label.empty() || labelHasGoneStale(item))
                throw faultOfStaleLabel(item.label.empty() ? item.staleLabel : item.label, item.image);
            Image image = readImageOf(item);
            Flattened found = readTruthOf(item, image, *scheme);
            return std::pair(entered(std::move(image), suv), std::move(found));
        };
        work.cases.push_back({summaryOf(item, progress[item.storedId]), item.absentIfEmpty, read});
        const auto owner = notes.fusedFile.empty()
                               ? dataset.cases.end()
                               : std::ranges::find(dataset.cases, notes.fusedFile, &DatasetCase::image);
        const std::optional<SuvEntry> ofOwner =
            owner != dataset.cases.end() ? store->notesOf(owner->storedId, owner->identity.exact, dataset.folder).suv
                                         : std::nullopt;
        if (!notes.fusedFile.empty())
            work.cases.back().readFused = [notes, ofOwner](const Image& fixed) {
                const OtherImage other(std::make_shared<const Image>(readImage(notes.fusedFile)), fixed, notes);
                other.requireAligned();
                return *other.fusedOn(fixed.grid, notes.fusedFile, notes.fusedSuv ? other.suvIn(notes) : ofOwner).own;
            };
    }
    return work;
}

SubmittedWork readSubmittedWork(const std::filesystem::path& folderOrJson) {
    const Dataset dataset = readDataset(folderOrJson);
    return submittedWorkOf(dataset, StudyStore::openToRead(dataset.folder).get());
}

}  // namespace limn::io
