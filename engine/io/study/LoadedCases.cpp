#include "engine/io/study/LoadedCases.h"

#include <algorithm>

#include "engine/io/file/Fingerprint.h"
#include "engine/io/store/Drafts.h"
#include "engine/io/store/Encoding.h"
#include "engine/io/study/CaseFiles.h"
#include "engine/io/study/SubmittedWork.h"

namespace limn::io {

namespace fs = std::filesystem;

StoredCase LoadedCases::load(const std::string& caseId) {
    Slot& slot = slotOf(caseId);
    const std::scoped_lock busy(slot.busy);
    auto lock = hold();
    DatasetCase item = listing_.find(caseId);
    const std::vector<std::string> channelNames = listing_.dataset().channelNames;
    lock.unlock();

    StoredCase loaded = readImageOfCase(item, listing_.finalLabelOf(item), channelNames);
    submissions_.history().refreshIfChanged();
    if (item.identity.scan.empty() && !submissions_.history().of(caseId, "").empty())
        item.identity.scan = fingerprintOfScan(loaded.image);
    const bool isAgreed = submissions_.standingOf(item).isAgreed;
    StoredDraft origin{.image = item.identity.exact, .label = fingerprintOfFile(item.label)};
    std::optional<StoredDraft> draft;
    lock.lock();
    store_.transaction([&] {
        loaded.promised = store_.keepPromiseFor(caseId, origin.image);
        draft = draftToResume(store_, caseId, origin, isAgreed, loaded.image.warnings);
        if (draft && !restoreEdits(store_, caseId, *draft, origin, loaded)) draft.reset();
    });
    lock.unlock();
    try {
        std::optional<Flattened> base = draft ? decodeMask(draft->base, loaded.image.grid) : std::nullopt;
        if (!base) base = readLabel(item, loaded.image);
        loaded.base = std::move(base->mask);
        loaded.overlapping = std::move(base->overlapping);
    } catch (const Error&) {
        // The case stays open as it was, and must keep its draft.
        lock.lock();
        if (const auto open = slot.origin.lock()) store_.transaction([&] { store_.selectDraft(caseId, open->image); });
        throw;
    }
    if (!draft) origin.base = encodeMask(loaded.base, loaded.overlapping);

    lock.lock();
    for (const LabelValue label : store_.overlappingLabels()) loaded.overlapping[label];
    loaded.notes = store_.notesOf(caseId, origin.image, listing_.dataset().folder);
    listing_.noteLoaded(item, !draft || draft->label == origin.label ? origin.label : "");
    auto kept = slot.origin.lock();
    if (!kept || kept->image != origin.image || kept->label != origin.label)
        slot.origin = kept = std::make_shared<StoredDraft>(std::move(origin));
    loaded.origin = kept;
    return loaded;
}

TrainingCase LoadedCases::submit(const std::string& caseId, const LayeredMask& mask, const Image& image,
                                 CaseEvent event) {
    Slot& slot = slotOf(caseId);
    const std::scoped_lock busy(slot.busy);
    auto lock = hold();
    const auto origin = slot.origin.lock();
    const auto draft = store_.currentDraft(caseId);
    HandedIn handed{
        listing_.find(caseId), mask, image, store_.labels(), draft ? draft->label : (origin ? origin->label : ""),
        std::move(event)};
    const std::optional<Submission> earlier = store_.progressOf(caseId).submission;
    const bool isCutShort = store_.progressOf(caseId).promised && handed.seen != fingerprintOfFile(handed.item.label);
    lock.unlock();

    ImageIdentity& identity = handed.item.identity;
    if (const std::string exact = origin ? origin->image : fingerprintOf(image); exact != identity.exact)
        identity = {.exact = exact};
    if (identity.scan.empty()) identity.scan = fingerprintOfScan(image);
    const bool isFirst = submissions_.reader().isFirst(), isReview = handed.event.action == CaseEvent::Action::Agreed;
    if (isFirst && earlier && !isCutShort && !submissions_.standingOf(handed.item).hasOwnReading)
        submissions_.recordFoundLabel(handed.item, image, handed.names, earlier);
    const auto [written, holdsIgnored] = submissions_.write(handed, listing_.finalLabels());
    const std::string standing = written.empty() ? fingerprintOfFile(handed.item.label) : written;
    Blob base = draft ? Blob() : encodeMask(mask.shared(), mask.overlapping());

    lock.lock();
    if (written.empty())
        listing_.noteRead(caseId, identity, standing);
    else
        listing_.noteSubmitted(caseId, identity, written, holdsIgnored);
    if (isReview) store_.forgetCorrections(caseId);
    if (origin) *origin = {.image = origin->image, .label = standing, .base = std::move(base)};
    if (standing.empty() && !handed.item.label.empty()) listing_.rescan(ids());
    TrainingCase submitted = trainingCaseOf(listing_.find(caseId), store_.progressOf(caseId));
    if (written.empty() || !isFirst) submitted.label.clear();
    return submitted;
}

std::shared_ptr<const StoredDraft> LoadedCases::originOf(const std::string& caseId) {
    if (const auto lock = hold(); auto origin = slotOf(caseId).origin.lock()) return origin;
    return std::static_pointer_cast<StoredDraft>(load(caseId).origin);
}

std::vector<std::string> LoadedCases::ids() const {
    const auto lock = hold();
    std::vector<std::string> loaded;
    for (const auto& [caseId, slot] : slots_)
        if (!slot.origin.expired()) loaded.push_back(caseId);
    return loaded;
}

LoadedCases::Slot& LoadedCases::slotOf(const std::string& caseId) {
    const auto lock = hold();
    return slots_[listing_.find(caseId).id];
}

// The names and the overlaps that the file brings join the study's.
Flattened LoadedCases::readLabel(const DatasetCase& item, Image& image) {
    auto lock = hold();
    const LabelScheme known = store_.labels();
    lock.unlock();
    const History submits = latestSubmitsIn(submissions_.history().of(item.id, item.identity.scan));
    const auto own = std::ranges::find(submits, submissions_.reader().name, &CaseEvent::reader);
    const Standing standing = submissions_.standingOf(item);
    // A label that awaits its review is in the history alone.
    Flattened found =
        own != submits.end() && standing.isShared && !standing.isAgreed && submissions_.reader().isFirst()
            ? flatten(placedOn(submissions_.history().readingOf(*own).labels, image.grid), known, Overlap::Keep)
            : readLabelOf(item, image, known);
    std::erase_if(found.labels, [&](const Label& label) {
        const Label* same = findLabel(known, label.value);
        return same != nullptr && same->overlaps == label.overlaps;
    });
    lock.lock();
    if (!found.labels.empty()) listing_.addLabels(found.labels);
    return found;
}

}  // namespace limn::io
