#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/edit/LayeredMask.h"
#include "engine/core/volume/Image.h"
#include "engine/core/volume/Segments.h"
#include "engine/io/segmentation/ImpliedNames.h"

// Segmentations in every format: label maps, folders of masks, .seg.nrrd, DICOM SEG and RTSTRUCT; out only, STL and
// label tables. Any thread may call these. They throw Error, naming the file and the cause. Writing is atomic.
namespace limn::io {

struct ImportOptions {
    Overlap overlap = Overlap::Smaller;
    std::filesystem::path names{};      ///< A label table for a label map, in place of one that lies beside it.
    std::filesystem::path imageFile{};  ///< Where the image was read from, which ties a DICOM file to its series.
};

/// A mask on the image's grid, whose labels are matched to the scheme's by name, or by value if the file has no names.
/// The notes say what was resampled, dropped or overlapped.
[[nodiscard]] Flattened importSegmentation(const std::filesystem::path& file, const Image& on,
                                           const LabelScheme& scheme, const ImportOptions& options = {});

/// A .seg.nrrd or a label map, with its names. It refuses a label map if labels share voxels, or if a table beside
/// it would give other names.
void saveLabels(const std::filesystem::path& file, const LayeredMask& mask, const LabelScheme& scheme,
                const Image& image);

/// A model's proposal, with nested labels whole where the format allows. By the ending: a label map, .seg.nrrd, .dcm
/// (SEG), .rtstruct.dcm, .stl, or a label table. Only DICOM needs `imageFile`.
void exportSegmentation(const std::filesystem::path& file, const LabelMap& mask, const LabelScheme& scheme,
                        const Image& image, const std::filesystem::path& imageFile = {});

/// Like importSegmentation for a label that came with its image, where another grid is a fault and not a thing to
/// resample. A case of a dataset is read by dataset/CaseLabels.h.
[[nodiscard]] Flattened readCaseLabels(const std::filesystem::path& file, const Image& on, const LabelScheme& scheme);
/// The same, as segments, for a file that `holdsSegments`.
[[nodiscard]] Segmentation readCaseSegments(const std::filesystem::path& file, const Image& on);

/// A segment for each value that the mask holds. Throws Error if they are too many.
[[nodiscard]] Segmentation namedSegmentsOf(const LabelMap& mask, const LabelScheme& names,
                                           const std::filesystem::path& file);

/// Whether a file that exists can only be a segmentation, and whether a name can only be written as one.
[[nodiscard]] bool holdsSegments(const std::filesystem::path& file);
[[nodiscard]] bool takesSegments(const std::filesystem::path& file);
/// Throws Error, listing the endings, unless a segmentation or a label map can be written under that name.
void requireSegmentationEnding(const std::filesystem::path& file);
/// Whether it is a label map with names in its header or in a table beside it, or a folder of masks.
[[nodiscard]] bool namesItsLabels(const std::filesystem::path& file);

/// With overlaps kept. On the image's grid, or without an image on its own.
[[nodiscard]] Segmentation readSegmentation(const std::filesystem::path& file, const Image* on,
                                            const ImportOptions& options = {}, const Destination& destination = {});

struct ExportOptions {
    Overlap overlap = Overlap::Refuse;  ///< For a label map. The other formats keep overlaps.
    LabelScheme values{};               ///< The values, by name, that segments get in place of their own.
    std::filesystem::path imageFile{};
    std::string description{};
};
struct Written {
    std::vector<std::string> notes{};  ///< The segmentation's, and those of flattening it.
    LabelScheme labels{};              ///< What the values stand for, in a label map.
    std::size_t overlappingVoxels = 0;
};
/// The segments must be on the image's grid. A path that ends in a slash is a new folder with a mask for each.
Written writeSegmentation(const std::filesystem::path& file, Segmentation segmentation, const Image& like,
                          const ExportOptions& options = {});

}  // namespace limn::io
