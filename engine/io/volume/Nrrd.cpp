#include <itkNrrdImageIO.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <iomanip>
#include <iterator>
#include <sstream>
#include <utility>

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

std::vector<std::string> wordsOf(const std::string& text) {
    std::istringstream stream(lowerCase(text));
    return {std::istream_iterator<std::string>(stream), {}};
}

bool isSpatial(const std::string& kind) {
    return kind == "domain" || kind == "space" || kind == "time" || kind == "???" || kind == "none";
}

/// "units" has an entry for each axis of the array, and "space units" for each of the space. None means millimetres.
void applyUnits(StoredVolume& volume, const TextHeader& header) {
    const bool inSpace = !header["spaceunits"].empty();
    const auto kinds = wordsOf(header["kinds"]);
    std::istringstream stream(header[inSpace ? "spaceunits" : "units"]);
    std::array<std::string, 3> units{"mm", "mm", "mm"};
    std::size_t axis = 0, n = 0;
    for (std::string unit; axis < 3 && stream >> std::quoted(unit); ++n) {
        if (!inSpace && n < kinds.size() && !isSpatial(kinds[n])) continue;
        if (!unit.empty()) units[axis] = unit;
        ++axis;
    }
    convertToMillimetres(volume, units);
}

/// 3D Slicer's key, and ITK's for a DICOM attribute.
std::string modalityIn(const TextHeader& header) {
    for (const char* key : {"modality", "0008|0060"})
        if (header.custom.contains(key)) return header.custom.at(key);
    return {};
}

const char* nameOf(PixelType type) {
    if (type == PixelType::UInt8) return "unsigned char";
    if (type == PixelType::UInt16) return "unsigned short";
    return type == PixelType::Int16 ? "short" : "float";
}

std::string headerOf(const fs::path& file, const OutgoingVolume& volume) {
    const Grid& grid = volume.grid;
    const bool vector = volume.channels > 1;
    std::string directions = vector ? " none" : "";
    for (int axis = 0; axis < 3; ++axis) {
        const auto step = [&](int row) { return grid.direction[row * 3 + axis] * grid.spacingMm[axis]; };
        directions += std::format(" ({},{},{})", step(0), step(1), step(2));
    }
    std::string fields;
    for (const auto& [key, value] : volume.fields) fields += std::format("{}:={}\n", key, value);
    if (!volume.ownFields.empty()) fields += "Limn:=" + encodeFieldsForText(file, volume.ownFields) + '\n';
    const char* kind = volume.fields.empty() ? "vector " : "list ";
    return std::format(
        "NRRD0004\n{}type: {}\ndimension: {}\nspace: left-posterior-superior\nsizes: {}{} {} {}\n"
        "space directions:{}\nkinds: {}domain domain domain\nendian: little\nencoding: gzip\n"
        "space origin: ({},{},{})\n{}",
        volume.description.empty() ? "" : "content: " + volume.description + "\n", nameOf(volume.type), vector ? 4 : 3,
        vector ? std::format("{} ", volume.channels) : "", grid.size[0], grid.size[1], grid.size[2], directions,
        vector ? kind : "", grid.origin.x, grid.origin.y, grid.origin.z, fields);
}

StoredVolume readNrrdHeader(const fs::path& file) {
    const TextHeader header = readNrrdLines(file);
    if (std::ranges::none_of(header.fields, [](const auto& field) { return field.first.starts_with("nrrd000"); }))
        throw Error(file, "is not a NRRD image.");
    const std::string dataName = header["datafile"], encoding = lowerCase(header["encoding"]);
    if (dataName.empty() && !header.complete) throw Error(file, "is truncated inside its header. Copy it again.");
    if (encoding.starts_with("bz"))
        throw Error(file, "is compressed with bzip2, which Limn does not read. Save it with gzip.");
    const bool scattered = dataName.starts_with("LIST") || dataName.find('%') != std::string::npos;
    const fs::path dataFile = dataName.empty() ? file : file.parent_path() / fs::path(dataName).lexically_normal();
    if (!scattered && !fs::is_regular_file(dataFile))
        throw Error(file, "its data file " + dataFile.string() + " is missing. Keep the two together.");

    StoredVolume volume = readItkHeader(file, {.make = itk::NrrdImageIO::New, .isRecognised = true});
    if (header["spacedirections"].empty()) warnOfNoOrientation(volume, "space directions");
    volume.hasSpacing = !header["spacedirections"].empty() ||
                        std::ranges::any_of(wordsOf(header["spacings"]), [](const auto& mm) { return mm != "nan"; });
    applyUnits(volume, header);
    volume.modality = modalityIn(header);
    if (header.custom.contains("Limn")) volume.fields = decodeFields(header.custom.at("Limn"));
    volume.compressed = encoding.starts_with("gz");

    const auto kinds = wordsOf(header["kinds"]);
    const bool channelsFirst = volume.components == 1 || (!kinds.empty() && !isSpatial(kinds.front()));
    const bool channelsLast = !channelsFirst && !kinds.empty() && !isSpatial(kinds.back());
    const std::int64_t skip = std::strtoll(header["byteskip"].c_str(), nullptr, 10);
    const bool oneBlock = !scattered && (encoding == "raw" || (volume.compressed && skip >= 0)) &&
                          std::strtoll(header["lineskip"].c_str(), nullptr, 10) == 0 && (channelsFirst || channelsLast);
    volume.scattered = !dataName.empty();
    if (!oneBlock) return volume;

    if (channelsLast) volume.frames *= std::exchange(volume.components, 1);
    volume.bigEndian = lowerCase(header["endian"]) == "big";
    volume.skippedBytes = std::max<std::int64_t>(skip, 0);
    locateData(volume, dataFile, skip < 0 ? -1 : static_cast<std::int64_t>(dataName.empty() ? header.end : 0));
    return volume;
}

void writeNrrd(const fs::path& file, const OutgoingVolume& volume) {
    const std::string header = headerOf(file, volume);
    const auto writeData = [&](std::ostream& stream) { volume.writeVoxels(stream, true, Compression::Gzip); };
    const fs::path dataFile = detachedDataOf(file);
    const bool detached = !dataFile.empty();
    if (detached) writeFile(dataFile, writeData);
    writeFile(file, [&](std::ostream& stream) {
        stream << header << (detached ? "data file: ./" + dataFile.filename().string() : "") << '\n';
        if (!detached) writeData(stream);
    });
}

}  // namespace

VolumeFormat nrrdFormat() {
    return {
        .name = "NRRD", .endings = {".seg.nrrd", ".nrrd", ".nhdr"}, .readHeader = readNrrdHeader, .write = writeNrrd};
}

}  // namespace limn::io
