#include "render/surface/Mesh.h"

#include <vtkFlyingEdges3D.h>
#include <vtkImageData.h>
#include <vtkMatrix3x3.h>
#include <vtkNew.h>
#include <vtkPolyData.h>
#include <vtkPolyDataNormals.h>
#include <vtkSMPTools.h>
#include <vtkWindowedSincPolyDataFilter.h>

#include <algorithm>
#include <span>

namespace limn::render {
namespace {

int cellsAlong(const Box& box, const Steps& steps, int axis) {
    return (box.extent(axis) + steps[axis] - 1) / steps[axis];
}

// The share of each cell that the label fills, in a rim of empty cells that closes the surface.
void measureOccupancy(const ShownCase& shown, LabelValue label, const Box& box, const Steps& steps, vtkImageData& out) {
    const Box cells{{-1, -1, -1},
                    {cellsAlong(box, steps, 0) + 1, cellsAlong(box, steps, 1) + 1, cellsAlong(box, steps, 2) + 1}};
    out.SetExtent(-1, cells.end.i - 1, -1, cells.end.j - 1, -1, cells.end.k - 1);
    out.AllocateScalars(VTK_FLOAT, 1);
    const std::span shares(static_cast<float*>(out.GetScalarPointer()), cells.voxelCount());
    std::ranges::fill(shares, 0.0F);

    const float voxelShare = 1.0F / static_cast<float>(steps[0] * steps[1] * steps[2]);
    const int width = box.extent(0);
    std::vector<LabelValue> slice;
    for (int k = 0; k < box.extent(2); ++k) {
        const int fileK = box.begin.k + k;
        shown.copyMask(label, {{box.begin.i, box.begin.j, fileK}, {box.end.i, box.end.j, fileK + 1}}, slice);
        const LabelValue* voxel = slice.data();
        for (int j = 0; j < box.extent(1); ++j) {
            float* cell = &shares[cells.offsetOf({0, j / steps[1], k / steps[2]})];
            for (int i = 0; i < width; i += steps[0]) {
                const int count = std::min(steps[0], width - i);
                *cell++ += voxelShare * static_cast<float>(std::count(voxel, voxel + count, label));
                voxel += count;
            }
        }
    }
}

void placeInPatient(const Grid& grid, const Box& box, const Steps& steps, vtkImageData& cells) {
    const WorldPoint first = grid.pointAt(box.begin);
    std::array origin{first.x, first.y, first.z};
    for (int row = 0; row < 3; ++row)
        for (int axis = 0; axis < 3; ++axis)
            origin[row] += grid.direction[row * 3 + axis] * grid.spacingMm[axis] * (steps[axis] - 1) / 2;
    cells.SetOrigin(origin.data());
    cells.SetSpacing(grid.spacingMm[0] * steps[0], grid.spacingMm[1] * steps[1], grid.spacingMm[2] * steps[2]);
    cells.SetDirectionMatrix(grid.direction.data());
}

}  // namespace

Steps stepsFor(const Box& box, const Grid& grid, std::size_t maxCells) {
    Steps steps{1, 1, 1};
    const auto cells = [&](int axis) { return static_cast<std::size_t>(cellsAlong(box, steps, axis)); };
    while (cells(0) * cells(1) * cells(2) > maxCells)
        ++steps[std::ranges::min({0, 1, 2}, {}, [&](int axis) { return steps[axis] * grid.spacingMm[axis]; })];
    return steps;
}

Mesh buildMesh(const ShownCase& shown, LabelValue label, const Box& box, std::size_t maxCells) {
    if (box.empty()) return nullptr;
    // Meshes can wait: they must not take every core from a click.
    [[maybe_unused]] static const bool sequential = vtkSMPTools::SetBackend("Sequential");

    const Steps steps = stepsFor(box, shown.image().grid, maxCells);
    vtkNew<vtkImageData> cells;
    measureOccupancy(shown, label, box, steps, *cells);
    placeInPatient(shown.image().grid, box, steps, *cells);

    vtkNew<vtkFlyingEdges3D> contour;
    contour->SetInputData(cells);
    contour->SetValue(0, std::min(0.5, 0.9 / std::ranges::max(steps)));  // Keeps a sheet that is one voxel thick.
    contour->ComputeNormalsOff();
    contour->ComputeScalarsOff();
    contour->Update();
    const vtkIdType points = contour->GetOutput()->GetNumberOfPoints();
    if (points == 0) return nullptr;

    constexpr vtkIdType smallMesh = 300;  // Strong smoothing would shrink it to nothing.
    vtkNew<vtkWindowedSincPolyDataFilter> smooth;
    smooth->SetInputConnection(contour->GetOutputPort());
    smooth->SetNumberOfIterations(points < smallMesh ? 10 : 40);
    smooth->SetPassBand(points < smallMesh ? 1.0 : 0.02);
    smooth->NormalizeCoordinatesOn();

    vtkNew<vtkPolyDataNormals> normals;
    normals->SetInputConnection(smooth->GetOutputPort());
    normals->SplittingOff();
    normals->ConsistencyOff();
    normals->Update();

    Mesh mesh(vtkPolyData::New(), [](vtkPolyData* data) { data->Delete(); });
    mesh->ShallowCopy(normals->GetOutput());
    return mesh;
}

}  // namespace limn::render
