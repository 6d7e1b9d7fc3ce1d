#include "engine/io/study/LoadedCases.h"

#include <algorithm>

#include "engine/io/file/Fingerprint.h"
#include "engine/io/segmentation/LabelMaps.h"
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
        std::optional<LabelMap> base = draft ? decodeMask(draft->base, loaded.image.grid) : std::nullopt;
        loaded.base = base ? std::move(*base) : readLabel(item, loaded.image);
    } catch (const Error&) {
        // The case stays open as it was, and must keep its draft.
        lock.lock();
        if (const auto open = slot.origin.lock()) store_.transaction([&] { store_.selectDraft(caseId, open->image); });
        throw;
    }
    if (!draft) origin.base = encodeMask(loaded.base);

    lock.lock();
    listing_.noteLoaded(item, !draft || draft->label == origin.label ? origin.label : "");
    auto kept = slot.origin.lock();
    if (!kept || kept->image != origin.image || kept->label != origin.label)
        slot.origin = kept = std::make_shared<StoredDraft>(std::move(origin));
    loaded.origin = kept;
    return loaded;
}

TrainingCase LoadedCases::submit(const std::string& caseId, const LabelMap& mask, const Image& image) {
    Slot& slot = slotOf(caseId);
    const std::scoped_lock busy(slot.busy);
    auto lock = hold();
    const DatasetCase before = listing_.find(caseId);
    const fs::path file = listing_.finalLabelOf(before);
    const auto origin = slot.origin.lock();
    const auto draft = store_.currentDraft(caseId);
    const std::string seen = draft ? draft->label : (origin ? origin->label : "");
    ImageIdentity identity = before.identity;
    LabelScheme names = store_.labels();
    lock.unlock();

    const std::optional<LabelMap> ignoring = withIgnoredVoxels(mask, before, image, names);
    std::vector<LabelValue> annotated = before.absentIfEmpty;
    std::ranges::copy(valuesIn(mask), std::back_inserter(annotated));
    std::erase_if(names, [&](const Label& label) { return std::ranges::count(annotated, label.value) == 0; });
    if (const std::string exact = origin ? origin->image : fingerprintOf(image); exact != identity.exact)
        identity = {.exact = exact};
    if (identity.scan.empty()) identity.scan = fingerprintOfScan(image);
    keepUnseenLabel(store_.folder(), file, before.staleLabel != file ? seen : "");
    if (ignoring) names.push_back({ignoreName, *before.ignored});
    writeLabelMap(file, ignoring ? *ignoring : mask, names, image);
    for (const fs::path& former : {before.label, before.staleLabel})
        if (former != before.listedLabel) retireLabelOfOtherFormat(store_.folder(), former, file);
    const std::string written = fingerprintOfFile(file);
    Blob base = draft ? Blob() : encodeMask(mask);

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

// Names that the file brings join the study's.
LabelMap LoadedCases::readLabel(const DatasetCase& item, Image& image) {
    auto lock = hold();
    const LabelScheme known = store_.labels();
    lock.unlock();
    Flattened found = readLabelOf(item, image, known);
    std::erase_if(found.labels, [&](const Label& label) { return findLabel(known, label.value) != nullptr; });
    lock.lock();
    if (!found.labels.empty()) listing_.addLabels(found.labels);
    return std::move(found.mask);
}

}  // namespace limn::io
