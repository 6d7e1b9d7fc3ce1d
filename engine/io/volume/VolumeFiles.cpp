#include "engine/io/volume/VolumeFiles.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "engine/core/Error.h"
#include "engine/core/geometry/IndexMap.h"
#include "engine/core/output/OutputPaths.h"
#include "engine/core/volume/ChannelNames.h"
#include "engine/io/file/JsonFile.h"
#include "engine/io/volume/AxisOrder.h"
#include "engine/io/volume/Formats.h"
#include "engine/io/volume/Provenance.h"
#include "engine/io/volume/RawHeader.h"
#include "engine/io/volume/Units.h"
#include "engine/io/volume/ValueRange.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

std::vector<float> deinterleaved(const std::vector<float>& values, const StoredVolume& volume) {
    const std::size_t voxels = volume.grid.voxelCount(), components = volume.components;
    std::vector<float> planar(values.size());
    for (std::size_t channel = 0; channel < volume.channels(); ++channel) {
        const float* from = &values[channel / components * components * voxels + channel % components];
        for (std::size_t voxel = 0; voxel < voxels; ++voxel)
            planar[channel * voxels + voxel] = from[voxel * components];
    }
    return planar;
}

/// From the file that dcm2niix writes beside a volume. Any other file of that name says nothing.
/// The modality is ASCII, so it is read whatever the code page of the other fields.
std::string modalityBeside(const fs::path& volume) {
    const fs::path file = volume.parent_path() / (caseIdOf(volume) + ".json");
    try {
        return fs::is_regular_file(file) ? textOf(member(readJsonFile({file, true}), "Modality")) : "";
    } catch (const Error&) {
        return {};
    }
}

std::vector<fs::path> sourcesOf(const StoredVolume& volume, const fs::path& sidecar) {
    const fs::path folder = fs::absolute(volume.file).parent_path();
    std::vector<fs::path> files = spacingFilesOf(volume.file);
    files.insert(files.end(), {volume.file, volume.dataFile, sidecar, folder / (caseIdOf(volume.file) + ".mat")});
    if (volume.readAll && volume.scattered) files.insert(files.end(), fs::directory_iterator(folder), {});
    return files;
}

Image imageOf(const StoredVolume& volume, std::vector<float> voxels = {}) {
    Image image{.grid = volume.grid,
                .channels = static_cast<int>(volume.channels()),
                .voxels = std::move(voxels),
                .warnings = volume.warnings,
                .sourceHeader = volume.sourceHeader,
                .modality = volume.modality,
                .hasSpacing = volume.hasSpacing,
                .hasOrientation = volume.hasOrientation,
                .file = volume.file};
    if (volume.formerGrid && !volume.formerGrid->matches(volume.grid)) image.formerGrid = volume.formerGrid;
    applyProvenance(image, volume.fields, volume.file);
    if (!image.hasSpacing)
        image.warnings.push_back(std::format(
            "It gives no voxel spacing, so it is not measured in millimetres. A file {}.json beside it can give one, "
            R"(with the slices' first: {{"spacing": [2, 0.5, 0.5]}}.)",
            caseIdOf(volume.file)));
    return image;
}

Image decodeImage(StoredVolume volume) {
    std::vector<float> voxels;
    ValueRange range;
    const auto receive = [&](std::span<const float> values) {
        range.add(values);
        voxels.insert(voxels.end(), values.begin(), values.end());
    };
    reserveVolume(voxels, volume.valueCount());
    readValues(volume, volume.valueCount() * sizeof(float), receive);
    Image image = imageOf(volume, volume.components > 1 ? deinterleaved(voxels, volume) : std::move(voxels));
    image.min = range.min;
    image.max = range.max;
    if (image.modality.empty()) image.modality = modalityBeside(volume.file);
    // These fields are free text, such as "PET", "mri" or Slicer's "DWMRI".
    if (std::string named = modalityNamed(image.modality == "DWMRI" ? "MR" : image.modality); !named.empty())
        image.modality = std::move(named);
    if (!range.finite) {
        const auto count = std::ranges::count_if(image.voxels, [](float value) { return !std::isfinite(value); });
        fillUnmeasured(image, volume.file);
        image.warnings.push_back(std::format(
            "It has {} NaN or infinite voxel(s). They are shown as its lowest value, and are not measured.", count));
    }
    return image;
}

