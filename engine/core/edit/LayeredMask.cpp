#include "engine/core/edit/LayeredMask.h"

#include <algorithm>
#include <utility>

#include "engine/core/volume/Segments.h"

namespace limn {

LayeredMask::LayeredMask(LabelMap shared, const SpansByLabel& overlapping)
    : shared_(std::move(shared)), extents_(shared_) {
    for (const auto& [label, voxels] : overlapping) {
        separate(label);
        applyToOverlapping(label, {}, voxels);
    }
}

bool LayeredMask::isAllShared() const {
    return std::ranges::all_of(overlapping_, [](const auto& layer) { return layer.second.empty(); });
}

Spans LayeredMask::voxelsOf(LabelValue label) const {
    if (const auto own = overlapping_.find(label); own != overlapping_.end()) return own->second;
    return selected(shared_, spansOf(extents_.box(label), grid()), [&](LabelValue held) { return held == label; });
}

bool LayeredMask::holds(LabelValue label, VoxelIndex voxel) const {
    const auto own = overlapping_.find(label);
    return own != overlapping_.end() ? contains(own->second, voxel, grid()) : shared_.at(voxel) == label;
}

std::vector<LabelValue> LayeredMask::labelsAt(VoxelIndex voxel) const {
    std::vector<LabelValue> labels;
    if (shared_.at(voxel) != 0) labels.push_back(shared_.at(voxel));
    for (const auto& [label, voxels] : overlapping_)
        if (contains(voxels, voxel, grid())) labels.push_back(label);
    std::ranges::stable_sort(labels, {}, [this](LabelValue label) { return extents_.voxelCount(label); });
    return labels;
}

std::map<LayerId, std::vector<Run>> LayeredMask::byLayer(std::span<const Run> runs) const {
    std::map<LayerId, std::vector<Run>> layers;
    for (const Run& run : runs) {
        const LayerId from = layerOf(run.before != 0 ? run.before : run.after);
        const LayerId to = run.after != 0 ? layerOf(run.after) : from;
        layers[from].push_back(run);
        if (from == to) continue;
        layers[from].back().after = 0;
        layers[to].emplace_back(run).before = 0;
    }
    return layers;
}

void LayeredMask::apply(std::span<const Run> runs) {
    for (const auto& [layer, own] : byLayer(runs)) {
        Spans lost, gained;
        for (const Run& run : own)
            if (layer == sharedLayer)
                applyToShared(run);
            else
                append(run.after == layer ? gained : lost, spanOf(run, grid()));
        if (layer != sharedLayer) applyToOverlapping(layer, lost, gained);
    }
}

void LayeredMask::separate(LabelValue label) {
    if (overlapping_.contains(label)) return;
    Spans voxels = voxelsOf(label);
    paint(shared_, voxels, 0);
    overlapping_[label] = std::move(voxels);
}

// Both count by the mask's own voxels, in case a stored history meets a starting label that has changed on disk.
void LayeredMask::applyToShared(const Run& run) {
    forEachValue(shared_, spanOf(run, grid()),
                 [&](Span same, LabelValue held) { extents_.relabel(same, held, run.after); });
    std::fill_n(&shared_.voxels[run.offset], run.length, run.after);
}

void LayeredMask::applyToOverlapping(LabelValue label, const Spans& lost, const Spans& gained) {
    Spans& voxels = overlapping_.at(label);
    for (const Span span : intersected(lost, voxels)) extents_.relabel(span, label, 0);
    for (const Span span : without(gained, voxels)) extents_.relabel(span, 0, label);
    amend(voxels, lost, gained);
}

SpansByLabel emptyLayersOf(const LabelScheme& scheme) {
    SpansByLabel layers;
    for (const Label& label : scheme)
        if (label.overlaps) layers[label.value];
    return layers;
}

}  // namespace limn
