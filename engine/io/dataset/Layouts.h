#pragma once

#include <filesystem>
#include <vector>

#include "engine/io/dataset/Dataset.h"
#include "engine/io/file/JsonFile.h"

// A layout adds its cases and their faults to a dataset, and says whether the folder is of its kind. A case's id may
// stay empty, for its image's name. readDataset tries each layout in turn, and adds what all share: the names in
// dataset.json, unique ids, order, submitted labels and the study's names.
namespace limn::io {

struct DatasetSource {
    std::filesystem::path folder;
    std::filesystem::path json{};   ///< The one that was named, or else the folder's dataset.json, if any.
    std::filesystem::path table{};  ///< The file that names its labels.
    Json description = Json::object();
    std::vector<std::filesystem::path> volumes{};  ///< At the top level, with an ending that leaves no doubt.
};

/// The images that a dataset.json lists.
bool listDecathlon(Dataset& dataset, const DatasetSource& source);
/// A file for each channel in imagesTr and imagesTs, and labelsTr.
bool listNnUnet(Dataset& dataset, const DatasetSource& source);
/// imagesTr and imagesTs with labelsTr, images with labels or masks, and the like.
bool listFolderPair(Dataset& dataset, const DatasetSource& source);
bool listBrats(Dataset& dataset, const DatasetSource& source);
/// A folder for each case, with files whose names end in t1, t1c, t2 and flair.
bool listSequenceFolders(Dataset& dataset, const DatasetSource& source);
[[nodiscard]] std::optional<DatasetCase> caseOfSequencesIn(const std::filesystem::path& folder,
                                                           std::vector<Error>& faults);
/// Volumes at the top level, as in MONAI Label, or else in a folder for each case.
bool listStudy(Dataset& dataset, const DatasetSource& source);

/// Joins NAME_0000, NAME_0001 and so on. With `channels` 0, a case needs as many as most have.
[[nodiscard]] std::vector<DatasetCase> casesOfNumberedFiles(const std::vector<std::filesystem::path>& files,
                                                            std::size_t channels, std::vector<Error>& faults);
/// Adds the cases, each with the label or the masks in that folder that are named after it.
void addWithLabels(Dataset& dataset, std::vector<DatasetCase> cases, const std::filesystem::path& labels);

/// Makes the files the case's label, if their names say that each holds one structure.
bool takeAsMasks(DatasetCase& item, const std::vector<std::filesystem::path>& files);
/// Those called "masks", "segmentations" and the like.
[[nodiscard]] std::vector<std::filesystem::path> labelFoldersIn(const std::filesystem::path& folder);
/// Tells a mask from a scan.
[[nodiscard]] bool looksLikeMask(const std::filesystem::path& file);
/// CASE/segmentations/liver.nii.gz. With `overLabel`, they take the place of a label beside the image.
void addMasksInCaseFolder(std::vector<DatasetCase>& cases, const std::filesystem::path& folder, bool overLabel,
                          std::vector<Error>& faults);
/// labels/CASE/liver.nii.gz, and labels/liver/CASE.nii.gz.
void addMasksInLabelFolder(Dataset& dataset, const std::filesystem::path& labels);

}  // namespace limn::io
