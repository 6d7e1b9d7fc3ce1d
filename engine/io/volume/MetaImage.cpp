#include <itkMetaImageIO.h>

#include <cstdlib>
#include <format>
#include <sstream>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/output/OutputPaths.h"
#include "engine/io/volume/Formats.h"
#include "engine/io/volume/ItkHeader.h"
#include "engine/io/volume/TextHeader.h"
#include "engine/io/volume/Units.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

bool isTrue(const std::string& value) { return value.find_first_of("Tt1") == 0; }

const char* metaNameOf(PixelType type) {
    if (type == PixelType::UInt8) return "MET_UCHAR";
    if (type == PixelType::UInt16) return "MET_USHORT";
    return type == PixelType::Int16 ? "MET_SHORT" : "MET_FLOAT";
}

/// MetaIO reads no more than 500 letters of a field that it does not know.
std::string linesOfFields(const std::string& encoded) {
    constexpr std::size_t letters = 480;
    std::string lines;
    for (std::size_t at = 0; at < encoded.size(); at += letters)
        lines += std::format("Limn{} = {}\n", at / letters, encoded.substr(at, letters));
    return lines;
}

HeaderFields fieldsIn(const TextHeader& header) {
    std::string encoded;
    for (int n = 0; header.fields.contains(std::format("limn{}", n)); ++n) encoded += header[std::format("limn{}", n)];
    return decodeFields(encoded);
}

std::string headerOf(const OutgoingVolume& volume, const std::string& fields, std::size_t compressedBytes,
                     const std::string& dataName) {
    const Grid& grid = volume.grid;
    std::string axes;
    for (int axis = 0; axis < 3; ++axis)
        for (int row = 0; row < 3; ++row) axes += std::format(" {}", grid.direction[row * 3 + axis]);
    return std::format(
        "ObjectType = Image\n{}NDims = 3\nBinaryData = True\nBinaryDataByteOrderMSB = False\nCompressedData = True\n"
        "CompressedDataSize = {}\nTransformMatrix ={}\nOffset = {} {} {}\nElementSpacing = {} {} {}\n"
        "DimSize = {} {} {}\nElementNumberOfChannels = {}\nElementType = {}\n{}ElementDataFile = {}\n",
        volume.description.empty() ? "" : "Comment = " + volume.description + "\n", compressedBytes, axes,
        grid.origin.x, grid.origin.y, grid.origin.z, grid.spacingMm[0], grid.spacingMm[1], grid.spacingMm[2],
        grid.size[0], grid.size[1], grid.size[2], volume.channels, metaNameOf(volume.type), linesOfFields(fields),
        dataName);
}

// MetaIO prints its complaints and trusts the number of axes, so it sees only headers that have the essentials.
void checkEssentials(const fs::path& file, const TextHeader& header) {
    if (header["ndims"].empty()) throw Error(file, "is not a MetaImage.");
    if (!header.complete) throw Error(file, "is truncated inside its header. Copy it again.");
    for (const char* key : {"DimSize", "ElementType", "ElementDataFile"})
        if (header[lowerCase(key)].empty()) throw Error(file, std::format("is damaged: its header has no {}.", key));
    std::istringstream sizes(header["dimsize"]);
    int axes = 0;
    for (int size = 0; sizes >> size && size > 0;) ++axes;
    if (axes < 1 || axes > 7 || axes != std::strtol(header["ndims"].c_str(), nullptr, 10))
        throw Error(file, "is damaged: its header's NDims and DimSize make no sense.");
}

StoredVolume readMetaImageHeader(const fs::path& file) {
    const TextHeader header =
        readTextHeader(file, '=', [](const std::string& key) { return key == "elementdatafile"; });
    checkEssentials(file, header);
    // Of a failure, ITK tells only a stale errno.
    StoredVolume volume =
        readItkHeader(file, {.make = itk::MetaImageIO::New,
                             .isRecognised = true,
                             .failure = "is damaged: a header line does not parse, or a slice is missing."});
    if (header["transformmatrix"].empty() && header["orientation"].empty() && header["rotation"].empty())
        warnOfNoOrientation(volume, "TransformMatrix");
    volume.hasSpacing = !header["elementspacing"].empty() || !header["elementsize"].empty();
    if (const std::string unit = header["distanceunits"]; !unit.empty() && unit != "?")
        convertToMillimetres(volume, {unit, unit, unit});
    if (const std::string modality = header["modality"]; modality == "MET_MOD_CT" || modality == "MET_MOD_MR")
        volume.modality = modality.substr(modality.size() - 2);
    volume.fields = fieldsIn(header);

    // MET_LONG is four bytes in the file, though ITK may report a wider type for it.
    if (header["elementtype"] == "MET_LONG") volume.type = PixelType::Int32;
    if (header["elementtype"] == "MET_ULONG") volume.type = PixelType::UInt32;

    const std::string dataName = header["elementdatafile"];
    volume.compressed = isTrue(header["compresseddata"]);
    const bool scattered = dataName.starts_with("LIST") || dataName.find('%') != std::string::npos;
    const bool text = !header["binarydata"].empty() && !isTrue(header["binarydata"]);
    if (text || (scattered && volume.compressed))  // MetaIO does not notice when these are cut short.
        throw Error(file,
                    "stores its voxels as text or as compressed slices, which Limn does not read. Save it as .mha.");
    volume.scattered = scattered;
    if (scattered) return volume;

    const std::string order = header["binarydatabyteordermsb"];
    volume.bigEndian = isTrue(order.empty() ? header["elementbyteordermsb"] : order);
    const bool local = lowerCase(dataName) == "local";
    const std::int64_t offset = std::strtoll(header["headersize"].c_str(), nullptr, 10);
    const bool atStart = offset == 0 || (offset < 0 && (local || volume.compressed));
    locateData(volume, local ? file : file.parent_path() / fs::path(dataName).lexically_normal(),
               atStart ? static_cast<std::int64_t>(local ? header.end : 0) : offset);
    return volume;
}

void writeMetaImage(const fs::path& file, const OutgoingVolume& volume) {
    const std::string fields = encodeFieldsForText(file, volume.ownFields);
    std::ostringstream packed;  // The header gives its length.
    packed.exceptions(std::ios::badbit);
    volume.writeVoxels(packed, true, Compression::Zlib);
    const std::string_view data = packed.view();
    const fs::path dataFile = detachedDataOf(file);
    const bool detached = !dataFile.empty();
    if (detached) writeFile(dataFile, [&](std::ostream& stream) { stream << data; });
    writeFile(file, [&](std::ostream& stream) {
        stream << headerOf(volume, fields, data.size(), detached ? "./" + dataFile.filename().string() : "LOCAL");
        if (!detached) stream << data;
    });
}

}  // namespace

VolumeFormat metaImageFormat() {
    return {
        .name = "MetaImage", .endings = {".mha", ".mhd"}, .readHeader = readMetaImageHeader, .write = writeMetaImage};
}

}  // namespace limn::io
