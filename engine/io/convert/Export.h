#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/io/dataset/Dataset.h"

namespace limn::io {

enum class Layout : std::uint8_t { Decathlon, NnUnet, Brats, MonaiLabel, Folders };

struct Exported {
    std::size_t cases = 0;
    std::vector<std::string> leftOut{};  ///< The fault of each case that could not be read.
    std::vector<std::string> notes{};
};

/// Writes a dataset, as .nii.gz files, into a folder that is new or empty. The folder appears whole or not at all.
/// A case that the layout would misstate is left out, with a note. Throws Error if the layout cannot hold this dataset,
/// or if no case can be read.
/// Unless it `flattens`, a case whose labels share voxels is left out.
[[nodiscard]] Exported exportDataset(const Dataset& dataset, Layout layout, const std::filesystem::path& folder,
                                     const std::function<void(double)>& progress, bool flattens = false);

}  // namespace limn::io
