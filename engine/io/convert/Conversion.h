#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/segmentation/SegmentationFiles.h"

namespace limn::io {

/// Of one image, segmentation or label table. docs/reference/commands.md describes each of these as an option.
struct Conversion {
    std::filesystem::path input{}, out{}, like{}, names{}, values{};
    std::vector<std::string> only{};
    std::optional<int> series{};
    Overlap overlap = Overlap::Refuse;
    bool unshear = false;
    bool replacesOtherScan = false;  ///< Whether `out` may hold another image than this gives.

    /// The other files that it reads. Some are empty paths.
    [[nodiscard]] std::vector<std::filesystem::path> otherInputs() const;
    [[nodiscard]] bool isOfSegmentation() const;
};

/// Hears what was noticed about a file, or lost.
using FileWarnings = std::function<void(const std::filesystem::path& file, const std::vector<std::string>& notes)>;

/// The result is empty unless it is a segmentation. Throws Error.
Written convertFile(const Conversion& conversion, const FileWarnings& warn);

}  // namespace limn::io
