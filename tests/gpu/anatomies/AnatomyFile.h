#pragma once

#include <filesystem>
#include <vector>

#include "engine/core/training/Anatomy.h"

// Carries anatomies to a build that has no reader of real formats. Label maps stay exact, and so do scans of whole
// numbers that span at most 16 bits. Other scans are rounded to 16 bits. These throw Error, naming the file.
namespace limn {

void writeAnatomies(const std::filesystem::path& file, const std::vector<Anatomy>& anatomies);
[[nodiscard]] std::vector<Anatomy> readAnatomies(const std::filesystem::path& file);

}  // namespace limn
