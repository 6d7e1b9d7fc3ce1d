#include "engine/io/store/Drafts.h"

#include <algorithm>
#include <format>

#include "engine/core/platform/AtomicFile.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/store/Encoding.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* replacedFolder = "replaced";

/// Empty if all is sound. The edits are counted from 1.
std::string describeDamage(const StoredDraft& draft, const std::vector<std::size_t>& lost, const StoredCase& restored) {
    std::string damage;
    if (!lost.empty())
        damage += std::format(" Edit {} of {}{} is lost; the others are kept.", lost.front() + 1, restored.edits.size(),
                              lost.size() > 1 ? std::format(", with {} more,", lost.size() - 1) : "");
    if (voxelsInMask(draft.base) != restored.image.grid.voxelCount())
        damage += " The mask that the edits began from is lost; they are shown on the case's label.";
    if (draft.applied < 0) damage += " How far the edits were undone is lost; all of them are applied.";
    return damage;
}

}  // namespace

std::optional<StoredDraft> draftToResume(StudyStore& store, const std::string& caseId, const StoredDraft& onDisk,
                                         bool isAgreed, std::vector<std::string>& warnings) {
    store.selectDraft(caseId, onDisk.image);
    auto draft = store.currentDraft(caseId);
    if (!draft && store.hasDraftsAside(caseId))
        warnings.emplace_back(
            "The image has changed since it was edited. Those edits are set aside, and return if the earlier image "
            "does.");
    // The label of a promised submit may be in place already, with the store yet to hear of it.
    if (!draft || onDisk.label.empty() || draft->label == onDisk.label || store.progressOf(caseId).promised)
        return draft;
    store.forgetCorrections(caseId);
    const std::string changed = isAgreed ? "Its label was agreed in a review" : "Its label was changed outside Limn";
    if (draft->applied == draft->submittedAt) {
        store.retireDraft(caseId);
        warnings.push_back(changed + ". That label is shown, without the earlier undo history.");
        return std::nullopt;
    }
    store.markLabelChanged(caseId);
    warnings.push_back(changed + ", but your unsubmitted draft is shown." +
                       (isAgreed ? ""
                                 : std::format(" Submitting moves the other label to {}.",
                                               (store.folder() / replacedFolder).string())));
    return draft;
}

bool restoreEdits(StudyStore& store, const std::string& caseId, const StoredDraft& draft, const StoredDraft& onDisk,
                  StoredCase& into) {
    std::map<std::size_t, Edit> sound = store.soundEdits(draft, into.image.grid);
    const auto applied = static_cast<std::size_t>(std::max<std::int64_t>(draft.applied, 0));
    into.edits.resize(std::max({applied, store.editCount(draft), sound.empty() ? 0 : sound.rbegin()->first + 1}));
    into.applied = draft.applied < 0 ? into.edits.size() : applied;
    std::vector<std::size_t> lost;
    for (std::size_t position = 0; position < into.edits.size(); ++position)
        if (const auto edit = sound.find(position); edit != sound.end())
            into.edits[position] = std::move(edit->second);
        else
            lost.push_back(position);

    std::string damage = describeDamage(draft, lost, into);
    if (damage.empty()) return true;
    const bool inLabel = !onDisk.label.empty() && draft.label == onDisk.label && draft.applied >= 0 &&
                         draft.applied == draft.submittedAt;
    if (inLabel) {
        store.retireDraft(caseId);
        into.edits.clear();
        into.applied = 0;
        damage = " Its submitted label is whole, and is shown without the undo history.";
    }
    store.withdrawPromise(caseId);
    into.promised = false;
    into.image.warnings.push_back(std::format(R"({}: the stored edits of "{}" are damaged.{}{})",
                                              (store.folder() / storeFileName).string(), caseId, damage,
                                              inLabel ? "" : " Check the case before you submit it."));
    return !inLabel;
}

void keepUnseenLabel(const fs::path& storeFolder, const fs::path& file, const std::string& seenFingerprint) {
    const std::string onDisk = fingerprintOfFile(file);
    if (onDisk.empty() || onDisk == seenFingerprint) return;
    copyAtomically(file, storeFolder / replacedFolder / (onDisk + "-" + file.filename().string()));
}

void retireLabelOfOtherFormat(const fs::path& storeFolder, const fs::path& former, const fs::path& submitted) {
    if (former.parent_path() != submitted.parent_path() || !wasSavedByLimn(former)) return;
    std::error_code staysBeside;
    if (fs::equivalent(former, submitted, staysBeside)) return;
    keepUnseenLabel(storeFolder, former, "");
    fs::remove(former, staysBeside);
}

}  // namespace limn::io
