#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/Segments.h"

namespace limn::io {

struct OutgoingSegments {
    const Segmentation& segmentation;  ///< On the image's grid. Each segment has its label's name, value and colour.
    const LabelScheme& labels;         ///< Also those that have no segment.
    const Image& like;
    const std::filesystem::path& imageFile;
    const std::string& description;
    std::vector<std::string>& notes;  ///< Of what the format leaves out.
};

/// A format that names its segments and keeps their overlaps, unlike a label map. SegmentationFiles.cpp lists them.
struct SegmentFormat {
    std::vector<std::string_view> endings;  ///< That it is written under, in lower case.
    void (*write)(const std::filesystem::path&, const OutgoingSegments&);
    /// Judges by the content. Null if the format is only written.
    bool (*isFormatOf)(const std::filesystem::path&) = nullptr;
    /// On any grid. `on` is null if there is no image.
    Segmentation (*read)(const std::filesystem::path&, const Image* on,
                         const std::filesystem::path& imageFile) = nullptr;
};

}  // namespace limn::io
