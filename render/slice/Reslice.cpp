#include "render/slice/Reslice.h"

#include <vtkAOSDataArrayTemplate.h>
#include <vtkImageData.h>
#include <vtkImageReslice.h>
#include <vtkNew.h>
#include <vtkPointData.h>

#include <algorithm>

#include "engine/core/platform/CpuBudget.h"

namespace limn::render {
namespace {

template <class Value>
void resliceWithVtk(vtkImageReslice& filter, const Value* volume, const Grid& grid, const SlicePlane& plane, int slice,
                    std::vector<Value>& into) {
    vtkNew<vtkAOSDataArrayTemplate<Value>> voxels;
    constexpr int staysOurs = 1;
    voxels->SetArray(const_cast<Value*>(volume), static_cast<vtkIdType>(grid.voxelCount()),
                     staysOurs);  // NOLINT: only read.
    vtkNew<vtkImageData> input;
    input->SetDimensions(grid.size.data());
    input->GetPointData()->SetScalars(voxels);

    // Both are measured in their own voxels.
    const Vector3 origin = plane.exactVoxel(0, 0, slice);
    const auto stepTo = [&](int column, int row, int next) {
        return plus(plane.exactVoxel(column, row, slice + next), origin, -1);
    };
    // VTK shifts a slab by one slice if it runs backwards along an axis of the volume.
    const Vector3 across = stepTo(0, 0, dot(stepTo(0, 0, 1), {1, 1, 1}) < 0 ? -1 : 1);
    filter.SetInputData(input);
    filter.SetResliceAxesDirectionCosines(stepTo(1, 0, 0).data(), stepTo(0, 1, 0).data(), across.data());
    filter.SetResliceAxesOrigin(origin.data());
    filter.SetOutputOrigin(0, 0, 0);
    filter.SetOutputSpacing(1, 1, 1);
    filter.SetOutputExtent(0, plane.columns() - 1, 0, plane.rows() - 1, 0, 0);
    filter.SetEnableSMP(false);  // The meshes keep that to one thread.
    filter.SetNumberOfThreads(usableCores());
    filter.Update();
    std::copy_n(static_cast<const Value*>(filter.GetOutput()->GetScalarPointer()), into.size(), into.begin());
}

std::size_t pixelsIn(const SlicePlane& plane) { return static_cast<std::size_t>(plane.columns()) * plane.rows(); }

}  // namespace

void reslice(const Image& image, int channel, const SlicePlane& plane, int slice, std::vector<float>& into) {
    into.resize(pixelsIn(plane));
    if (!plane.isOblique() && plane.slabSlices() == 1)
        return plane.extract(image.channel(channel).data(), slice, into.data());
    constexpr std::array modes{VTK_IMAGE_SLAB_MAX, VTK_IMAGE_SLAB_MIN, VTK_IMAGE_SLAB_MEAN};
    vtkNew<vtkImageReslice> filter;
    filter->SetInterpolationMode(plane.isOblique() ? VTK_RESLICE_LINEAR : VTK_RESLICE_NEAREST);
    filter->SetBackgroundLevel(image.min);
    filter->SetSlabMode(modes.at(static_cast<std::size_t>(plane.slab())));
    filter->SetSlabNumberOfSlices(plane.slabSlices());
    resliceWithVtk(*filter, image.channel(channel).data(), image.grid, plane, slice, into);
}

void reslice(const LabelMap& mask, const SlicePlane& plane, int slice, std::vector<LabelValue>& into) {
    into.resize(pixelsIn(plane));
    if (!plane.isOblique()) return plane.extract(mask.voxels.data(), slice, into.data());
    const vtkNew<vtkImageReslice> filter;
    resliceWithVtk(*filter, mask.voxels.data(), mask.grid, plane, slice, into);
}

VoxelIndex voxelSeenAt(const Image& image, int channel, const SlicePlane& plane, SlicePoint point, int slice) {
    const auto rank = [&](VoxelIndex voxel) {
        const float value = image.channel(channel)[image.grid.offsetOf(voxel)];
        return plane.slab() == Reformat::Slab::Minimum ? -value : value;
    };
    VoxelIndex seen = plane.nearestVoxel(point, slice);
    const int reach = plane.slab() == Reformat::Slab::Mean ? 0 : plane.slabSlices() / 2;
    for (int other = slice - reach; other <= slice + reach; ++other)
        if (plane.contains(point, other) && rank(plane.nearestVoxel(point, other)) > rank(seen))
            seen = plane.nearestVoxel(point, other);
    return seen;
}

}  // namespace limn::render
