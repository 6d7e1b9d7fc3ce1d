#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/study/Series.h"
#include "engine/core/volume/Image.h"
#include "engine/core/volume/Segments.h"

// DICOM images, SEG and RTSTRUCT. Any thread may call these. They throw Error, naming the file and the cause but never
// a patient. Writing replaces a file atomically.
namespace limn::io {

enum class DicomKind : std::uint8_t {
    None,
    Image,         ///< Also a DICOMDIR, and any other or damaged DICOM file: readDicomImage then says what it is.
    Segmentation,  ///< SEG or RTSTRUCT.
};
/// Judges a file by its content, whatever its name. A folder is None. Never throws.
[[nodiscard]] DicomKind dicomKindOf(const std::filesystem::path& file);
/// Looks only at the first few hundred files below a folder.
[[nodiscard]] bool holdsDicom(const std::filesystem::path& folder);

/// The headers of everything below a folder, sorted into series. A DICOMDIR stands for its folder, and any other file
/// for its own DICOM series in its folder. Copies share one scan.
class DicomScan {
public:
    /// A folder with no DICOM gives an empty list.
    explicit DicomScan(const std::filesystem::path& path, const ScanProgress& progress = {});

    [[nodiscard]] const SeriesList& list() const;
    /// These take a SeriesInfo::number. The image's sourceHeader keeps the UIDs that the writers below need.
    [[nodiscard]] Image read(int number) const;
    /// The only volume. The echoes, phases or time points of one series become channels, with a warning.
    /// With no volume the Error gives the reasons; with several it lists them, and says to choose with --series.
    [[nodiscard]] Image read() const;
    /// Empty if the slice cannot be decoded.
    [[nodiscard]] SeriesPreview preview(int number, int longestSide) const;
    /// Writes a volume into a study's folder as a NIfTI file with a sidecar, and its outlines beside it, and returns
    /// its case id. A series that the study has already is not written again. For outlines alone, it returns the id of
    /// their image's case, and throws Error if there is none.
    std::string addToStudy(int number, const std::filesystem::path& study,
                           CaseNames names = CaseNames::Pseudonymous) const;

private:
    struct Found;
    std::shared_ptr<const Found> found_;
};

/// DicomScan(path).read(), or read(number).
[[nodiscard]] Image readDicomImage(const std::filesystem::path& path, std::optional<int> number = {});

/// One line for a list: "2: CT, Abdomen 3 mm, echo 1, 512x512x120 (patient 1)".
[[nodiscard]] std::string describe(const SeriesInfo& series);

/// For every volume file that is read: if addToStudy made it, gives the image the modality, window and warnings of its
/// series. A sidecar that is damaged, or is not for this grid, adds a warning instead.
void applyDicomSidecar(Image& image, const std::filesystem::path& file);

/// Where that sidecar lies, if there is one.
[[nodiscard]] std::filesystem::path sidecarOf(const std::filesystem::path& volume);
/// What its sidecar says of a case. `frame` and `series` are UIDs. `patient` is equal for the cases of one
/// patient; it names them, so it is neither to be stored nor shown.
struct CaseOrigin {
    std::string patient{}, frame{}, series{}, modality{}, description{}, date{};
};
/// Empty without a usable sidecar. Never throws.
[[nodiscard]] CaseOrigin originOfCase(const std::filesystem::path& volume);
/// False unless both have sidecars.
[[nodiscard]] bool areOfOtherPatients(const std::filesystem::path& volume, const std::filesystem::path& other);
/// The structure sets and SEGs that addToStudy has kept for a case.
[[nodiscard]] std::vector<std::filesystem::path> outlinesOfCase(const std::filesystem::path& volume);

/// The image that a segmentation belongs to, and the file or folder that it was read from.
struct ImageAndPath {
    const Image& image;
    std::filesystem::path path;
};

/// Reads a SEG or an RTSTRUCT. The result is on the image's grid where the file is drawn on its slices, and otherwise
/// on a grid of its own, so pass it through placedOn. Without an image an RTSTRUCT gets a grid of 1 mm pixels.
[[nodiscard]] Segmentation readDicomSegmentation(const std::filesystem::path& file,
                                                 const std::optional<ImageAndPath>& on = {});

/// The image must have been read from DICOM, or be a case that addToStudy made; the segments must be on its grid.
/// They may overlap. Those with no voxels are left out, which the notes that are returned say.
std::vector<std::string> writeDicomSeg(const std::filesystem::path& file, const Segmentation& segmentation,
                                       const ImageAndPath& like);
std::vector<std::string> writeRtStruct(const std::filesystem::path& file, const Segmentation& segmentation,
                                       const ImageAndPath& like);

}  // namespace limn::io
