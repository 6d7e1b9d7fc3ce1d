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
namespace {

namespace fs = std::filesystem;

struct Format {
    enum class Ending : std::uint8_t { Own, Shared, OfData };

    std::string_view ending;
    StoredVolume (*readHeader)(const fs::path&);
    void (*write)(const fs::path&, const OutgoingVolume&) = nullptr;
    Ending kind = Ending::Own;
};
using enum Format::Ending;
constexpr auto formats = std::to_array<Format>({{".nii.gz", readNiftiHeader, writeNifti},
                                                {".nii", readNiftiHeader, writeNifti},
                                                {".seg.nrrd", readNrrdHeader, writeNrrd},
                                                {".nrrd", readNrrdHeader, writeNrrd},
                                                {".nhdr", readNrrdHeader, writeNrrd},
                                                {".mha", readMetaImageHeader, writeMetaImage},
                                                {".mhd", readMetaImageHeader, writeMetaImage},
                                                {".hdr", readNiftiHeader},
                                                {".hdr.gz", readNiftiHeader},
                                                {".img", readNiftiHeader, nullptr, OfData},
                                                {".img.gz", readNiftiHeader, nullptr, OfData},
                                                {".mgz", readMghHeader},
                                                {".mgh", readMghHeader},
                                                {".gipl", readGiplHeader},
                                                {".gipl.gz", readGiplHeader},
                                                {".mnc", readMincHeader},
                                                {".mnc2", readMincHeader},
                                                {".mrc", readMrcHeader},
                                                {".rec", readMrcHeader, nullptr, Shared},
                                                {".vtk", readVtkHeader, nullptr, Shared},
                                                {".h5", readHdf5Header, nullptr, Shared},
                                                {".hdf5", readHdf5Header, nullptr, Shared},
                                                {".tif", readTiffHeader, nullptr, Shared},
                                                {".tiff", readTiffHeader, nullptr, Shared},
                                                {".pic", readBioRadHeader, nullptr, Shared}});

const Format* formatOf(const fs::path& file) {
    const std::string name = lowerCase(file.filename());
    const auto* found = std::ranges::find_if(formats, [&](const Format& f) { return name.ends_with(f.ending); });
    return found == formats.end() ? nullptr : found;
}

}  // namespace

StoredVolume readHeader(const fs::path& file) {
    if (!fs::exists(file)) throw Error(file, "does not exist.");
    if (fs::is_directory(file)) throw Error(file, "is a folder. Name a file.");
    if (!fs::is_regular_file(file)) throw Error(file, "is not an ordinary file.");
    if (fs::file_size(file) == 0) throw Error(file, "is empty. Copy it again.");
    const Format* format = formatOf(file);
    if (format == nullptr)
        throw Error(file,
                    "is not an image that Limn reads: DICOM, or by its ending NIfTI, NRRD, MetaImage, Analyze, MGH, "
                    "MINC, GIPL, MRC, VTK, TIFF, HDF5 or Bio-Rad.");
    StoredVolume volume = format->readHeader(file);
    if (!volume.hasSpacing || volume.fields.contains("spacing")) applySpacingFile(volume);
    checkHeader(volume);
    return volume;
}

void writeVolume(const fs::path& file, const OutgoingVolume& volume) {
    if (!isWritableVolume(file))
        throw Error(file, std::format("has an ending that Limn does not write. Use {}.", writtenEndings));
    writeAtomically(file, [&](const fs::path& temporary) { formatOf(file)->write(temporary, volume); });
}

bool isVolumeFile(const fs::path& file) {
    const Format* format = formatOf(file);
    return format != nullptr && format->kind != OfData;
}

bool isWritableVolume(const fs::path& file) { return isVolumeFile(file) && formatOf(file)->write != nullptr; }

bool isSurelyVolume(const fs::path& file) { return isVolumeFile(file) && formatOf(file)->kind == Own; }

std::vector<std::string> volumeEndings() {
    std::vector<std::string> endings;
    for (const Format& format : formats)
        if (format.kind != OfData) endings.emplace_back(format.ending);
    return endings;
}

std::string caseIdOf(const fs::path& file) {
    const Format* format = formatOf(file);
    const std::string name = file.filename();
    return format == nullptr ? file.stem().string() : name.substr(0, name.size() - format->ending.size());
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
