#include "engine/io/study/LoadedCases.h"

#include <algorithm>

#include "engine/io/file/Fingerprint.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/segmentation/SlicerSegments.h"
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
    StoredDraft origin{.image = item.identity.exact, .label = fingerprintOfFile(item.label)};
    std::optional<StoredDraft> draft;
    lock.lock();
    store_.transaction([&] {
        loaded.promised = store_.keepPromiseFor(caseId, origin.image);
        draft = draftToResume(store_, caseId, origin, loaded.image.warnings);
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

TrainingCase LoadedCases::submit(const std::string& caseId, const LayeredMask& mask, const Image& image) {
    Slot& slot = slotOf(caseId);
    const std::scoped_lock busy(slot.busy);
    auto lock = hold();
    const DatasetCase before = listing_.find(caseId);
    const auto origin = slot.origin.lock();
    const auto draft = store_.currentDraft(caseId);
    const std::string seen = draft ? draft->label : (origin ? origin->label : "");
    ImageIdentity identity = before.identity;
    LabelScheme names = store_.labels();
    lock.unlock();

    const std::optional<LabelMap> ignoring = withIgnoredVoxels(mask.shared(), before, image, names);
    std::vector<LabelValue> annotated = before.absentIfEmpty;
    std::ranges::copy(mask.extents().values(), std::back_inserter(annotated));
    std::erase_if(names, [&](const Label& label) { return std::ranges::count(annotated, label.value) == 0; });
    if (const std::string exact = origin ? origin->image : fingerprintOf(image); exact != identity.exact)
        identity = {.exact = exact};
    if (identity.scan.empty()) identity.scan = fingerprintOfScan(image);
    if (ignoring) names.push_back({ignoreName, *before.ignored});
    const LabelMap& shared = ignoring ? *ignoring : mask.shared();
    const Segmentation segments = mask.isAllShared() ? Segmentation{} : segmentsOf(shared, names, mask.overlapping());
    auto [file, other] = listing_.finalLabelsOf(before);
    if (overlaps(segments)) std::swap(file, other);
    for (const fs::path& replaced : {file, other})
        keepUnseenLabel(store_.folder(), replaced, before.staleLabel != replaced ? seen : "");
    if (mask.isAllShared())
        writeLabelMap(file, shared, names, image);
    else if (hasSlicerEnding(file))
        writeSegmentation(file, segments, image, {.values = names, .description = std::string(limnsOwnLabels)});
    else
        writeLabelMap(file, flatten(segments, names).mask, names, image);
    std::error_code absent;
    fs::remove(other, absent);
    for (const fs::path& former : {before.label, before.staleLabel})
        if (former != before.listedLabel) retireLabelOfOtherFormat(store_.folder(), former, file);
    const std::string written = fingerprintOfFile(file);
    Blob base = draft ? Blob() : encodeMask(mask.shared(), mask.overlapping());

    lock.lock();
    listing_.noteSubmitted(caseId, identity, written, ignoring.has_value());
    if (origin) *origin = {.image = origin->image, .label = written, .base = std::move(base)};
    return trainingCaseOf(listing_.find(caseId), store_.progressOf(caseId));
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
    Flattened found = readLabelOf(item, image, known);
    std::erase_if(found.labels, [&](const Label& label) {
        const Label* same = findLabel(known, label.value);
        return same != nullptr && same->overlaps == label.overlaps;
    });
    lock.lock();
    if (!found.labels.empty()) listing_.addLabels(found.labels);
    return found;
}

}  // namespace limn::io
