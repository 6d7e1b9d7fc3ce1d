#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/store/StudyStore.h"

// What becomes of a draft when the files under it change outside Limn. Neither side's work is ever destroyed.
namespace limn::io {

/// The stored draft, if it still belongs to the image and the label that are on disk now.
[[nodiscard]] std::optional<StoredDraft> draftToResume(StudyStore& store, const std::string& caseId,
                                                       const StoredDraft& onDisk, bool isAgreed,
                                                       std::vector<std::string>& warnings);

/// Fills in the case's `edits` and `applied`. A damaged edit becomes an empty one, and its image's warnings say so.
/// False if the case should open without the draft, since its label file holds all that the damaged draft did.
[[nodiscard]] bool restoreEdits(StudyStore& store, const std::string& caseId, const StoredDraft& draft,
                                const StoredDraft& onDisk, StoredCase& into);

/// Copies a label that is about to be replaced into the store's folder, unless it is the one that the user has seen.
void keepUnseenLabel(const std::filesystem::path& storeFolder, const std::filesystem::path& file,
                     const std::string& seenFingerprint);
/// Moves the label that a case had before its image was converted to the same place, or it would compete with the new.
void retireLabelOfOtherFormat(const std::filesystem::path& storeFolder, const std::filesystem::path& former,
                              const std::filesystem::path& submitted);

}  // namespace limn::io
