#pragma once

#include <filesystem>
#include <vector>

#include "engine/core/edit/LayeredMask.h"
#include "engine/core/study/Study.h"
#include "engine/core/volume/Flattened.h"
#include "engine/core/volume/Image.h"
#include "engine/io/dataset/Dataset.h"

// All that a study knows of how a case lies in files. Any thread may call these.
namespace limn::io {

[[nodiscard]] Image readImageOf(const DatasetCase& item, const std::vector<std::string>& channelNames = {});
/// Reads a case's image, and brings the case's `identity`, `label` and `staleLabel` up to date: another program may
/// have changed any of its files since they were listed. `finalLabel` is where its label would be submitted.
[[nodiscard]] StoredCase readImageOfCase(DatasetCase& item, const std::filesystem::path& finalLabel,
                                         const std::vector<std::string>& channelNames);
/// Its label, or else its starting label, or else an empty mask. What there is to say of it joins the image's warnings.
[[nodiscard]] Flattened readLabelOf(const DatasetCase& item, Image& image, const LabelScheme& scheme);
/// Its label, for measuring, without the labels that were removed. It has a note only if it holds unnamed values.
[[nodiscard]] Flattened readTruthOf(const DatasetCase& item, Image& image, const LabelScheme& scheme);
/// The shared layer, with the voxels that the case's label ignores and that are still empty. Nothing if it can have
/// none.
[[nodiscard]] std::optional<LabelMap> withIgnoredVoxels(const LayeredMask& mask, const DatasetCase& item,
                                                        const Image& image, const LabelScheme& scheme);

/// Copies a volume to where the dataset's images lie, as a single file, and returns that.
/// Throws Error if it is no volume, or its name is taken.
std::filesystem::path copyInto(const Dataset& dataset, const std::filesystem::path& volume);

/// Where a case's label goes in a folder: as a label map, and if labels share voxels.
[[nodiscard]] inline std::pair<std::filesystem::path, std::filesystem::path> labelFilesIn(
    const std::filesystem::path& folder, const DatasetCase& item) {
    return {folder / finalLabelName(item), folder / (item.id + ".seg.nrrd")};
}

}  // namespace limn::io
