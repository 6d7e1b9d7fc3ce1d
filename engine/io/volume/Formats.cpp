#include "engine/io/volume/Formats.h"

#include <algorithm>
#include <format>

#include "engine/core/Text.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/io/file/Folders.h"
#include "engine/io/volume/Units.h"
#include "engine/io/volume/VolumeFiles.h"

// What a file's ending says of it.
namespace limn::io {

VolumeFormat niftiFormat(), nrrdFormat(), metaImageFormat(), analyzeFormat(), mghFormat(), mincFormat(), giplFormat(),
    mrcFormat(), vtkFormat(), tiffFormat(), hdf5Format(), bioRadFormat();

namespace {

namespace fs = std::filesystem;

const std::vector<VolumeFormat>& volumeFormats() {
    static const std::vector all{niftiFormat(), nrrdFormat(), metaImageFormat(), analyzeFormat(),
                                 mghFormat(),   mincFormat(), giplFormat(),      mrcFormat(),
                                 vtkFormat(),   tiffFormat(), hdf5Format(),      bioRadFormat()};
    return all;
}

struct Ending {
    const VolumeFormat* format = nullptr;
    std::string_view text{};
    std::vector<std::string_view> VolumeFormat::* kind = nullptr;
};

/// Empty if it is no format's.
Ending endingOf(const fs::path& file) {
    const std::string name = lowerCase(file.filename());
    for (const VolumeFormat& format : volumeFormats())
        for (const auto kind : {&VolumeFormat::endings, &VolumeFormat::sharedEndings, &VolumeFormat::dataEndings})
            for (const std::string_view ending : format.*kind)
                if (name.ends_with(ending)) return {&format, ending, kind};
    return {};
}

[[noreturn]] void failOnUnknownEnding(const fs::path& file) {
    std::vector<std::string_view> names;
    std::ranges::transform(volumeFormats(), std::back_inserter(names), &VolumeFormat::name);
    throw Error(file, "is not an image that Limn reads: DICOM, or by its ending " + asAlternatives(names) + ".");
}

}  // namespace

StoredVolume readHeader(const fs::path& file) {
    if (!fs::exists(file)) throw Error(file, "does not exist.");
    if (fs::is_directory(file)) throw Error(file, "is a folder. Name a file.");
    if (!fs::is_regular_file(file)) throw Error(file, "is not an ordinary file.");
    if (fs::file_size(file) == 0) throw Error(file, "is empty. Copy it again.");
    const VolumeFormat* format = endingOf(file).format;
    if (format == nullptr) failOnUnknownEnding(file);
    StoredVolume volume = format->readHeader(file);
    if (!volume.hasSpacing || volume.fields.contains("spacing")) applySpacingFile(volume);
    checkHeader(volume);
    return volume;
}

void writeVolume(const fs::path& file, const OutgoingVolume& volume) {
    if (!isWritableVolume(file))
        throw Error(file, std::format("has an ending that Limn does not write. Use {}.", writtenEndings()));
    writeAtomically(file, [&](const fs::path& temporary) { endingOf(file).format->write(temporary, volume); });
}

bool isVolumeFile(const fs::path& file) {
    const Ending ending = endingOf(file);
    return ending.format != nullptr && ending.kind != &VolumeFormat::dataEndings;
}

bool isWritableVolume(const fs::path& file) { return isVolumeFile(file) && endingOf(file).format->write != nullptr; }

bool isSurelyVolume(const fs::path& file) { return endingOf(file).kind == &VolumeFormat::endings; }

std::vector<std::string> volumeEndings() {
    std::vector<std::string> all;
    for (const VolumeFormat& format : volumeFormats())
        for (const auto* endings : {&format.endings, &format.sharedEndings})
            all.insert(all.end(), endings->begin(), endings->end());
    return all;
}

std::string writtenEndings() {
    std::vector<std::string_view> all;
    for (const VolumeFormat& format : volumeFormats())
        if (format.write != nullptr) all.insert(all.end(), format.endings.begin(), format.endings.end());
    std::erase(all, ".seg.nrrd");  // That is for segments.
    return asAlternatives(all);
}

std::string caseIdOf(const fs::path& file) {
    const std::string name = file.filename();
    const std::string_view ending = endingOf(file).text;
    return ending.empty() ? file.stem().string() : name.substr(0, name.size() - ending.size());
}

std::vector<fs::path> volumesIn(const fs::path& folder) {
    std::vector<fs::path> volumes = entriesIn(folder, [](const fs::directory_entry& entry) {
        std::error_code unreadable;
        return isVolumeFile(entry.path()) && !entry.is_directory(unreadable);
    });
    if (std::ranges::any_of(volumes, isSurelyVolume)) std::erase_if(volumes, std::not_fn(isSurelyVolume));
    return volumes;
}

}  // namespace limn::io
