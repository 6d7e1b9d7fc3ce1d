#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/io/store/StudyStore.h"

// The versions of a study's model: their rows in the store, and their files beside it.
namespace limn::io {

[[nodiscard]] std::filesystem::path versionFolderOf(const StudyStore& store);
[[nodiscard]] std::vector<ModelVersion> versionsWithFiles(const StudyStore& store);
void storeVersions(StudyStore& store, const std::vector<ModelVersion>& versions);
void deleteVersion(StudyStore& store, int id);

/// Makes the folder, and lists the versions in it that the store does not know, so that their numbers are never given
/// again. If it knew none, the newest is promoted. Returns what to tell the user, if anything.
std::string recoverVersions(StudyStore& store);

}  // namespace limn::io
