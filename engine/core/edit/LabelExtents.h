#pragma once

#include <array>
#include <map>
#include <vector>

#include "engine/core/volume/Spans.h"

namespace limn {

/// Where each label of a mask lies. It counts voxels plane by plane, so its boxes shrink again without a search.
class LabelExtents {
public:
    /// Throws Error if the mask has more than `mostLabels` values.
    explicit LabelExtents(const LabelMap& mask);

    void relabel(Span span, LabelValue from, LabelValue to);

    /// Tight; empty if the label has no voxels.
    [[nodiscard]] Box box(LabelValue label) const;
    [[nodiscard]] std::int64_t voxelCount(LabelValue label) const;
    /// That of its spans.
    [[nodiscard]] std::uint64_t digest(LabelValue label) const;
    /// Of the labels that have voxels, in rising order.
    [[nodiscard]] std::vector<LabelValue> values() const;

private:
    void count(Span span, LabelValue label, int sign);

    struct Extent {
        /// Voxels in each plane across j and k. Across i, the change from the plane before, as a span crosses many.
        std::array<std::vector<int>, 3> planes;
        std::int64_t voxels = 0;
        std::uint64_t digest = 0;
    };

    Grid grid_;
    std::map<LabelValue, Extent> extents_;
};

}  // namespace limn
