#include "engine/core/volume/Nesting.h"

#include <algorithm>
#include <utility>

namespace limn {

LabelScheme withNestingOf(LabelScheme scheme, const std::vector<Segment>& segments) {
    const auto learned = [&](const Segment& segment) {
        const Label* label = findLabel(scheme, segment.value);
        return label != nullptr && !label->derivation && !segment.voxels.empty() ? label : nullptr;
    };
    for (const Segment& inner : segments)
        for (const Segment& outer : segments) {
            const Label *own = learned(inner), *other = learned(outer);
            if (own == nullptr || other == nullptr || own == other || !(own->overlaps || other->overlaps)) continue;
            const std::size_t size = voxelCount(inner.voxels),
                              shared = voxelCount(intersected(inner.voxels, outer.voxels));
            std::vector<LabelValue>& within = scheme[own - scheme.data()].within;
            if (2 * shared < size) std::erase(within, outer.value);
            if (10 * shared < 9 * size || size >= voxelCount(outer.voxels)) continue;
            if (std::ranges::count(within, outer.value) == 0) within.push_back(outer.value);
            std::erase(scheme[other - scheme.data()].within, inner.value);
        }
    return scheme;
}

std::vector<LabelValue> partsOf(LabelValue label, const LabelScheme& scheme) {
    std::vector<LabelValue> parts{label};
    for (std::size_t next = 0; next < parts.size(); ++next)
        for (const Label& inner : scheme)
            if (std::ranges::count(inner.within, parts[next]) > 0 && std::ranges::count(parts, inner.value) == 0)
                parts.push_back(inner.value);
    return parts;
}

LabelScheme nestedOverlapping(LabelScheme scheme) {
    for (Label& label : scheme) label.overlaps |= !std::exchange(label.within, {}).empty();
    return scheme;
}

Segmentation nestedSegmentsOf(const LabelMap& proposal, const LabelScheme& scheme) {
    const Segmentation apart = segmentsOf(proposal, scheme);
    Segmentation whole = apart;
    for (Segment& segment : whole.segments)
        for (const LabelValue part : partsOf(segment.value, scheme))
            if (part != segment.value)
                segment.voxels =
                    united(segment.voxels, std::ranges::find(apart.segments, part, &Segment::value)->voxels);
    return whole;
}

}  // namespace limn
