#include <itkTIFFImageIO.h>

#include <algorithm>
#include <cstring>
#include <format>
#include <fstream>

#include "engine/core/Text.h"
#include "engine/io/file/Limits.h"
#include "engine/io/volume/Formats.h"
#include "engine/io/volume/ItkHeader.h"
#include "engine/io/volume/Units.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// What ITK does not tell of a TIFF stack.
class TiffPages {
public:
    /// Throws Error if a page is missing. ITK takes a stack that is cut short for one of fewer slices.
    explicit TiffPages(const fs::path& file) : file_(file), stream_(file, std::ios::binary) {
        bigEndian_ = stream_.peek() == 'M';
        const std::uint64_t version = numberAt(2, 2);
        if (version != 42 && version != 43) throw Error(file, "is not a TIFF image.");
        if (version == 43) countBytes_ = linkBytes_ = 8;
        int pages = 0;
        for (std::uint64_t page = firstPage(); page != 0;
             page = numberAt(entryOf(page, numberAt(page, countBytes_)), linkBytes_))
            checkVolumeSize(file, {1, 1, ++pages}, 1);
    }

    [[nodiscard]] std::string description() {
        const auto [offset, count] = valuesOf(270, 1);
        std::string text(std::min(count, longestTextHeader), '\0');
        stream_.seekg(static_cast<std::streamoff>(offset)).read(text.data(), std::ssize(text));
        return text.substr(0, text.find('\0'));
    }
    /// In the file's unit, along the first or the second axis.
    [[nodiscard]] std::optional<double> pixelSize(int axis) {
        const auto [offset, count] = valuesOf(282 + axis, 8);
        if (count == 0 || numberAt(offset, 4) == 0) return std::nullopt;
        return static_cast<double>(numberAt(offset + 4, 4)) / static_cast<double>(numberAt(offset, 4));
    }

private:
    std::uint64_t numberAt(std::uint64_t offset, int bytes) {
        stream_.seekg(static_cast<std::streamoff>(offset));
        std::uint64_t number = 0;
        for (int n = 0; n < bytes; ++n)
            number |= std::uint64_t{static_cast<std::uint8_t>(stream_.get())} << 8 * (bigEndian_ ? bytes - 1 - n : n);
        if (!stream_) throw Error(file_, "is truncated: a page of it is missing. Copy it again.");
        return number;
    }
    std::uint64_t firstPage() { return numberAt(linkBytes_, linkBytes_); }
    [[nodiscard]] std::uint64_t entryOf(std::uint64_t page, std::uint64_t index) const {
        return page + countBytes_ + index * (4 + 2 * linkBytes_);
    }
    /// Where the values of a tag of the first page lie, and how many they are.
    std::pair<std::uint64_t, std::uint64_t> valuesOf(std::uint64_t tag, std::uint64_t bytesEach) {
        const std::uint64_t page = firstPage();
        for (std::uint64_t n = 0, entries = numberAt(page, countBytes_); n < entries; ++n) {
            const std::uint64_t entry = entryOf(page, n), field = entry + 4 + linkBytes_;
            if (numberAt(entry, 2) != tag) continue;
            const std::uint64_t count = numberAt(entry + 4, linkBytes_);
            return {count <= linkBytes_ / bytesEach ? field : numberAt(field, linkBytes_), count};
        }
        return {};
    }

    fs::path file_;
    std::ifstream stream_;
    bool bigEndian_ = false;
    int countBytes_ = 2, linkBytes_ = 4;
};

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
double spacingOf(TiffPages& pages, const std::string& description, int axis) {
    const auto firstOf = [&](const std::string& key, const std::string& fallback) {
        const std::string text = textAfter(description, key);
        return text.empty() ? fallback : text;
    };
    if (!description.starts_with("ImageJ=")) {
        const std::string key = std::format(" PhysicalSize{}", "XYZ"[axis]);
        return numberIn(firstOf(key + "=", "")).value_or(0) * millimetresIn(firstOf(key + "Unit=", "um")).value_or(0);
    }
    const std::string unit = firstOf(std::format("\n{}unit=", "xyz"[axis]), firstOf("\nunit=", ""));
    const auto size = axis < 2 ? pages.pixelSize(axis) : numberIn(firstOf("\nspacing=", "1"));
    return std::abs(size.value_or(0)) * millimetresIn(unit).value_or(0);
}

StoredVolume readTiffHeader(const fs::path& file) {
    TiffPages pages(file);
    StoredVolume volume = readItkHeader(file, {itk::TIFFImageIO::New});
    warnOfNoOrientation(volume);
    volume.compressed = true;
    volume.hasSpacing = false;

    const std::string description = pages.description();
    for (const char* key : {"\nslices=", " SizeZ="})
        if (const double slices = numberIn(textAfter(description, key)).value_or(1);
            slices > 1 && slices != volume.grid.size[2])
            throw Error(file, std::format("has {} pages for {} slices, as when channels or time points lie among "
                                          "them. Save each as a stack of its own.",
                                          volume.grid.size[2], slices));
    if (applySpacingFile(volume)) return volume;
    std::array<double, 3> millimetres{};
    for (int axis = 0; axis < 3; ++axis) millimetres[axis] = spacingOf(pages, description, axis);
    if (std::ranges::min(millimetres) > 0) setSpacing(volume, millimetres);
    return volume;
}

}  // namespace

VolumeFormat tiffFormat() { return {.name = "TIFF", .sharedEndings = {".tif", ".tiff"}, .readHeader = readTiffHeader}; }

}  // namespace limn::io
