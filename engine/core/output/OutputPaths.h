#pragma once

#include <filesystem>
#include <string>
#include <vector>

// What a path really is.
namespace limn {

/// Where writing to it would lead: absolute, through every link, and through folders that are yet to be made.
[[nodiscard]] std::filesystem::path realPath(const std::filesystem::path& path);

/// The file that Limn writes the voxels of a .mhd or .nhdr header to. Empty for any other name.
[[nodiscard]] std::filesystem::path detachedDataOf(const std::filesystem::path& header);

/// Whether it lies in a study's .limn folder, or in the one that stands in for that of a read-only study.
[[nodiscard]] bool isInStudyStore(const std::filesystem::path& path);
/// Whether a file there counts as a person's labels, and is trained on: labels/final and labelsTr.
[[nodiscard]] bool isInTruthFolder(const std::filesystem::path& file);
/// The volumes in a folder such as labels or masks that lies beside one of images, and so is a dataset's truth.
/// None in any other folder.
[[nodiscard]] std::vector<std::filesystem::path> labelsOfDatasetIn(const std::filesystem::path& folder);
/// A volume beside it whose name differs only in the ending. Empty if there is none.
[[nodiscard]] std::filesystem::path namesakeOf(const std::filesystem::path& file);

/// These judge by the first bytes.
[[nodiscard]] bool holdsModel(const std::filesystem::path& file);
[[nodiscard]] bool holdsTrainingLog(const std::filesystem::path& file);
/// For a message: "DICOM data".
[[nodiscard]] std::string describeContent(const std::filesystem::path& file);

}  // namespace limn
