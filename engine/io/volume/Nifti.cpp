#include <nifti1_io.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>
#include <optional>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/io/file/Limits.h"
#include "engine/io/volume/Analyze.h"
#include "engine/io/volume/Formats.h"
#include "engine/io/volume/RawHeader.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;
using Header = nifti_1_header;

constexpr int version1Bytes = 348, version2Bytes = 540, extensionFlagBytes = 4;
constexpr std::string_view ownExtension = "Limn:";
constexpr std::array<double, 3> rasToLps{-1, -1, 1};

struct Datatype {
    short code;
    PixelType type;
    int components = 1;
};
constexpr auto datatypes = std::to_array<Datatype>({{DT_UINT8, PixelType::UInt8},
                                                    {DT_INT8, PixelType::Int8},
                                                    {DT_UINT16, PixelType::UInt16},
                                                    {DT_INT16, PixelType::Int16},
                                                    {DT_UINT32, PixelType::UInt32},
                                                    {DT_INT32, PixelType::Int32},
                                                    {DT_UINT64, PixelType::UInt64},
                                                    {DT_INT64, PixelType::Int64},
                                                    {DT_FLOAT32, PixelType::Float32},
                                                    {DT_FLOAT64, PixelType::Float64},
                                                    {DT_RGB24, PixelType::UInt8, 3},
                                                    {DT_RGBA32, PixelType::UInt8, 4},
                                                    {DT_COMPLEX64, PixelType::Float32, 2},
                                                    {DT_COMPLEX128, PixelType::Float64, 2}});

// NIfTI-2 has the same fields, wider and at these offsets. ITK's library does not know it.
Header narrowed(const RawHeader& raw, const fs::path& file) {
    const auto real = [&](std::size_t offset) { return static_cast<float>(raw.at<double>(offset)); };
    Header header{};
    header.datatype = raw.at<std::int16_t>(12);
    for (std::size_t n = 0; n < 8; ++n) {
        const auto length = raw.at<std::int64_t>(16 + 8 * n);
        header.dim[n] = static_cast<short>(length);
        if (header.dim[n] != length) throw Error(file, "its header claims an axis past the limit of 32767 voxels.");
        header.pixdim[n] = real(104 + 8 * n);
    }
    header.vox_offset = static_cast<float>(raw.at<std::int64_t>(168));
    header.scl_slope = real(176);
    header.scl_inter = real(184);
    header.qform_code = static_cast<short>(raw.at<std::int32_t>(344));
    header.sform_code = static_cast<short>(raw.at<std::int32_t>(348));
    std::size_t offset = 352;
    for (float* field : {&header.quatern_b, &header.quatern_c, &header.quatern_d, &header.qoffset_x, &header.qoffset_y,
                         &header.qoffset_z})
        *field = real(std::exchange(offset, offset + 8));
    for (float* row : {header.srow_x, header.srow_y, header.srow_z})
        for (int column = 0; column < 4; ++column) row[column] = real(std::exchange(offset, offset + 8));
    header.xyzt_units = static_cast<char>(raw.at<std::int32_t>(500));
    return header;
}

double millimetresPerUnit(const Header& header) {
    const int units = XYZT_TO_SPACE(header.xyzt_units);
    return units == NIFTI_UNITS_METER ? 1000 : (units == NIFTI_UNITS_MICRON ? 0.001 : 1);
}

/// Nothing if the three rows of this affine flatten the volume.
std::optional<Grid> placed(Grid grid, const std::array<const float*, 3>& rows, double scale) {
    for (int axis = 0; axis < 3; ++axis) {
        const double length = std::hypot<double>(rows[0][axis], rows[1][axis], rows[2][axis]);
        if (!std::isfinite(length) || length == 0) return std::nullopt;
        grid.spacingMm[axis] = length * scale;
        for (int row = 0; row < 3; ++row)
            grid.direction[row * 3 + axis] = rasToLps[row] * rows[row][axis] / length + 0.0;  // + 0.0 clears -0.
    }
    grid.origin = {0.0 - rows[0][3] * scale, 0.0 - rows[1][3] * scale, rows[2][3] * scale};
    return grid;
}

