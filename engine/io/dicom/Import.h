#pragma once

#include <optional>
#include <string>

#include "engine/io/dicom/Source.h"
#include "engine/io/dicom/Toolkit.h"

// What reading SEG and reading RTSTRUCT share.
namespace limn::io::dicom {

/// What is known of the image that a segmentation is read for.
struct Target {
    std::optional<Grid> grid{};
    std::optional<Source> source{};
    bool isReferenced = false;  ///< The file names the image's series as its own source.
    bool byLimn = false;  ///< So it is drawn on every slice of a corrected grid, and not only on the acquired ones.
    /// Nothing says which of the image's slices were acquired, and the file refers to fewer images than it has slices.
    bool mayBeResampled = false;
};

[[nodiscard]] Segmentation readSeg(File& file, const Target& target);
[[nodiscard]] Segmentation readRtStruct(File& file, const Target& target);

/// "label 7" is how a segment without a name is written, and it comes back as one.
[[nodiscard]] Segment segmentCalled(const std::string& name, int number);
/// For each step between the rising positions of outlines, whether no slice was acquired within it, though others are
/// finer: it is one of several alike in a row, as in the thicker section of a scan.
[[nodiscard]] std::vector<bool> thickSections(const std::vector<double>& positionsMm);
/// Makes proper spans of those that were added in any order.
void tidy(Spans& spans);

/// Outlines farther apart than this were left out between, and are not the slices of a thicker scan.
inline constexpr double thickestSliceMm = 10.5;

inline constexpr const char* filledInNote =
    "The image has slices that were interpolated. Each takes the outlines of the nearest acquired slice.";

}  // namespace limn::io::dicom
