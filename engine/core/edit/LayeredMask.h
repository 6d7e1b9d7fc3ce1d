#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/core/edit/Edit.h"
#include "engine/core/edit/LabelExtents.h"

namespace limn {

/// The shared layer, or else the value of the one label that has the layer to itself.
using LayerId = LabelValue;
inline constexpr LayerId sharedLayer = 0;

/// A case's labels. Those that exclude each other share a label map. Each that may overlap is a set of spans, and so
/// costs by its outline and not by the scan.
class LayeredMask {
public:
    /// The map may still hold voxels of the overlapping labels. Throws Error if it has more than `mostLabels` values.
    explicit LayeredMask(LabelMap shared, const SpansByLabel& overlapping = {});

    [[nodiscard]] const Grid& grid() const { return shared_.grid; }
    [[nodiscard]] const LabelMap& shared() const { return shared_; }
    [[nodiscard]] const SpansByLabel& overlapping() const { return overlapping_; }
    [[nodiscard]] const LabelExtents& extents() const { return extents_; }
    [[nodiscard]] bool isAllShared() const;

    [[nodiscard]] LayerId layerOf(LabelValue label) const { return overlapping_.contains(label) ? label : sharedLayer; }
    [[nodiscard]] Spans voxelsOf(LabelValue label) const;
    [[nodiscard]] bool holds(LabelValue label, VoxelIndex voxel) const;
    /// The smallest first.
    [[nodiscard]] std::vector<LabelValue> labelsAt(VoxelIndex voxel) const;

    /// What runs do to each layer that they touch. In a layer, the labels of the others count as background.
    [[nodiscard]] std::map<LayerId, std::vector<Run>> byLayer(std::span<const Run> runs) const;
    void apply(std::span<const Run> runs);
    /// Gives a label a layer of its own. It keeps its voxels.
    void separate(LabelValue label);

private:
    void applyToShared(const Run& run);
    void applyToOverlapping(LabelValue label, const Spans& lost, const Spans& gained);

    LabelMap shared_;
    SpansByLabel overlapping_;
    LabelExtents extents_;
};

/// An empty layer for each of the scheme's labels that overlaps.
[[nodiscard]] SpansByLabel emptyLayersOf(const LabelScheme& scheme);

}  // namespace limn