double largestDistanceMm(const Grid& a, const Grid& b) {
    double largest = 0;
    for (int corner = 0; corner < 8; ++corner) {
        VoxelIndex voxel;
        for (int axis = 0; axis < 3; ++axis) voxel[axis] = ((corner >> axis) & 1) * (a.size[axis] - 1);
        const WorldPoint p = a.pointAt(voxel), q = b.pointAt(voxel);
        largest = std::max(largest, std::hypot(p.x - q.x, p.y - q.y, p.z - q.z));
    }
    return largest;
}

struct HeaderGrid {
    Grid grid;
    bool hasOrientation = true;
    std::vector<std::string> warnings{};
};

// The sform wins, as it does in nibabel.
HeaderGrid gridInHeader(const Header& h) {
    const double scale = millimetresPerUnit(h);
    Grid plain;
    std::array<float, 3> step{};
    for (int axis = 0; axis < 3; ++axis) {
        plain.size[axis] = axis < h.dim[0] ? h.dim[axis + 1] : 1;
        step[axis] = h.pixdim[axis + 1] == 0 ? 1 : std::abs(h.pixdim[axis + 1]);
        plain.spacingMm[axis] = step[axis] * scale;
    }
    const mat44 q = nifti_quatern_to_mat44(h.quatern_b, h.quatern_c, h.quatern_d, h.qoffset_x, h.qoffset_y, h.qoffset_z,
                                           step[0], step[1], step[2], h.pixdim[0]);
    const auto qform = h.qform_code > 0 ? placed(plain, {q.m[0], q.m[1], q.m[2]}, scale) : std::nullopt;
    const auto sform = h.sform_code > 0 ? placed(plain, {h.srow_x, h.srow_y, h.srow_z}, scale) : std::nullopt;

    std::vector<std::string> warnings;
    if (h.sform_code > 0 && !sform) warnings.emplace_back("Its sform is unusable and is ignored.");
    if (sform && qform) {
        const double distance = largestDistanceMm(*sform, *qform);
        if (distance > 0.25 * std::ranges::min(sform->spacingMm))
            warnings.push_back(std::format(
                "Its qform and sform disagree by up to {:.1f} mm. Limn follows the sform; other programs may not.",
                distance));
    }
    return {sform.value_or(qform.value_or(plain)), sform || qform, warnings};
}

void place(Header& h, const Grid& grid) {
    mat44 affine{};
    const std::array origin{grid.origin.x, grid.origin.y, grid.origin.z};
    const std::array<float*, 3> rows{h.srow_x, h.srow_y, h.srow_z};
    for (int row = 0; row < 3; ++row) {
        for (int axis = 0; axis < 3; ++axis)
            rows[row][axis] = static_cast<float>(rasToLps[row] * grid.direction[row * 3 + axis] * grid.spacingMm[axis]);
        rows[row][3] = static_cast<float>(rasToLps[row] * origin[row]);
        std::copy_n(rows[row], 4, affine.m[row]);
    }
    nifti_mat44_to_quatern(affine, &h.quatern_b, &h.quatern_c, &h.quatern_d, &h.qoffset_x, &h.qoffset_y, &h.qoffset_z,
                           &h.pixdim[1], &h.pixdim[2], &h.pixdim[3], &h.pixdim[0]);
    h.qform_code = h.sform_code = NIFTI_XFORM_SCANNER_ANAT;
    h.xyzt_units = NIFTI_UNITS_MM;
    if (!gridInHeader(h).warnings.empty()) h.qform_code = NIFTI_XFORM_UNKNOWN;  // A quaternion cannot hold a shear.
}

/// Takes the placement of the header that the volume came with, if that still describes its grid.
bool placeLikeSource(Header& h, const OutgoingVolume& volume) {
    if (volume.sourceHeader.size() != sizeof(Header)) return false;
    Header source{};
    std::memcpy(&source, volume.sourceHeader.data(), sizeof source);
    if (!gridInHeader(source).grid.matches(volume.grid)) return false;
    constexpr std::size_t first = offsetof(Header, qform_code), end = offsetof(Header, intent_name);
    std::memcpy(reinterpret_cast<std::byte*>(&h) + first, &volume.sourceHeader[first], end - first);
    std::copy_n(source.pixdim, 4, h.pixdim);
    h.xyzt_units = source.xyzt_units;
    return true;
}