LabelMap decodeLabels(StoredVolume volume) {
    if (volume.channels() > 1)
        throw Error(volume.file, std::format("has {} channels or layers, but a label map has one.", volume.channels()));
    LabelMap labels;
    labels.grid = volume.grid;
    readLabelValues(volume, volume.valueCount() * sizeof(LabelValue), [&](std::span<const LabelValue> values) {
        if (labels.voxels.empty()) labels.voxels.reserve(volume.valueCount());
        labels.append(values);
    });
    return labels;
}

/// A former grid that is also a reordering of the true one may be meant as such, unless Limn saved the label.
StoredVolume readLabelHeader(const fs::path& file, const Image* of) {
    StoredVolume volume = readHeader(file);
    if (of != nullptr && of->formerGrid && of->formerGrid->matches(volume.grid) &&
        (!sameButForOrder(of->grid, volume.grid) || wasSavedByLimn(file)))
        volume.grid = of->grid;
    return volume;
}

template <class Value>
void write(const fs::path& file, OutgoingVolume volume, std::span<const Value> values) {
    if (values.empty() || values.size() != volume.grid.voxelCount() * volume.channels)
        throw Error(file, "was not written: the voxels do not fill their grid.");
    setVoxels(volume, values);
    writeVolume(file, volume);
}

}  // namespace

void failOnAnotherGrid(const fs::path& label, const Grid& own, const Grid& image) {
    throw Error(label,
                std::format("is on another grid than its image. The label has {}; the image has {}. Resample it onto "
                            "the image (limn convert LABEL OUT --like IMAGE does that, and says what is lost).",
                            describe(own), describe(image)));
}

bool wasSavedByLimn(const fs::path& label) {
    try {
        const RawHeader start(label);
        return !std::ranges::search(start.bytes, std::as_bytes(std::span(limnsOwnLabels))).empty();
    } catch (const Error&) {
        return false;  // Whoever reads it reports that.
    }
}

Image readVolume(const fs::path& file, const fs::path& sidecar) {
    return explainingFailures(file, [&] {
        StoredVolume volume = readHeader(file);
        FileWatch sources(sourcesOf(volume, sidecar));
        Image image = decodeImage(std::move(volume));
        image.sources = std::move(sources);
        return image;
    });
}

Image readGeometry(const fs::path& file) {
    return explainingFailures(file, [&] { return imageOf(readHeader(file)); });
}

LabelMap readLabelsAsStored(const fs::path& file, const Image* of) {
    return explainingFailures(file, [&] { return decodeLabels(readLabelHeader(file, of)); });
}

HeaderFields headerFieldsOf(const fs::path& file) {
    return explainingFailures(file, [&] { return readHeader(file).fields; });
}

LabelMap readLabels(const fs::path& file, const Image& on) {
    return explainingFailures(file, [&] {
        StoredVolume volume = readLabelHeader(file, &on);
        if (!sameButForOrder(on.grid, volume.grid)) failOnAnotherGrid(file, volume.grid, on.grid);
        LabelMap labels = decodeLabels(std::move(volume));
        labels.voxels = reordered(std::move(labels.voxels), labels.grid, on.grid);
        labels.grid = on.grid;
        return labels;
    });
}

std::vector<fs::path> filesOf(const fs::path& file) {
    try {
        const StoredVolume volume = readHeader(file);
        if (volume.readAll && volume.scattered) return {};
        return volume.dataFile == file ? std::vector{file} : std::vector{file, volume.dataFile};
    } catch (const Error&) {
        return {};
    }
}

bool wouldOverwrite(const fs::path& target, const fs::path& source) {
    std::error_code absent;
    if (fs::equivalent(target, source, absent)) return true;
    const fs::path data = detachedDataOf(target);
    try {
        return fs::exists(data, absent) && fs::equivalent(data, readHeader(source).dataFile, absent);
    } catch (const Error&) {
        return false;  // Nothing is written for a source that cannot be read.
    }
}

void writeLabels(const fs::path& file, const LabelMap& labels, const Image& like, const HeaderFields& fields,
                 std::string_view description) {
    if (!like.grid.matches(labels.grid))
        throw Error(file, "was not written: the label is on another grid than its image.");
    write(file,
          {.grid = like.grid,
           .description = std::string(description),
           .sourceHeader = like.sourceHeader,
           .ownFields = fields},
          std::span(labels.voxels));
}

void writeImage(const fs::path& file, const Image& image, const std::string& description) {
    write(file,
          {.grid = image.grid,
           .channels = image.channels,
           .description = description,
           .sourceHeader = image.sourceHeader,
           .ownFields = provenanceOf(image)},
          std::span(image.voxels));
}

}  // namespace limn::io
