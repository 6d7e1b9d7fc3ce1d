#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/core/volume/Flattened.h"
#include "engine/core/volume/Label.h"
#include "engine/core/volume/Spans.h"

// What every segmentation format is read into and written from. Unlike a label map's labels, segments may overlap.
// They are held as spans, so a hundred of them in a large scan take a few megabytes.
namespace limn {

struct Segment {
    std::string name{};                    ///< UTF-8. Empty if the file gives none; it is then matched by its value.
    LabelValue value = 0;                  ///< Its number in the file, or 0. Values may repeat, and names too.
    std::array<std::uint8_t, 3> colour{};  ///< RGB. Black if the file gives none.
    Spans voxels{};                        ///< In rising order, as `append` and `united` keep them. May be empty.
    std::string terminology{}, roiType{};  ///< As in Label.
    Contours contours{};                   ///< If it was drawn as such, and its voxels have not changed since.
};

struct Segmentation {
    Grid grid;  ///< Its own, which need not be its image's.
    std::vector<Segment> segments{};
    std::vector<std::string> notes{};  ///< What was noticed, changed or lost on the way, as sentences.
};

/// A segment for each label of the scheme, empty or not, and then an unnamed one for each other value of the mask.
[[nodiscard]] Segmentation segmentsOf(const LabelMap& mask, const LabelScheme& scheme,
                                      const SpansByLabel& overlapping = {});

/// The same segments on another grid. Flips, axis swaps, crops and padding move whole voxels and lose nothing; any
/// other grid is resampled to the nearest voxel. A note counts the labelled voxels that are dropped or would not come
/// back. Throws Error, without a file's name, if there are labelled voxels and all of them lie outside `onto`.
[[nodiscard]] Segmentation placedOn(Segmentation segmentation, const Grid& onto);

/// Gives each segment the value of the scheme's label of that name. A new name keeps its own value where that is
/// free. A note says how many voxels overlapped; with Overlap::Refuse an Error, without a file's name, says so.
[[nodiscard]] Flattened flatten(const Segmentation& segmentation, const LabelScheme& scheme,
                                Overlap overlap = Overlap::Smaller);

/// Leaves one label a voxel, as a network needs. Derived labels go, and of the others the smallest keeps a voxel. What
/// each loses by that is `covered`.
void makeLearnable(Flattened& labels);

/// Whether any voxel is in two segments.
[[nodiscard]] bool overlaps(const Segmentation& segmentation);

/// The segments' indices, in groups within which none overlap. There is at least one group.
[[nodiscard]] std::vector<std::vector<std::size_t>> layersOf(const Segmentation& segmentation);

void paint(LabelMap& mask, const Spans& voxels, LabelValue value);

/// What each segment is called in the scheme. Where a file has names, a bare value is not taken for a named label.
[[nodiscard]] LabelScheme labelsOf(const std::vector<Segment>& segments, const LabelScheme& scheme);

/// Whether the scheme gives each of these names the same value.
[[nodiscard]] bool keepTheirValues(const LabelScheme& names, const LabelScheme& scheme);

/// Adds the names that the scheme lacks, but no "background". Each keeps its own value where that is free.
[[nodiscard]] LabelScheme withNames(LabelScheme scheme, const LabelScheme& labels);

}  // namespace limn