/// The file of the same name with this ending, in any letter case, compressed or not.
fs::path partOfPair(const fs::path& file, const std::string& ending) {
    const std::string id = caseIdOf(file);
    fs::path plain = file.parent_path() / (id + ending);
    if (fs::exists(plain)) return plain;
    for (const auto& entry : fs::directory_iterator(fs::absolute(file).parent_path()))
        if (const std::string name = entry.path().filename(); name.starts_with(id))
            if (const std::string rest = lowerCase(name.substr(id.size())); rest == ending || rest == ending + ".gz")
                return file.parent_path() / name;
    throw Error(file, "is half of a pair, and " + plain.filename().string() + " is missing. Keep the two together.");
}

/// They lie from `at` up to `end`. Many files only claim to have some, so one that makes no sense ends them.
void readExtensions(StoredVolume& volume, const fs::path& file, std::uint64_t at, std::uint64_t end) {
    ByteReader reader(file, 0, isGzipFile(file));
    end = std::min({end, reader.capacity(), largestTextFile});
    reader.skip(at);
    for (std::array<std::byte, 8> start{}; at + start.size() <= end && reader.read(start) == start.size();) {
        if (volume.bigEndian) std::ranges::reverse(start);
        const std::uint32_t length = std::bit_cast<std::array<std::uint32_t, 2>>(start)[volume.bigEndian ? 1 : 0];
        at += length;
        if (length < start.size() || at > end) return;
        std::string content(length - start.size(), '\0');
        reader.read(std::as_writable_bytes(std::span(content)));
        content.erase(content.find_last_not_of('\0') + 1);
        if (content.starts_with(ownExtension))
            volume.fields = decodeFields(std::string_view(content).substr(ownExtension.size()));
        else
            volume.extensions.push_back(std::move(content));
    }
}

/// What follows the header: the flag, and Limn's fields as a comment if there are any.
std::string extensionFor(const HeaderFields& fields) {
    std::string flag(extensionFlagBytes, '\0');
    if (fields.empty()) return flag;
    flag[0] = 1;
    std::string content = std::string(ownExtension) + encodeFields(fields);
    content.resize((content.size() + 8 + 15) / 16 * 16 - 8);
    const auto start = std::bit_cast<std::array<char, 8>>(
        std::array{static_cast<std::int32_t>(content.size() + 8), std::int32_t{NIFTI_ECODE_COMMENT}});
    return flag + std::string(start.begin(), start.end()) + content;
}

