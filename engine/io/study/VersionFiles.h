#pragma once

#include <filesystem>

#include "engine/io/study/StudyStore.h"

namespace limn::io {

/// Lists the versions in the folder that the store does not know, so that their numbers are never given again. If it
/// knew none, the newest is promoted. Returns how many there were.
int recoverVersions(StudyStore& store, const std::filesystem::path& folder);

}  // namespace limn::io
