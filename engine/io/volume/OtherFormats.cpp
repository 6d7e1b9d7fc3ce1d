#include <itkBioRadImageIO.h>
#include <itkGiplImageIO.h>
#include <itkHDF5ImageIO.h>
#include <itkMINCImageIO.h>
#include <itkMRCImageIO.h>
#include <itkVTKImageIO.h>

#include <fstream>
#include <iterator>
#include <map>
#include <utility>

#include "engine/core/Text.h"
#include "engine/io/volume/Formats.h"
#include "engine/io/volume/ItkHeader.h"
#include "engine/io/volume/RawHeader.h"
#include "engine/io/volume/Units.h"

// The formats that are only read.
namespace limn::io {
namespace {

namespace fs = std::filesystem;

StoredVolume readUnoriented(const fs::path& file, const ItkReader& reader) {
    StoredVolume volume = readItkHeader(file, reader);
    warnOfNoOrientation(volume);
    return volume;
}

StoredVolume perhapsCompressed(StoredVolume volume) {
    volume.compressed = true;
    return volume;
}

Grid mghGridOf(const RawHeader& raw, bool oriented) {
    Grid grid{.direction = {1, 0, 0, 0, 0, -1, 0, -1, 0}};  // FreeSurfer's default, towards L, I and A.
    std::array<double, 3> origin{};
    for (int axis = 0; axis < 3; ++axis) {
        grid.size[axis] = raw.at<std::int32_t>(4 + 4 * axis);
        if (oriented) grid.spacingMm[axis] = raw.at<float>(30 + 4 * axis);
    }
    for (int row = 0; row < 3; ++row) {
        const double sign = row < 2 ? -1 : 1;
        if (oriented) origin[row] = sign * raw.at<float>(78 + 4 * row);  // So far the volume's centre.
        for (int axis = 0; axis < 3; ++axis) {
            double& cosine = grid.direction[row * 3 + axis];
            if (oriented) cosine = sign * raw.at<float>(42 + 12 * axis + 4 * row) + 0.0;
            origin[row] -= cosine * grid.spacingMm[axis] * grid.size[axis] / 2;
        }
    }
    grid.origin = {origin[0], origin[1], origin[2]};
    return grid;
}

// ITK has no reader for FreeSurfer's format.
StoredVolume readMghHeader(const fs::path& file) {
    constexpr std::size_t headerBytes = 284;
    RawHeader raw(file);
    raw.bigEndian = true;
    const std::map<std::int32_t, PixelType> types{{0, PixelType::UInt8},
                                                  {1, PixelType::Int32},
                                                  {3, PixelType::Float32},
                                                  {4, PixelType::Int16},
                                                  {10, PixelType::UInt16}};
    const auto type = types.find(raw.at<std::int32_t>(20));
    if (raw.available < headerBytes || raw.at<std::int32_t>(0) != 1 || type == types.end())
        throw Error(file, "is not an MGH image.");
    const bool oriented = raw.at<std::int16_t>(28) > 0;
    return {.file = file,
            .grid = mghGridOf(raw, oriented),
            .frames = raw.at<std::uint32_t>(16),
            .type = type->second,
            .bigEndian = true,
            .dataFile = file,
            .compressed = isGzipFile(file),
            .skippedBytes = headerBytes,
            .hasTrailer = true,
            .warnings = std::vector<std::string>(oriented ? 0 : 1, noOrientation()),
            .hasSpacing = oriented,
            .hasOrientation = oriented};
}

StoredVolume readGiplHeader(const fs::path& file) {
    StoredVolume volume = readUnoriented(file, {itk::GiplImageIO::New});
    locateData(volume, file, 0);
    volume.compressed = isGzipFile(file);
    volume.skippedBytes = 256;
    volume.bigEndian = true;
    return volume;
}

StoredVolume readVtkHeader(const fs::path& file) {
    StoredVolume volume = readUnoriented(file, {itk::VTKImageIO::New});
    // ITK does not notice when the voxels are cut short.
    std::ifstream stream(file, std::ios::binary);
    bool binary = false;
    volume.hasSpacing = false;
    std::string line;
    for (int number = 1; std::getline(stream, line); ++number) {
        line = lowerCase(trimmed(line));
        binary = binary || (number == 3 && line == "binary");
        if (number > 3 && (line.starts_with("spacing") || line.starts_with("aspect_ratio"))) volume.hasSpacing = true;
        if (number > 3 && (line.starts_with("lookup_table") || line.starts_with("vectors"))) break;
        if (number > 3 && (line.starts_with("color_scalars") || line.starts_with("tensors")))
            throw Error(file, "holds colours or tensors, which Limn does not read from VTK files.");
    }
    if (binary && stream) {
        locateData(volume, file, stream.tellg());
        volume.bigEndian = volume.hasTrailer = true;
    } else if (std::cmp_less(std::distance(std::istream_iterator<std::string>(stream), {}), volume.valueCount())) {
        throw Error(file, "is truncated: it holds fewer values than its header claims. Copy it again.");
    }
    return volume;
}

StoredVolume readMincHeader(const fs::path& file) {
    if (const RawHeader raw(file); raw.hasMagic(0, "CDF\1") || raw.hasMagic(0, "CDF\2"))
        throw Error(file, "is MINC 1, which Limn does not read. Convert it with 'mincconvert -2' or mnc2nii.");
    StoredVolume volume = perhapsCompressed(readItkHeader(file, {itk::MINCImageIO::New}));
    // MINC's space is RAS, which ITK hands on as if it were LPS.
    Grid& grid = volume.grid;
    volume.formerGrid = grid;
    for (double& cosine : std::span(grid.direction).first(6)) cosine = 0.0 - cosine;
    grid.origin = {0.0 - grid.origin.x, 0.0 - grid.origin.y, grid.origin.z};
    return volume;
}

StoredVolume readHdf5Header(const fs::path& file) {
    return perhapsCompressed(readItkHeader(file, {itk::HDF5ImageIO::New}));
}

StoredVolume readMrcHeader(const fs::path& file) {
    StoredVolume volume = readUnoriented(file, {itk::MRCImageIO::New});
    RawHeader raw(file);
    raw.bigEndian = volume.bigEndian = raw.at<std::int32_t>(0) != volume.grid.size[0];
    constexpr std::int64_t headerBytes = 1024;
    locateData(volume, file, headerBytes + raw.at<std::uint32_t>(92));  // After the extended header.
    // The cell's sides. Writers that know no size leave them at 0.
    volume.hasSpacing = raw.at<float>(40) > 0 && raw.at<float>(44) > 0 && raw.at<float>(48) > 0;
    convertToMillimetres(volume, {"angstrom", "angstrom", "angstrom"});
    return volume;
}

StoredVolume readBioRadHeader(const fs::path& file) {
    StoredVolume volume = readUnoriented(file, {itk::BioRadImageIO::New});
    volume.hasSpacing = false;  // ITK guesses it from the lens, or takes the notes' microns for metres.
    return volume;
}

}  // namespace

VolumeFormat mghFormat() { return {.name = "MGH", .endings = {".mgz", ".mgh"}, .readHeader = readMghHeader}; }

VolumeFormat giplFormat() { return {.name = "GIPL", .endings = {".gipl", ".gipl.gz"}, .readHeader = readGiplHeader}; }

VolumeFormat vtkFormat() { return {.name = "VTK", .sharedEndings = {".vtk"}, .readHeader = readVtkHeader}; }

VolumeFormat mincFormat() { return {.name = "MINC", .endings = {".mnc", ".mnc2"}, .readHeader = readMincHeader}; }

VolumeFormat hdf5Format() { return {.name = "HDF5", .sharedEndings = {".h5", ".hdf5"}, .readHeader = readHdf5Header}; }

VolumeFormat mrcFormat() {
    return {.name = "MRC", .endings = {".mrc"}, .sharedEndings = {".rec"}, .readHeader = readMrcHeader};
}

VolumeFormat bioRadFormat() { return {.name = "Bio-Rad", .sharedEndings = {".pic"}, .readHeader = readBioRadHeader}; }

}  // namespace limn::io