/// Also the header of a NIfTI or Analyze pair.
StoredVolume readNiftiHeader(const fs::path& file) {
    StoredVolume volume{.file = file, .dataFile = file};
    const bool isPair = lowerCase(file.filename()).find(".nii", caseIdOf(file).size()) == std::string::npos;
    if (isPair) volume.dataFile = partOfPair(file, ".img");
    const fs::path headerFile = isPair ? partOfPair(file, ".hdr") : file;
    RawHeader raw(headerFile);
    const std::size_t available = raw.available;
    raw.bigEndian = volume.bigEndian = raw.bytes[0] == std::byte{0};
    const int headerBytes = raw.at<std::int32_t>(0);
    if (headerBytes != version1Bytes && headerBytes != version2Bytes) throw Error(file, "is not a NIfTI image.");
    if (std::cmp_less(available, headerBytes)) throw Error(file, "is truncated inside its header. Copy it again.");
    const auto hasMagic = [&](const char* one, const char* two) {
        return headerBytes == version1Bytes ? raw.hasMagic(offsetof(Header, magic), one) : raw.hasMagic(4, two);
    };
    const bool isAnalyze = !hasMagic("n+1", "n+2") && !hasMagic("ni1", "ni2");
    if (!isPair && !hasMagic("n+1", "n+2"))
        throw Error(file, "is not a single-file NIfTI image. If it is half of a pair, name it .hdr.");
    volume.compressed = isGzipFile(volume.dataFile);

    Header header{};
    if (headerBytes == version2Bytes) {
        header = narrowed(raw, file);
    } else {
        std::memcpy(&header, raw.bytes.data(), sizeof header);
        if (raw.bigEndian) swap_nifti_header(&header, 1);
    }
    if (header.dim[0] < 1 || header.dim[0] > 7 || !(header.vox_offset >= 0 && header.vox_offset < 1e12F))
        throw Error(file, "is damaged: its NIfTI header makes no sense.");
    const auto* datatype = std::ranges::find(datatypes, header.datatype, &Datatype::code);
    if (datatype == datatypes.end())
        throw Error(file, std::format("has NIfTI pixel type {}, which Limn does not read.", header.datatype));

    if (isAnalyze) header.qform_code = header.sform_code = 0;  // It has other fields in their place.
    const HeaderGrid found = gridInHeader(header);
    volume.grid = found.grid;
    volume.warnings = found.warnings;
    if (!found.hasOrientation && !isAnalyze) warnOfNoOrientation(volume, "qform or sform");
    for (int axis = 0; axis < 3; ++axis)
        if (header.sform_code <= 0 && header.pixdim[axis + 1] == 0 && volume.grid.size[axis] > 1)
            volume.hasSpacing = false;
    volume.type = datatype->type;
    volume.components = datatype->components;
    for (int axis = 4; axis <= header.dim[0]; ++axis) volume.frames *= std::max<int>(header.dim[axis], 0);
    if (std::isfinite(header.scl_slope) && header.scl_slope != 0) {
        volume.slope = header.scl_slope;
        volume.intercept = std::isfinite(header.scl_inter) ? header.scl_inter : 0;
    }
    volume.skippedBytes = !isPair && header.vox_offset < static_cast<float>(headerBytes)
                              ? headerBytes + extensionFlagBytes
                              : static_cast<std::uint64_t>(header.vox_offset);
    if (isAnalyze) {
        placeAsAnalyze(volume, raw);
        return volume;
    }
    if (raw.at<char>(headerBytes) != 0)
        readExtensions(volume, headerFile, headerBytes + extensionFlagBytes, isPair ? UINT64_MAX : volume.skippedBytes);
    const auto bytes = std::as_bytes(std::span(&header, 1));
    volume.sourceHeader.assign(bytes.begin(), bytes.end());
    return volume;
}

void writeNifti(const fs::path& file, const OutgoingVolume& volume) {
    Header header{};
    header.sizeof_hdr = version1Bytes;
    std::ranges::fill(header.dim, 1);
    std::ranges::fill(header.pixdim, 1.0F);
    header.dim[0] = volume.channels > 1 ? 4 : 3;
    for (int axis = 0; axis < 3; ++axis) header.dim[axis + 1] = static_cast<short>(volume.grid.size[axis]);
    header.dim[4] = static_cast<short>(volume.channels);
    header.datatype = std::ranges::find(datatypes, volume.type, &Datatype::type)->code;
    header.bitpix = static_cast<short>(8 * bytesOf(volume.type));
    const std::string extension = extensionFor(volume.ownFields);
    header.vox_offset = static_cast<float>(version1Bytes + extension.size());
    header.scl_slope = 1;
    volume.description.copy(header.descrip, sizeof header.descrip - 1);
    std::memcpy(header.magic, "n+1", sizeof header.magic);
    if (!placeLikeSource(header, volume)) place(header, volume.grid);

    const std::string start = std::string(reinterpret_cast<const char*>(&header), sizeof header) + extension;
    const Compression compression = lowerCase(file.extension()) == ".gz" ? Compression::Gzip : Compression::None;
    writeFile(file, [&](std::ostream& stream) { volume.writeVoxels(stream, false, compression, start); });
}

}  // namespace

VolumeFormat niftiFormat() {
    return {.name = "NIfTI", .endings = {".nii.gz", ".nii"}, .readHeader = readNiftiHeader, .write = writeNifti};
}

VolumeFormat analyzeFormat() {
    return {.name = "Analyze",
            .endings = {".hdr", ".hdr.gz"},
            .dataEndings = {".img", ".img.gz"},
            .readHeader = readNiftiHeader};
}

}  // namespace limn::io
