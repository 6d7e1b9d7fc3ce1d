#pragma once

#include <array>
#include <vector>

#include "engine/core/volume/Spans.h"

// Between polygons and the pixels of one slice. Pixel centres are at whole numbers, and a span's row is its j.
namespace limn::io::dicom {

using Polygon = std::vector<std::array<double, 2>>;

/// The pixels whose centres are inside an odd number of the polygons, so that one inside another is a hole.
[[nodiscard]] Spans filled(const std::vector<Polygon>& polygons, std::array<int, 2> size);

/// As planning systems mean plain closed contours: one that lies within another is a hole in it, or an island in that
/// hole. Those that cross or repeat each other are united.
[[nodiscard]] Spans filledAsNested(const std::vector<Polygon>& polygons, std::array<int, 2> size);

/// Runs along the pixels' edges, so that filling gives exactly the same pixels again. There is one polygon for each
/// piece: it reaches each of its holes through a channel of no width, which DICOM calls a keyhole.
[[nodiscard]] std::vector<Polygon> outlined(const Spans& pixels);

}  // namespace limn::io::dicom
