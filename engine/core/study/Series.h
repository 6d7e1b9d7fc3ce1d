#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/core/geometry/Grid.h"

// What a folder of DICOM files holds, as plain values for choosing from it.
namespace limn {

/// One stack of slices. A DICOM series with several echoes, phases or orientations is several of these.
struct SeriesInfo {
    int number = 0;   ///< From 1, in the order of the list. The same files always give the same numbers.
    int patient = 0;  ///< From 1. This is all that a message may say of a patient.
    std::string modality{}, description{};
    std::string date{};  ///< Of the study, as 2024-01-31; or empty.
    std::string part{};  ///< What sets it apart within its DICOM series, such as "echo 2"; or empty.
    std::string seriesUid{};
    std::filesystem::path firstFile{};
    int images = 0;
    Grid grid{};  ///< As it opens, after any correction. Empty if it is set aside.
    std::vector<std::string> warnings{};
    std::string setAside{};   ///< Why it is no volume, as a sentence. Empty for a volume.
    bool isOutlines = false;  ///< A structure set or a SEG.
};

struct SkippedFile {
    std::filesystem::path file;
    std::string reason;
};

struct SeriesList {
    std::vector<SeriesInfo> series{};     ///< The volumes, and after them what is set aside.
    std::vector<std::string> patients{};  ///< Name and ID of each, for the screen: never for a log.
    std::vector<SkippedFile> skipped{};   ///< Stray and damaged files.
};

/// A series' middle slice, in its own window.
struct SeriesPreview {
    int width = 0, height = 0;  ///< The pixels are square.
    std::vector<std::uint8_t> grey{};
};

/// Hears how many of the files have been looked at, from any thread but one call at a time. Returns false to give up.
using ScanProgress = std::function<bool(std::size_t done, std::size_t total)>;

/// What the cases that are made from DICOM are called.
enum class CaseNames : std::uint8_t { Pseudonymous, Real };

/// A case of a study, among those of its patient. What only DICOM says may be empty.
struct PatientSeries {
    std::string caseId;
    std::filesystem::path image;
    std::string modality{}, description{}, date{};
    bool sharesFrame = false;  ///< With the case that was asked about, so their coordinates agree.
};

/// A scanned folder. Its functions take a SeriesInfo::number, may be called from any thread, and throw Error.
struct SeriesSource {
    SeriesList list;
    std::function<SeriesPreview(int number, int longestSide)> preview;
    /// Returns the case's id. A volume brings its outlines, and outlines go to their image if the study has it.
    std::function<std::string(int number, const std::filesystem::path& study, CaseNames names)> addToStudy;
};
using ScanSeries = std::function<SeriesSource(const std::filesystem::path& folder, const ScanProgress& progress)>;

}  // namespace limn
