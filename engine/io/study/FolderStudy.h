#pragma once

#include <filesystem>
#include <memory>

#include "engine/core/study/Study.h"

namespace limn::io {

/// Opens any folder that readDataset can list, in place; its labels count as submitted.
/// Throws Error, having created nothing, if it has no volumes, is open to the same reader in another process, or is
/// from a newer Limn. What `load` notices about a case, such as an image that changed under its draft, is in the
/// image's warnings.
[[nodiscard]] std::unique_ptr<Study> openStudy(const std::filesystem::path& folder, const Reader& reader = {});

}  // namespace limn::io
