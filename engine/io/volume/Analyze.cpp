#include "engine/io/volume/Analyze.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/core/Error.h"
#include "engine/io/volume/Units.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

using Matrix = std::array<double, 16>;  ///< Column by column.

[[noreturn]] void failOnMatFile(const fs::path& file) {
    throw Error(file,
                "should place the Analyze image beside it, but holds no 4x4 matrix that Limn reads. Save the "
                "image as NIfTI from SPM.");
}

/// SPM's 4x4 matrices in a little-endian MATLAB file of level 4 or 5.
class MatFile {
public:
    explicit MatFile(fs::path file) : file_(std::move(file)) {
        constexpr std::uint64_t level5Header = 128;
        const RawHeader start(file_);
        const bool level5 = start.hasMagic(0, "MATL");
        // FSL's transforms have this ending too. They are text, and one of level 4 begins with a small number.
        if (!level5 && start.at<char>(0) != 0 && start.at<char>(3) != 0) return;
        const std::uint64_t size = fs::file_size(file_);
        for (std::uint64_t at = level5 ? level5Header : 0; at < size;) at += level5 ? readLevel5(at) : readLevel4(at);
    }

    std::map<std::string, Matrix> matrices;

private:
    template <class T>
    T next(ByteReader& reader) const {
        T value{};
        if (reader.read(std::as_writable_bytes(std::span(&value, 1))) < sizeof value) failOnMatFile(file_);
        return value;
    }
    template <class T>
    Matrix matrixOf(ByteReader& reader) const {
        Matrix matrix{};
        std::ranges::copy(next<std::array<T, 16>>(reader), matrix.begin());
        return matrix;
    }

    /// These two return the variable's length in the file.
    std::uint64_t readLevel4(std::uint64_t at) {
        ByteReader reader(file_, at, false);
        const auto [type, rows, columns, complex, letters] = next<std::array<std::uint32_t, 5>>(reader);
        if (type != 0 || complex != 0 || std::max({rows, columns, letters}) > 1 << 16) failOnMatFile(file_);
        std::string name(letters, '\0');
        reader.read(std::as_writable_bytes(std::span(name)));
        if (rows == 4 && columns >= 4) matrices[name.substr(0, name.find('\0'))] = matrixOf<double>(reader);
        return 20 + letters + sizeof(double) * rows * columns;
    }

    std::uint64_t readLevel5(std::uint64_t at) {
        constexpr std::uint32_t deflated = 15;
        using Tag = std::array<std::uint32_t, 2>;  // A type and a length.
        ByteReader outer(file_, at, false);
        const auto [kind, length] = next<Tag>(outer);
        if (at + sizeof(Tag) + length > fs::file_size(file_)) failOnMatFile(file_);
        ByteReader reader(file_, at + sizeof(Tag), kind == deflated);
        reader.skip(kind == deflated ? 3 * sizeof(Tag) : 2 * sizeof(Tag));  // Up to its dimensions.
        const auto [dimensionType, dimensionBytes] = next<Tag>(reader);
        const Tag shape = next<Tag>(reader);
        reader.skip((std::uint64_t{dimensionBytes} - 1) / 8 * 8);
        // A name of up to four letters lies within its tag.
        const auto tag = next<std::array<char, 8>>(reader);
        const std::string name(&tag[4], std::clamp<int>(tag[2], 0, 4));
        if (shape == Tag{4, 4} && (name == "mat" || name == "M")) {
            const std::uint32_t type = next<Tag>(reader)[0];  // MATLAB stores whole numbers in the smallest type.
            if (type == 1) matrices[name] = matrixOf<std::int8_t>(reader);
            if (type == 2) matrices[name] = matrixOf<std::uint8_t>(reader);
            if (type == 3) matrices[name] = matrixOf<std::int16_t>(reader);
            if (type == 9) matrices[name] = matrixOf<double>(reader);
            if (!matrices.contains(name)) failOnMatFile(file_);
        }
        return sizeof(Tag) + length;
    }

    fs::path file_;
};

/// The matrix takes indices that count from 1 to RAS. The older `M` leaves out the flip from right to left.
/// Returns whether the file has either.
bool placeBySpm(Grid& grid, const fs::path& file) {
    const auto matrices = MatFile(file).matrices;
    const bool older = !matrices.contains("mat");
    if (older && !matrices.contains("M")) return false;
    const Matrix& matrix = matrices.at(older ? "M" : "mat");
    const std::array<double, 3> toLps{older ? 1.0 : -1.0, -1, 1};
    for (int axis = 0; axis < 3; ++axis) {
        grid.spacingMm[axis] = std::hypot(matrix[4 * axis], matrix[4 * axis + 1], matrix[4 * axis + 2]);
        for (int row = 0; row < 3; ++row)
            grid.direction[row * 3 + axis] = toLps[row] * matrix[4 * axis + row] / grid.spacingMm[axis] + 0.0;
    }
    grid.origin = {toLps[0] * matrix[12], toLps[1] * matrix[13], matrix[14]};
    grid.origin = grid.pointAt({1, 1, 1});
    return true;
}

}  // namespace

void placeAsAnalyze(StoredVolume& volume, const RawHeader& header) {
    // Transverse, coronal and sagittal, and then each of them flipped: towards LAS, LSA, ASL, LPS, LIA and ASR.
    constexpr std::array<std::array<double, 9>, 6> orientations{{{1, 0, 0, 0, -1, 0, 0, 0, 1},
                                                                 {1, 0, 0, 0, 0, -1, 0, 1, 0},
                                                                 {0, 0, 1, -1, 0, 0, 0, 1, 0},
                                                                 {1, 0, 0, 0, 1, 0, 0, 0, 1},
                                                                 {1, 0, 0, 0, 0, -1, 0, -1, 0},
                                                                 {0, 0, -1, -1, 0, 0, 0, 1, 0}}};
    Grid& grid = volume.grid;
    grid.direction = orientations[0];
    volume.formerGrid = grid;
    if (const fs::path file = volume.file.parent_path() / (caseIdOf(volume.file) + ".mat");
        fs::is_regular_file(file) && placeBySpm(grid, file)) {
        volume.hasSpacing = true;
        return;
    }
    std::string unit;
    for (std::size_t at = 56; at < 60 && header.at<char>(at) > '.'; ++at) unit += header.at<char>(at);  // As in "cm.".
    for (double& step : grid.spacingMm) step *= millimetresIn(unit).value_or(1);
    if (const auto code = header.at<std::uint8_t>(252); code > 0 && code < orientations.size())
        grid.direction = orientations[code];
    else
        volume.warnings.emplace_back("It has no orientation but Analyze's default, which not every program follows.");

    // SPM notes the voxel at the origin, counting from 1, where others may have a text.
    VoxelIndex back;
    bool given = false;
    for (int axis = 0; axis < 3; ++axis) {
        const int index = header.at<std::int16_t>(253 + 2 * axis);
        if (index <= -grid.size[axis] || index >= 2 * grid.size[axis]) return;
        back[axis] = 1 - index;
        given = given || index != 0;
    }
    if (given) grid.origin = grid.pointAt(back);
}

}  // namespace limn::io
