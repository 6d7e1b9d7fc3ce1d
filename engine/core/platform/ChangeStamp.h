#pragma once

#include <filesystem>
#include <string>

namespace limn {

/// Differs once anything has been done to the file. Unlike a FileWatch, it tells two files of one size and date apart.
[[nodiscard]] std::string changeStampOf(const std::filesystem::path& file);

}  // namespace limn
