#include "engine/io/image/ImageFiles.h"

#include <algorithm>
#include <format>

#include "engine/core/geometry/IndexMap.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/file/Failures.h"
#include "engine/io/file/Limits.h"
#include "engine/io/volume/AxisOrder.h"
#include "engine/io/volume/Provenance.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

void addChannels(Image& image, const fs::path& file) {
    Image more = readImage(file);
    if (!sameButForOrder(image.grid, more.grid))
        throw Error(file, std::format("is on another grid than its case's first channel. It has {}; that has {}.",
                                      describe(more.grid), describe(image.grid)));
    checkVolumeSize(file, image.grid.size, image.channels + more.channels);
    const std::vector<float> voxels = reordered(std::move(more.voxels), more.grid, image.grid);
    image.voxels.insert(image.voxels.end(), voxels.begin(), voxels.end());
    image.channels += more.channels;
    image.unmeasured = united(image.unmeasured, movedTo(more.unmeasured, more.grid, image.grid));
    if (more.modality != image.modality) image.modality.clear();
    if (more.units != image.units) image.units.clear();
    image.injection = {};
    image.hasOrientation &= more.hasOrientation;
    image.min = std::min(image.min, more.min);
    image.max = std::max(image.max, more.max);
    for (const std::string& warning : more.warnings)
        if (std::ranges::count(image.warnings, warning) == 0) image.warnings.push_back(warning);
}

}  // namespace

Image readImage(const fs::path& file) {
    return explainingFailures(file, [&] {
        if (fs::is_directory(file) || dicomKindOf(file) != DicomKind::None) return readDicomImage(file);
        Image image = readVolume(file, sidecarOf(file));
        applyDicomSidecar(image, file);
        return image;
    });
}

Image readChannels(const fs::path& first, const std::vector<fs::path>& more, const std::vector<std::string>& names) {
    Image image = readImage(first);
    for (const fs::path& file : more) addChannels(image, file);
    if (std::ssize(names) == image.channels) image.channelNames = names;
    return image;
}

}  // namespace limn::io
