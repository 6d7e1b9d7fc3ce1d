#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/Error.h"
#include "engine/core/training/Training.h"
#include "engine/core/volume/LabelLegend.h"
#include "engine/io/image/ImageIdentity.h"
#include "engine/io/segmentation/LabelTable.h"

namespace limn::io {

class StudyStore;

struct DatasetCase {
    std::string id;
    std::filesystem::path image;
    std::filesystem::path label{};            ///< Empty if it is unlabelled.
    std::filesystem::path listedLabel{};      ///< The dataset's own, even where a submitted one has taken its place.
    std::string patient{};                    ///< The case's own id, where no more is known.
    std::optional<bool> validation{};         ///< If the dataset or the study has placed it.
    std::vector<LabelValue> absentIfEmpty{};  ///< For this and the next two, see TrainingCase.
    std::vector<std::filesystem::path> moreChannels{};
    std::optional<LabelValue> ignored{};
    std::filesystem::path startLabel{};  ///< A proposal or a draft to start from. It is never trained on.
    LabelLegend legend{};
    std::string patientProblem{};  ///< The fault in `patients.csv` that hides its patient, if any.
    bool listedAsTest = false;
    bool hidesLabel = false;  ///< The dataset has one of its own, but the listing is blind.

    // What a study's store knows of it.
    std::string storedId{};  ///< That its work is stored under. It is another case's id if its image was renamed.
    ImageIdentity identity{};
    std::map<std::string, std::string> drawnOn{};  ///< For the fingerprint of each label that it has had, its image's.
    std::filesystem::path staleLabel{};            ///< Was drawn on another image, so it is not the case's `label`.

    [[nodiscard]] TrainingCase forTraining(bool heldOut) const {
        return {id, image, label, heldOut, absentIfEmpty, moreChannels, ignored, legend};
    }
    /// With its starting label in place of its label.
    [[nodiscard]] TrainingCase forStarting() const { return {id, image, startLabel, false, {}, {}, ignored, legend}; }
    [[nodiscard]] std::vector<std::filesystem::path> filesAnd(const std::filesystem::path& other) const {
        std::vector<std::filesystem::path> files{image, label, listedLabel, other};
        files.insert(files.end(), moreChannels.begin(), moreChannels.end());
        for (const NamedMask& mask : legend.masks) files.push_back(mask.file);
        return files;
    }
    void markAbsent(LabelValue value, bool absent) {
        std::erase(absentIfEmpty, value);
        if (absent) absentIfEmpty.push_back(value);
    }
};

/// The `layout` of a folder that has none of its own.
inline constexpr const char* plainStudyLayout = "study";

struct Dataset {
    std::string name{};
    LabelScheme labels{};
    std::vector<DatasetCase> cases{};  ///< In name order, with unique ids and absolute paths. Never empty.
    std::vector<Error> faults{};       ///< What is wrong with the listing. The volumes are not checked.
    std::filesystem::path folder{};
    std::string layout{};                     ///< For people to read.
    std::vector<std::string> channelNames{};  ///< In the order of each case's channels. Empty if they have none.
    std::optional<LabelValue> ignored{};
    std::vector<LabelRegion> regions{};
    LabelScheme listedLabels{};         ///< The names in its own table and files, with the study's values.
    std::vector<LabelValue> removed{};  ///< The values of the labels that were removed from the study.
    std::filesystem::path splits{};     ///< Its splits_final.json, if any.
    bool isBlind = false;               ///< It has only the labels of one further reader.
};

/// A folder that holds no volume files at all. It may hold DICOM.
class NoCases : public Error {
public:
    using Error::Error;
};

/// Lists a folder in any layout, or the dataset of a JSON file, and creates nothing.
/// A label that was submitted in Limn wins over the dataset's own. Throws Error if there is no case at all.
[[nodiscard]] Dataset readDataset(const std::filesystem::path& folderOrJson);

/// The same, with what this store knows, or none. A blind listing has only the labels in that store's folder.
[[nodiscard]] Dataset readDataset(const std::filesystem::path& folderOrJson, const StudyStore* store, bool blind);

/// Puts these labels in place of the dataset's. Each takes over the one of its name or, if there is none, of its value.
/// The others become background. Throws Error if the name and the value are those of different labels.
void useLabels(Dataset& dataset, const LabelScheme& labels);

/// What the dataset around an image file calls its channels, without listing the cases. Empty if it does not say.
[[nodiscard]] std::vector<std::string> channelNamesOf(const std::filesystem::path& image);

/// The cases of a folder whose every channel has a file, as nnU-Net and BraTS name them, or by its MR sequence. None in
/// any other folder.
[[nodiscard]] std::vector<DatasetCase> casesByChannelIn(const std::filesystem::path& folder,
                                                        std::vector<Error>& faults);

/// The name under which a case's label is submitted: its id, and its image's format as a single file.
[[nodiscard]] std::string finalLabelName(const DatasetCase& item);

}  // namespace limn::io
