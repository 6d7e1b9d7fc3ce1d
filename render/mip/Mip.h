#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/core/geometry/Orientation.h"
#include "engine/core/geometry/Vectors.h"
#include "engine/core/volume/Image.h"
#include "render/case/Contrast.h"
#include "render/slice/SlicePlane.h"

namespace limn::render {

/// Maximum intensity projections of a scan, from all around its long axis. The head is up, and angle 0 looks from the
/// front. A large scan is pooled by its maxima first, so that no small focus is lost.
class Mip {
public:
    Mip(const Image& image, int channel);

    [[nodiscard]] int columns() const { return columns_; }
    [[nodiscard]] int rows() const { return cells_.size[2]; }
    [[nodiscard]] SlicePoint sizeMm() const { return {columns_ * stepMm_, rows() * cells_.spacingMm[2]}; }

    /// Row by row from the top left. High values are dark, as on film.
    [[nodiscard]] std::vector<std::uint8_t> picture(double radians, Contrast contrast) const;
    /// Where the maximum lies that a point of the picture shows, in LPS.
    [[nodiscard]] std::optional<Vector3> pick(double radians, SlicePoint point) const;
    [[nodiscard]] SlicePoint pointOf(double radians, const Vector3& inPatient) const;

private:
    /// Calls `visit(i, j)`, in cells and fractions of them, along a column's ray.
    template <class Visit>
    void trace(double radians, int column, const Visit& visit) const;
    [[nodiscard]] const float* lineAt(int i, int j) const;

    Grid cells_;                 ///< Upright.
    std::vector<float> maxima_;  ///< Head to foot varies fastest, so that a ray takes all rows at once.
    double stepMm_ = 1;
    int columns_ = 1;
};

}  // namespace limn::render
