#include <vtkCellArray.h>
#include <vtkIdList.h>
#include <vtkImageData.h>
#include <vtkMarchingCubes.h>
#include <vtkNew.h>
#include <vtkPolyData.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "engine/core/Error.h"
#include "engine/core/geometry/IndexMap.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/io/file/ByteStream.h"
#include "engine/io/segmentation/SegmentFormat.h"

// A closed surface around each segment, half-way between its voxels and the others, in millimetres, LPS.
namespace limn::io {
namespace {

using Position = IndexMap::Position;
using Triangle = std::array<Position, 3>;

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

/// Returns the number of triangles.
std::uint32_t writeSurface(std::ostream& stream, const Spans& voxels, const Grid& grid) {
    if (voxels.empty()) return 0;
    const Box box = boxOf(voxels, grid).grown({1, 1, 1});
    vtkNew<vtkImageData> mask;
    mask->SetExtent(box.begin.i, box.end.i - 1, box.begin.j, box.end.j - 1, box.begin.k, box.end.k - 1);
    mask->AllocateScalars(VTK_UNSIGNED_CHAR, 1);
    std::ranges::copy(regionOf(voxels, grid, box).inside, static_cast<std::uint8_t*>(mask->GetScalarPointer()));
    vtkNew<vtkMarchingCubes> cubes;
    cubes->SetInputData(mask);
    cubes->SetValue(0, 0.5);
    cubes->ComputeNormalsOff();
    cubes->ComputeScalarsOff();
    cubes->Update();

    vtkPolyData& surface = *cubes->GetOutput();
    const IndexMap toPatient(grid, Grid());
    vtkNew<vtkIdList> corners;
    for (vtkIdType cell = 0; cell < surface.GetNumberOfPolys(); ++cell) {
        surface.GetPolys()->GetCellAtId(cell, corners);
        Triangle triangle{};
        for (int n = 0; n < 3; ++n) surface.GetPoint(corners->GetId(n), triangle[n].data());
        for (Position& at : triangle) at = toPatient(at);
        if (determinantOf(grid) < 0) std::swap(triangle[1], triangle[2]);
        writeFacet(stream, triangle);
    }
    return surface.GetNumberOfPolys();
}

void writeStl(const std::filesystem::path& file, const OutgoingSegments& out) {
    const Segmentation& segmentation = out.segmentation;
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

}  // namespace

SegmentFormat stlFormat() { return {.endings = {".stl"}, .write = writeStl}; }

}  // namespace limn::io
