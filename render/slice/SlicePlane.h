#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "engine/core/geometry/IndexMap.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/geometry/Reformat.h"

namespace limn::render {

/// Numbered by the upright axis that the plane cuts across.
enum class Plane : std::uint8_t { Sagittal, Coronal, Axial };

/// Millimetres from a slice's top left corner, rightwards and downwards.
struct SlicePoint {
    double x = 0, y = 0;
    bool operator==(const SlicePoint&) const = default;
};

/// How a stack of slices lies on the screen in radiological orientation. Voxels are in the file's order. The slices are
/// the scan's own or, if the plane is oblique, those of a finer grid that is turned with it and holds the whole scan.
class SlicePlane {
public:
    SlicePlane(Plane plane, const Orientation& orientation, const Reformat& reformat = {});

    [[nodiscard]] bool isOblique() const { return turned_.has_value(); }
    [[nodiscard]] int columns() const { return grid_.size[across_]; }
    [[nodiscard]] int rows() const { return grid_.size[down_]; }
    [[nodiscard]] int slices() const { return grid_.size[normal_]; }
    [[nodiscard]] SlicePoint voxelMm() const { return {grid_.spacingMm[across_], grid_.spacingMm[down_]}; }
    [[nodiscard]] double sliceMm() const { return grid_.spacingMm[normal_]; }
    [[nodiscard]] SlicePoint sizeMm() const { return {columns() * voxelMm().x, rows() * voxelMm().y}; }
    /// The file's axis that the slices are stacked along, or were before they were turned.
    [[nodiscard]] int fileAxis() const { return orientation_.fileAxis(normal_); }
    /// How many slices make up a slab, around the one that is shown. It is odd.
    [[nodiscard]] int slabSlices() const { return slabSlices_; }
    [[nodiscard]] Reformat::Slab slab() const { return slab_; }

    /// Slices are counted towards the patient's left, back and head.
    [[nodiscard]] int sliceOf(VoxelIndex voxel) const;
    /// Whether the slice passes through the voxel, which an oblique one may do for several.
    [[nodiscard]] bool shows(VoxelIndex voxel, int slice) const;
    [[nodiscard]] bool cuts(const Box& box, int slice) const;

    [[nodiscard]] bool contains(SlicePoint point, int slice) const;
    [[nodiscard]] VoxelIndex nearestVoxel(SlicePoint point, int slice) const;
    /// In the file's voxels, whose centres are whole numbers.
    [[nodiscard]] Vector3 exactVoxel(SlicePoint point, int slice) const;
    /// The same for the centre of a column and a row.
    [[nodiscard]] Vector3 exactVoxel(int column, int row, int slice) const;
    [[nodiscard]] SlicePoint centreOf(VoxelIndex voxel) const;

    /// These two are in LPS. The second also gives the slice, as a fraction.
    [[nodiscard]] Vector3 inPatient(SlicePoint point, int slice) const;
    [[nodiscard]] std::pair<SlicePoint, double> placeOf(const Vector3& inPatient) const;
    /// These two are in the terms of Reformat::axes.
    [[nodiscard]] Vector3 directionOf(SlicePoint step) const;
    [[nodiscard]] SlicePoint stepAlong(const Vector3& direction) const;

    /// The patient's directions at the left, right, top and bottom. An oblique one has two letters.
    [[nodiscard]] std::array<std::string, 4> letters() const;

    /// Writes each voxel of one of the scan's own slices, row by row from the top left.
    template <class Value>
    void extract(const Value* volume, int slice, Value* out) const {
        const std::ptrdiff_t step = orientation_.fileStride(across_);
        const int width = columns();
        VoxelIndex start;
        start[normal_] = slice;
        for (int row = 0; row < rows(); ++row) {
            start[down_] = headUp() ? rows() - 1 - row : row;
            const Value* first = volume + orientation_.fileOffset(start);
            for (int column = 0; column < width; ++column) *out++ = first[column * step];
        }
    }

private:
    struct Turned {
        IndexMap toUpright, fromUpright;
    };

    void turnTo(Vector3 normal);
    [[nodiscard]] bool headUp() const { return down_ == 2; }
    /// On `grid_`.
    [[nodiscard]] Vector3 positionOf(SlicePoint point, double slice) const;
    [[nodiscard]] Vector3 positionOf(VoxelIndex voxel) const;
    [[nodiscard]] SlicePoint pointOf(const Vector3& position) const;
    [[nodiscard]] Vector3 inFile(Vector3 position) const;

    Orientation orientation_;
    int normal_, across_, down_;  ///< Upright axes.
    Grid grid_;
    Reformat::Axes axes_ = Reformat::upright;
    std::optional<Turned> turned_;
    int slabSlices_;
    Reformat::Slab slab_;
};

}  // namespace limn::render
