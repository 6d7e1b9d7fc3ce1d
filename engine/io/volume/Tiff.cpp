#include <itkTIFFImageIO.h>
#include <tiffio.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <memory>

#include "engine/core/Text.h"
#include "engine/io/file/Limits.h"
#include "engine/io/volume/Formats.h"
#include "engine/io/volume/ItkHeader.h"
#include "engine/io/volume/RawHeader.h"
#include "engine/io/volume/Units.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// What ITK does not tell of a TIFF stack.
struct TiffTags {
    std::string description;
    std::array<float, 2> resolution{};  ///< Pixels to the file's unit, along the first two axes. 0 if it is not given.
};

/// Throws Error if a page is missing. ITK takes a stack that is cut short for one of fewer slices.
TiffTags readTiffTags(const fs::path& file) {
    if (const RawHeader raw(file);
        raw.at<char>(0) != raw.at<char>(1) || (raw.at<char>(0) != 'I' && raw.at<char>(0) != 'M'))
        throw Error(file, "is not a TIFF image.");
    bool failed = false, warned = false;
    const auto note = [](TIFF*, void* flag, const char*, const char*, va_list) -> int {
        return *static_cast<bool*>(flag) = true;
    };
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note, &failed);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note, &warned);
    const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFOpenExt(file.c_str(), "rm", options.get()), TIFFClose);
    failed = !tiff;  // Until here, it also reports tags that it can do without.
    if (tiff) checkVolumeSize(file, {1, 1, std::max<int>(TIFFNumberOfDirectories(tiff.get()), 1)}, 1);
    if (failed) throw Error(file, "is truncated: a page of it is missing. Copy it again.");
    TiffTags tags;
    if (const char* text = nullptr; TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &text) != 0)
        tags.description = text;
    for (int axis = 0; axis < 2; ++axis) TIFFGetField(tiff.get(), TIFFTAG_XRESOLUTION + axis, &tags.resolution[axis]);
    return tags;
}

/// The text after the first `key`, up to a quote or the line's end. Empty if there is none.
std::string textAfter(const std::string& description, const std::string& key) {
    const std::size_t at = description.find(key);
    if (at == std::string::npos) return {};
    const std::size_t begin = description.find_first_not_of("\"'", at + key.size());
    if (begin == std::string::npos) return {};
    return description.substr(begin, description.find_first_of("\"'\r\n", begin) - begin);
}

/// From OME's or ImageJ's description, or else 0. The format itself has no distance between pages, and its resolution
/// is mostly a printer's.
double spacingOf(const TiffTags& tags, int axis) {
    const std::string& description = tags.description;
    const auto firstOf = [&](const std::string& key, const std::string& fallback) {
        const std::string text = textAfter(description, key);
        return text.empty() ? fallback : text;
    };
    if (!description.starts_with("ImageJ=")) {
        const std::string key = std::format(" PhysicalSize{}", "XYZ"[axis]);
        return numberIn(firstOf(key + "=", "")).value_or(0) * millimetresIn(firstOf(key + "Unit=", "um")).value_or(0);
    }
    const std::string unit = firstOf(std::format("\n{}unit=", "xyz"[axis]), firstOf("\nunit=", ""));
    const double size = axis < 2 ? 1.0 / tags.resolution[axis] : numberIn(firstOf("\nspacing=", "1")).value_or(0);
    return std::isinf(size) ? 0 : std::abs(size) * millimetresIn(unit).value_or(0);
}

StoredVolume readTiffHeader(const fs::path& file) {
    const TiffTags tags = readTiffTags(file);
    StoredVolume volume = readItkHeader(file, {itk::TIFFImageIO::New});
    warnOfNoOrientation(volume);
    volume.compressed = true;
    volume.hasSpacing = false;

    for (const char* key : {"\nslices=", " SizeZ="})
        if (const double slices = numberIn(textAfter(tags.description, key)).value_or(1);
            slices > 1 && slices != volume.grid.size[2])
            throw Error(file, std::format("has {} pages for {} slices, as when channels or time points lie among "
                                          "them. Save each as a stack of its own.",
                                          volume.grid.size[2], slices));
    if (applySpacingFile(volume)) return volume;
    std::array<double, 3> millimetres{};
    for (int axis = 0; axis < 3; ++axis) millimetres[axis] = spacingOf(tags, axis);
    if (std::ranges::min(millimetres) > 0) setSpacing(volume, millimetres);
    return volume;
}

}  // namespace

VolumeFormat tiffFormat() { return {.name = "TIFF", .sharedEndings = {".tif", ".tiff"}, .readHeader = readTiffHeader}; }

}  // namespace limn::io
