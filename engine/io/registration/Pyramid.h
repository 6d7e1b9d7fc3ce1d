#pragma once

#include <array>
#include <span>
#include <stop_token>

#include "engine/core/volume/Image.h"

// The small, smooth copies of a scan that are registered in its place. In them, NaN stands for what was not measured.
namespace limn::io::registration {

/// How many voxels the smaller scan is reduced to, for the last stage.
inline constexpr double finestVoxels = 400e3;

/// The side of a cube of its volume.
[[nodiscard]] double sizeMm(const Grid& grid);
/// The side of the cubes of which that many would fill the grid.
[[nodiscard]] double spacingFor(const Grid& grid, double voxels);

/// The first channel, averaged over blocks of whole voxels of about that size.
[[nodiscard]] Image reduced(const Image& image, const Spans& unmeasured, double spacingMm, const std::stop_token& stop);
/// From 0 to 1 and most of the way to a flat histogram, so that the bins tell fat from muscle beside bone or a hot
/// lesion. Its `max` stays 0 if it is blank.
[[nodiscard]] Image equalised(Image image);
/// Reduced, and smoothed to suit that spacing.
[[nodiscard]] Image levelOf(const Image& image, double spacingMm, const std::stop_token& stop);
[[nodiscard]] Image blurred(Image image, double sigmaMm);

/// A Gaussian, for values on that grid. It is mirrored at the edges, which makes it its own transpose.
void smooth(std::span<float> values, const Grid& grid, double sigmaMm);

}  // namespace limn::io::registration
