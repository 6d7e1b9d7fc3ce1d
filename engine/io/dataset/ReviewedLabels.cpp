#include "engine/io/dataset/ReviewedLabels.h"

#include <algorithm>

#include "engine/io/file/Fingerprint.h"
#include "engine/io/readers/ReaderFolders.h"
#include "engine/io/store/StoreFolder.h"

namespace limn::io {

ReviewedLabels::ReviewedLabels(const std::filesystem::path& study) {
    const std::filesystem::path found = findStoreFolder(study), shared = found.empty() ? study / ".limn" : found;
    firstReader_ = firstOfSeveralReaders(shared);
    if (!firstReader_.empty()) history_.emplace(shared);
}

std::map<std::string, KnownImage> ReviewedLabels::images() const {
    std::map<std::string, KnownImage> all;
    if (!history_) return all;
    for (const std::string& caseId : history_->caseIds())
        for (const StoredEvent& stored : history_->storedOf(caseId, "")) {
            all[caseId].identity = stored.image;
            if (!stored.label.empty()) all[caseId].drawnOn[stored.label] = stored.image.scan;
        }
    return all;
}

void ReviewedLabels::applyTo(Dataset& dataset) const {
    if (!history_ || dataset.isBlind) return;
    for (DatasetCase& item : dataset.cases) {
        const std::string& id = history_->of(item.id, item.identity.scan).empty() ? item.storedId : item.id;
        const History events = history_->of(id, item.identity.scan);
        const Standing standing = standingIn(events, firstReader_, firstReader_);
        if (item.label.empty() || !standing.isShared) continue;
        const std::vector<StoredEvent> stored = history_->storedOf(id, item.identity.scan);
        const StoredEvent* agreed = standing.isAgreed ? lastAgreedIn(stored) : nullptr;
        const std::string label = fingerprintOfFile(item.label);
        if (agreed != nullptr && agreed->label == label) {
            for (const Label& one : dataset.labels)
                item.markAbsent(one.value,
                                std::ranges::any_of(agreed->event.absent, std::bind_front(sameName, one.name)));
        } else if (item.label == item.listedLabel ? standing.hasOwnReading
                                                  : std::ranges::count(stored, label, &StoredEvent::label) > 0) {
            item.label.clear();
        }
    }
}

}  // namespace limn::io
