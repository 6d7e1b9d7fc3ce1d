#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/LabelMap.h"
#include "engine/io/volume/HeaderFields.h"

// Volume files; the ending, in any letter case, picks the format. NIfTI, NRRD and MetaImage are also written.
// Any thread may call these. They throw Error, naming the file and the cause. Writing replaces a file atomically.
namespace limn::io {

/// The description of the labels that writeLabels saves. It tells them from images, and from other programs' labels.
inline constexpr std::string_view limnsOwnLabels = "Labels saved by Limn";

/// These three judge by the name alone. Of a pair, only the header is a volume file.
[[nodiscard]] bool isVolumeFile(const std::filesystem::path& file);
[[nodiscard]] bool isWritableVolume(const std::filesystem::path& file);
/// False for endings such as .tif and .h5, which mostly hold other things.
[[nodiscard]] bool isSurelyVolume(const std::filesystem::path& file);
/// Those of the volume files that Limn reads, such as ".nii.gz".
[[nodiscard]] std::vector<std::string> volumeEndings();
/// For a message: ".nii.gz, .nii or .nrrd".
[[nodiscard]] std::string writtenEndings();
/// The volumes directly in a folder, in name order, without hidden files. Empty if there is no such folder.
[[nodiscard]] std::vector<std::filesystem::path> volumesIn(const std::filesystem::path& folder);
/// Judges by the first bytes.
[[nodiscard]] bool wasSavedByLimn(const std::filesystem::path& label);
/// The file's name without its ending: "ct07" for ct07.nii.gz and for ct07.seg.nrrd.
[[nodiscard]] std::string caseIdOf(const std::filesystem::path& file);

/// A fourth axis, or the components of a vector, become channels. `sidecar` is watched with the image's own `sources`.
[[nodiscard]] Image readVolume(const std::filesystem::path& file, const std::filesystem::path& sidecar);
/// From the header alone: the grid, the number of channels and the warnings.
[[nodiscard]] Image readGeometry(const std::filesystem::path& file);
/// On the image's grid. A file in another axis order is reordered; one on another grid is refused.
/// The values are taken as they are; SegmentationFiles.h matches labels by name.
[[nodiscard]] LabelMap readLabels(const std::filesystem::path& file, const Image& on);
[[noreturn]] void failOnAnotherGrid(const std::filesystem::path& label, const Grid& own, const Grid& image);
/// On the file's own grid. One that was drawn on an image's `formerGrid` is moved to that image's true place.
[[nodiscard]] LabelMap readLabelsAsStored(const std::filesystem::path& file, const Image* of = nullptr);
/// Those that Limn wrote into its header.
[[nodiscard]] HeaderFields headerFieldsOf(const std::filesystem::path& file);

/// The file, and the data file of a detached header. None if it cannot be read, or has a file for each slice.
[[nodiscard]] std::vector<std::filesystem::path> filesOf(const std::filesystem::path& file);

/// Whether writing `target` would replace `source`, or the data file of its detached header, under any name.
[[nodiscard]] bool wouldOverwrite(const std::filesystem::path& target, const std::filesystem::path& source);
/// A NIfTI label of a NIfTI image gets that image's own qform and sform. One that was only converted gets another
/// description.
void writeLabels(const std::filesystem::path& file, const LabelMap& labels, const Image& like,
                 const HeaderFields& fields = {}, std::string_view description = limnsOwnLabels);
/// In the smallest pixel type that holds every value exactly. The description is one short line for the header,
/// which also keeps the modality, and what was not measured.
void writeImage(const std::filesystem::path& file, const Image& image, const std::string& description = {});

}  // namespace limn::io
