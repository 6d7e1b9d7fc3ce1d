#include "engine/io/study/Submissions.h"

#include <algorithm>
#include <chrono>

#include "engine/core/platform/AtomicFile.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/file/Folders.h"
#include "engine/io/readers/FormerNames.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/segmentation/SlicerSegments.h"
#include "engine/io/store/Drafts.h"
#include "engine/io/study/CaseFiles.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// As a label map or, if labels share voxels, as a .seg.nrrd. What it would destroy unseen is kept in `storeFolder`.
/// The voxels that the label of `listed` ignores stay so while they are empty.
Submissions::Written writeLabelFile(const HandedIn& handed, const DatasetCase& listed, const fs::path& folder,
                                    const fs::path& storeFolder) {
    const auto& [item, mask, image, known, seen, event] = handed;
    const std::optional<LabelMap> ignoring = withIgnoredVoxels(mask, listed, image, known);
    std::vector<LabelValue> annotated = item.absentIfEmpty;
    std::ranges::copy(mask.extents().values(), std::back_inserter(annotated));
    LabelScheme names = known;
    std::erase_if(names, [&](const Label& label) { return std::ranges::count(annotated, label.value) == 0; });
    if (ignoring) names.push_back({ignoreName, listed.ignored.value_or(0)});
    const LabelMap& shared = ignoring ? *ignoring : mask.shared();
    const Segmentation segments = mask.isAllShared() ? Segmentation{} : segmentsOf(shared, names, mask.overlapping());
    auto [file, other] = labelFilesIn(folder, item);
    if (overlaps(segments)) std::swap(file, other);
    for (const fs::path& replaced : {file, other})
        keepUnseenLabel(storeFolder, replaced, item.staleLabel != replaced ? seen : "");
    if (mask.isAllShared())
        writeLabelMap(file, shared, names, image);
    else if (hasSlicerEnding(file))
        writeSegmentation(file, segments, image, {.values = names, .description = std::string(limnsOwnLabels)});
    else
        writeLabelMap(file, flatten(segments, names).mask, names, image);
    std::error_code absent;
    fs::remove(other, absent);
    for (const fs::path& former : {item.label, item.staleLabel})
        if (former != item.listedLabel) retireLabelOfOtherFormat(storeFolder, former, file);
    return {fingerprintOfFile(file), ignoring.has_value()};
}

std::vector<std::string> absentNames(const DatasetCase& item, const LabelScheme& scheme, const Segmentation& drawn) {
    std::vector<std::string> names;
    for (const LabelValue value : item.absentIfEmpty)
        if (const Label* label = findLabel(scheme, value);
            label != nullptr && std::ranges::count(drawn.segments, value, &Segment::value) == 0)
            names.push_back(label->name);
    return names;
}

struct ListedCase {
    DatasetCase item;
    LabelScheme labels;
};

/// With the label that any other reader's listing hides.
std::optional<ListedCase> asFirstReaderLists(const fs::path& source, const StudyStore* store,
                                             const std::string& caseId) {
    const Dataset dataset = readDataset(source, store, false);
    const auto found = std::ranges::find(dataset.cases, caseId, &DatasetCase::id);
    if (found == dataset.cases.end()) return {};
    return ListedCase{*found, dataset.labels};
}

}  // namespace

Submissions::Submissions(fs::path source, ReaderFolder reader, const fs::path& study)
    : source_(std::move(source)),
      finalLabels_(finalLabelsIn(reader.shared.parent_path() == study ? study : reader.shared)),
      reader_(std::move(reader)),
      history_(reader_.shared) {}

Standing Submissions::standingOf(const DatasetCase& item) const {
    return standingIn(history_.of(item.id, item.identity.scan), reader_.name, reader_.firstReader);
}

CaseEvent Submissions::stamped(CaseEvent event) const {
    event.reader = reader_.name;
    if (event.account.empty()) event.account = reader_.account;
    if (event.unixSeconds == 0)
        event.unixSeconds = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
    return event;
}

Submissions::Written Submissions::write(const HandedIn& handed, const fs::path& ownLabels) {
    history_.refresh();
    if (!reader_.isFirst()) recordFirstReadersLabel(handed.item, handed.image);
    if (handed.event.action == CaseEvent::Action::Agreed) return agree(handed);
    const bool writesFile = !reader_.isFirst() || !standingOf(handed.item).isShared;
    const Written written = writesFile ? writeLabelFile(handed, handed.item, ownLabels, reader_.own) : Written{};
    record(handed, reader_.isFirst() ? written.label : "");
    // Of two readers who submit at once, at least one sees the other's event now.
    history_.refresh();
    if (!reader_.isFirst()) recordFirstReadersLabel(handed.item, handed.image);
    settle(handed.item);
    return reader_.isFirst() && standingOf(handed.item).isShared ? Written{} : written;
}

