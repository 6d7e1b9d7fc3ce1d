#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/core/training/Anatomy.h"

namespace limn::io {

/// For all anatomies together, at two bytes for each voxel of a label map and four for each of a scan.
inline constexpr std::uint64_t mostAnatomyBytes = 16'000'000'000;

/// Reads what the starter model learns from, in name order. Each subfolder is a collection, unless the folder is one
/// itself. A collection is a dataset in any layout, or a folder of label maps with no image.
/// `warn` hears of what is passed over. Throws Error, naming the file and the cause.
[[nodiscard]] std::vector<Anatomy> readCollections(const std::filesystem::path& folder,
                                                   const std::function<void(const std::string&)>& warn,
                                                   std::uint64_t mostBytes = mostAnatomyBytes);

}  // namespace limn::io
