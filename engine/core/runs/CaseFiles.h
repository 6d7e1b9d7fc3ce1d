#pragma once

#include <filesystem>
#include <functional>

#include "engine/core/volume/Flattened.h"
#include "engine/core/volume/Image.h"

namespace limn {

/// A labelled case of a dataset, and what its values stand for.
struct CaseFiles {
    std::filesystem::path image, truth;
    LabelScheme labels;
    /// Reads `truth` as its dataset means it. If this is empty, the file speaks for itself.
    std::function<Flattened(const Image&)> readTruth{};
};

}  // namespace limn
