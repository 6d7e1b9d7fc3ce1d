#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/core/Progress.h"
#include "engine/core/learning/TrainerSettings.h"
#include "engine/core/measure/CaseReport.h"
#include "engine/core/readers/Agreement.h"
#include "engine/core/registration/Registration.h"
#include "engine/core/segmenter/FoundModel.h"
#include "engine/core/segmenter/Segmenter.h"
#include "engine/core/volume/Label.h"
#include "engine/core/volume/Segments.h"

namespace limn {

class Study;

/// What the engine needs from the other layers. Each function throws Error when it fails.
/// `readImage` and `loadModel` may be called from any thread.
struct Services {
    using Path = std::filesystem::path;

    std::function<Image(const Path&)> readImage;
    /// A file that names its labels is matched by those names. It must lie on the image's grid.
    std::function<Flattened(const Path&, const LabelScheme&, const Image&)> readLabels;
    /// Only in a format that keeps every voxel.
    std::function<void(const Path&, const LayeredMask&, const LabelScheme&, const Image&)> writeLabels;
    std::function<LabelScheme(const Path&)> readLabelTable;
    std::function<void(const Path&, const LabelScheme&)> writeLabelTable;
    /// The second path is that of the image.
    std::function<Flattened(const Path&, const LabelScheme&, const Image&, const Path&, Overlap)> importSegmentation;
    /// Returns sentences on what the format has left out.
    std::function<std::vector<std::string>(const Path&, Segmentation, const LabelScheme&, const Image&, const Path&,
                                           Overlap)>
        exportSegmentation;
    std::function<void(const Path&, const CaseReport&)> writeReport;
    std::function<std::unique_ptr<Study>(const Path&, const Reader&)> openStudy;
    MergeOutlines staple;
    std::function<void(const Path&, const Image&)> writeImage;
    /// Of a moving image to a fixed one, from a start. Any thread may call it.
    std::function<Registration(const Image&, const Image&, RegistrationKind, const Registration&, const Progress&,
                               const std::stop_token&)>
        registerImages;
    /// From a DICOM object, for a fixed and a moving image.
    std::function<Registration(const Path&, const Image&, const Image&)> readRegistration;

    std::function<std::unique_ptr<Segmenter>(const Path&)> loadModel;
    /// Writes a model file, and returns sentences on what it had to assume.
    std::function<std::vector<std::string>(const Path& source, const std::string& labels, const Path& out)> importModel;
    /// Other tools' models in and below a folder. With an empty path, in those tools' usual folders. Any thread may
    /// call it.
    std::function<std::vector<FoundModel>(const Path&)> findModels;
    /// The voxels that lie nearer, along the image's intensities, to `inside` than to `outside`.
    std::function<Region(const Image&, const std::vector<VoxelIndex>& inside, const std::vector<VoxelIndex>& outside)>
        growFromSeeds;
    /// What the other layers have to tell the user, such as that a GPU has failed. Optional.
    std::function<std::vector<std::string>()> takeNotices;

    Path starterModel;
    Path chosenModel;  ///< If set, used in place of a study's live model.
    TrainerSettings trainer;

    std::string annotator;  ///< Who submits the cases.
    std::string reader;     ///< As which of a study's readers. If empty, its first.
    /// Reads and proposes the next case in the background, and writes the submitted label behind it. A new case then
    /// gets its proposal however it is opened, and not only as the next.
    bool preloadsNextCase = false;
    /// An edit that the study cannot store stays in memory, with a StorageChanged event, where else it would fail.
    bool holdsUnstoredEdits = true;
    /// How often the engine tries again to store, and looks whether the open image has changed on disk.
    std::chrono::milliseconds watchInterval = std::chrono::seconds(2);
};

}  // namespace limn
