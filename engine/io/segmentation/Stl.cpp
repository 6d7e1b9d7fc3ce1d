#include "engine/io/segmentation/Stl.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ostream>

#include "engine/core/Error.h"
#include "engine/core/geometry/IndexMap.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/io/volume/OutgoingVolume.h"

// Marching cubes. A cube's corners are voxels; bit n of a corner's number is its step along axis n.
namespace limn::io {
namespace {

using Position = IndexMap::Position;
using Triangle = std::array<Position, 3>;

Position middleOf(int cornerA, int cornerB) {
    const auto along = [&](int axis) { return (((cornerA >> axis) & 1) + ((cornerB >> axis) & 1)) / 2.0; };
    return {along(0), along(1), along(2)};
}

/// On each face, a line cuts off every run of inside corners. Two cubes see their common face alike, so the surface
/// has no holes.
std::map<Position, Position> linesOnFaces(int insideCorners) {
    const auto inside = [&](int corner) { return ((insideCorners >> corner) & 1) != 0; };
    std::map<Position, Position> next;
    for (int face = 0; face < 6; ++face) {
        const int axis = face / 2, base = (face % 2) << axis, u = 1 << (axis + 1) % 3, v = 1 << (axis + 2) % 3;
        std::array corners{base, base | u, base | u | v, base | v};  // Anticlockwise, seen from outside.
        if (base == 0) std::ranges::reverse(corners);
        for (int before = 0; before < 4; ++before) {
            const auto at = [&](int steps) { return corners[(before + steps) % 4]; };
            if (inside(at(0)) || !inside(at(1))) continue;
            int last = 1;
            while (inside(at(last + 1))) ++last;
            next[middleOf(at(0), at(1))] = middleOf(at(last), at(last + 1));
        }
    }
    return next;
}

std::vector<Triangle> trianglesIn(int insideCorners) {
    std::vector<Triangle> triangles;
    for (auto next = linesOnFaces(insideCorners); !next.empty();) {
        std::vector<Position> loop;
        for (auto line = next.extract(next.begin()); line; line = next.extract(line.mapped()))
            loop.push_back(line.key());
        const std::size_t count = loop.size();
        if (count <= 4) {
            for (std::size_t n = 2; n < count; ++n) triangles.push_back({loop[0], loop[n - 1], loop[n]});
            continue;
        }
        Position centre{};  // A longer loop's diagonal could lie in a face, on top of a neighbour's.
        for (const Position& point : loop)
            for (int axis = 0; axis < 3; ++axis) centre[axis] += point[axis] / static_cast<double>(count);
        for (std::size_t n = 0; n < count; ++n) triangles.push_back({centre, loop[n], loop[(n + 1) % count]});
    }
    return triangles;
}

void writeFacet(std::ostream& stream, const Triangle& corners) {
    const Position &a = corners[0], &b = corners[1], &c = corners[2];
    const auto cross = [&](int u, int v) { return (b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u]); };
    const Position normal{cross(1, 2), cross(2, 0), cross(0, 1)};
    const double length = std::hypot(normal[0], normal[1], normal[2]);
    std::array<float, 13> facet{};  // Half of the last is an attribute that nobody uses.
    for (int axis = 0; axis < 3; ++axis) {
        facet[axis] = static_cast<float>(normal[axis] / length);
        for (int corner = 0; corner < 3; ++corner)
            facet[3 + 3 * corner + axis] = static_cast<float>(corners[corner][axis]);
    }
    stream.write(reinterpret_cast<const char*>(facet.data()), sizeof facet - 2);
}

std::uint32_t writeSurface(std::ostream& stream, const Spans& voxels, const Grid& grid) {
    static const auto cases = [] {
        std::array<std::vector<Triangle>, 256> all;
        for (int corners = 0; corners < 256; ++corners) all[corners] = trianglesIn(corners);
        return all;
    }();
    const IndexMap toPatient(grid, Grid());
    const bool mirrored = determinantOf(grid) < 0;
    const Box box = boxOf(voxels, grid).grown({1, 1, 1});
    const Region region = regionOf(voxels, grid, box);
    std::uint32_t count = 0;
    for (int k = box.begin.k; k < box.end.k - 1; ++k)
        for (int j = box.begin.j; j < box.end.j - 1; ++j)
            for (int i = box.begin.i; i < box.end.i - 1; ++i) {
                int corners = 0;
                for (int n = 0; n < 8; ++n)
                    corners |= region.inside[box.offsetOf({i + (n & 1), j + ((n >> 1) & 1), k + (n >> 2)})] << n;
                for (Triangle triangle : cases[corners]) {
                    for (Position& at : triangle) at = toPatient(Position{at[0] + i, at[1] + j, at[2] + k});
                    if (mirrored) std::swap(triangle[1], triangle[2]);
                    writeFacet(stream, triangle);
                    ++count;
                }
            }
    return count;
}

}  // namespace

void writeStl(const std::filesystem::path& file, const Segmentation& segmentation) {
    if (std::ranges::all_of(segmentation.segments, [](const Segment& segment) { return segment.voxels.empty(); }))
        throw Error(file, "was not written: no voxel is labelled, so there is no surface.");
    const auto fill = [&](std::ostream& stream) {
        constexpr int titleBytes = 80;
        std::string header = "Limn surface. SPACE=LPS";  // Slicer reads the space from here.
        header.resize(titleBytes + sizeof(std::uint32_t), ' ');
        stream << header;
        std::uint32_t count = 0;
        for (const Segment& segment : segmentation.segments)
            count += writeSurface(stream, segment.voxels, segmentation.grid);
        stream.seekp(titleBytes).write(reinterpret_cast<const char*>(&count), sizeof count);
    };
    writeAtomically(file, [&](const std::filesystem::path& temporary) { writeFile(temporary, fill); });
}

}  // namespace limn::io