// The file is kept and recorded before it becomes final, so that any reader's process can finish what a kill cuts
// short.
Submissions::Written Submissions::agree(const HandedIn& handed) {
    const fs::path scratch = reader_.own / "agreeing";
    fs::remove_all(scratch);
    DatasetCase listed = handed.item;
    if (!reader_.isFirst())
        if (const auto first = asFirstReaderLists(source_, peekAtStore(reader_.shared).get(), listed.id))
            listed = first->item;
    // While it awaits this review, the case has no label.
    if (listed.label.empty() && listed.staleLabel.empty()) listed.label = listed.listedLabel;
    const Written written = writeLabelFile(handed, listed, scratch, reader_.own);
    const auto [map, layered] = labelFilesIn(scratch, handed.item);
    const fs::path made = fs::exists(map) ? map : layered;
    copyAtomically(made, reader_.shared / "agreed" / written.label / made.filename());
    fs::remove_all(scratch);
    const std::string id = record(handed, written.label);
    try {
        settle(handed.item, true);
    } catch (const std::exception&) {
        history_.remove(handed.item.id, id);
        throw;
    }
    return reader_.isFirst() ? written : Written{};
}

std::string Submissions::record(const HandedIn& handed, const std::string& label) {
    const LayeredMask& mask = handed.mask;
    Segmentation labels =
        segmentsOf(mask.shared(), withValues(handed.names, mask.extents().values()), mask.overlapping());
    std::erase_if(labels.segments, [](const Segment& segment) { return segment.voxels.empty(); });
    CaseEvent event = stamped(handed.event);
    event.absent = absentNames(handed.item, handed.names, labels);
    return history_.add({event, handed.item.id, handed.item.identity, label}, labels);
}

bool Submissions::hasRecorded(const DatasetCase& item, const std::string& label) const {
    const std::vector<StoredEvent> events = history_.storedOf(item.id, item.identity.scan);
    return std::ranges::count(events, label, &StoredEvent::label) > 0;
}

void Submissions::recordFoundLabel(const DatasetCase& item, const Image& image, const LabelScheme& scheme,
                                   const std::optional<Submission>& made) try {
    const std::string label = fingerprintOfFile(item.label);
    if (label.empty() || standingOf(item).isAgreed || hasRecorded(item, label)) return;
    const Flattened found = readCaseLabels(item.forTraining(false), image, scheme);
    Segmentation labels = segmentsOf(found.mask, found.labels, found.overlapping);
    std::erase_if(labels.segments,
                  [&](const Segment& segment) { return segment.voxels.empty() || segment.value == item.ignored; });
    const Submission known = made.value_or(Submission{});
    history_.add({{CaseEvent::Action::Submitted,
                   reader_.firstReader,
                   known.by,
                   known.unixSeconds,
                   known.model,
                   "found in " + item.label.filename().string(),
                   {},
                   {},
                   absentNames(item, found.labels, labels)},
                  item.id,
                  item.identity,
                  label},
                 labels);
} catch (const Error&) {
    return;  // A label that is not in the history is never withdrawn, and whoever opens it reports its fault.
}

void Submissions::recordFirstReadersLabel(const DatasetCase& blind, const Image& image) try {
    const auto [map, layered] = labelFilesIn(finalLabels_, blind);
    const std::string label = fingerprintOfFile(fs::exists(map) ? map : layered);
    const History submits = latestSubmitsIn(history_.of(blind.id, blind.identity.scan));
    const bool hasReading = std::ranges::count(submits, reader_.firstReader, &CaseEvent::reader) > 0;
    if (label.empty() ? hasReading || !blind.hidesLabel : hasRecorded(blind, label)) return;

    const auto store = peekAtStore(reader_.shared);
    auto first = asFirstReaderLists(source_, store.get(), blind.id);
    if (!first) return;
    first->item.identity = blind.identity;
    recordFoundLabel(first->item, image, first->labels,
                     store && !hasReading ? store->progressOf(blind.id).submission : std::nullopt);
} catch (const Error&) {
    return;  // As above.
}

void Submissions::settle(const DatasetCase& item, bool overruled) {
    const Standing standing = standingOf(item);
    if (!standing.isShared && !overruled) return;
    const std::vector<StoredEvent> events = history_.storedOf(item.id, item.identity.scan);
    const std::string agreed = standing.isAgreed ? lastAgreedIn(events)->label : "";
    bool isTaken = false;
    for (const char* ending : {".nii.gz", ".nii", ".seg.nrrd", ".nrrd", ".mha"}) {
        const fs::path file = finalLabels_ / (item.id + ending);
        const std::string label = fingerprintOfFile(file);
        if (label.empty()) continue;
        if (label == agreed || !(overruled || hasRecorded(item, label))) {
            isTaken = true;
            continue;
        }
        keepUnseenLabel(reader_.shared, file, "");
        fs::remove(file);
    }
    if (isTaken || agreed.empty()) return;
    for (const fs::path& kept : volumesIn(reader_.shared / "agreed" / agreed))
        copyAtomically(kept, finalLabels_ / (item.id + kept.filename().string().substr(caseIdOf(kept).size())));
}

}  // namespace limn::io
