#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/dicom/Dicom.h"

// What a volume remembers of its DICOM series: in Image::sourceHeader, and in a sidecar once it is in a study.
namespace limn::io::dicom {

struct Group;

struct SourceImage {
    std::string sopClass, sopInstance;
    int frame = 0;            ///< From 1, or 0 if it is its file's only one.
    double k = 0;             ///< Where it lies among the volume's slices.
    int first = 0, last = 0;  ///< The slices that it is nearest to.
};

struct Source {
    std::string seriesUid;
    std::map<std::string, std::string>
        attributes;                   ///< Of the patient, the study and the frame of reference, by keyword.
    std::vector<SourceImage> images;  ///< In rising order.
    bool shifted = false;             ///< Its pixels are not where the volume's are.

    [[nodiscard]] std::string attribute(const std::string& keyword) const;
    /// The image at that place among the volume's slices, but for rounding. Null if there is none.
    [[nodiscard]] const SourceImage* imageAt(double k) const;
};

void keepSource(Image& image, const Group& group);
/// Whether both texts are given and differ, whatever their case and the spaces and carets in them.
[[nodiscard]] bool contradict(const std::string& a, const std::string& b);

/// Four hexadecimal digits.
[[nodiscard]] std::string digestOfUid(const std::string& uid);

/// Nothing if the image did not come from DICOM.
[[nodiscard]] std::optional<Source> sourceOf(const ImageAndPath& of);

/// Equal for the series of one patient.
[[nodiscard]] std::string patientOf(const Source& source);

/// Surer than that: placeholders such as "ANON" make one ID of several people. A name alone may change with a marriage.
[[nodiscard]] bool areOfOnePatient(const Source& a, const Source& b);

/// What a sidecar says of where its case came from.
struct Origin {
    std::string caseId;
    Source source;
    std::string content;  ///< The image's fingerprint. Limn 0.1 noted none.
    std::string modality, description;
};
/// Of the cases at the top of a study, in name order.
[[nodiscard]] std::vector<Origin> originsIn(const std::filesystem::path& study);

/// The image must have been through keepSource. Returns the case's id.
std::string addCase(const Image& image, const std::string& description, const std::filesystem::path& study,
                    CaseNames names);

}  // namespace limn::io::dicom
