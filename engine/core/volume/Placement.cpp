#include <algorithm>
#include <cmath>
#include <format>

#include "engine/core/Error.h"
#include "engine/core/geometry/IndexMap.h"
#include "engine/core/volume/Segments.h"

namespace limn {
namespace {

struct Losses {
    std::size_t labelled = 0, outside = 0, changed = 0;
};

LabelMap resampled(const LabelMap& source, const Box& labelled, const Grid& onto) {
    const IndexMap back(onto, source.grid);
    const Box box = IndexMap(source.grid, onto).boxReachedBy(labelled);
    LabelMap target(onto);
    for (int k = box.begin.k; k < box.end.k; ++k)
        for (int j = box.begin.j; j < box.end.j; ++j)
            for (int i = box.begin.i; i < box.end.i; ++i)
                if (const auto from = back.nearest({i, j, k})) target.at({i, j, k}) = source.at(*from);
    return target;
}

void placeLayer(Segmentation& all, const std::vector<std::size_t>& layer, const Grid& onto, Losses& losses) {
    LabelMap source(all.grid);
    LabelScheme numbered;
    Box labelled;
    for (const std::size_t index : layer) {
        numbered.push_back({.name = {}, .value = static_cast<LabelValue>(numbered.size() + 1)});
        paint(source, all.segments[index].voxels, numbered.back().value);
        labelled = labelled.united(boxOf(all.segments[index].voxels, all.grid));
    }
    const LabelMap target = resampled(source, labelled, onto);
    Segmentation placed = segmentsOf(target, numbered);
    const IndexMap forth(all.grid, onto);
    for (std::size_t n = 0; n < layer.size(); ++n) {
        Spans& voxels = all.segments[layer[n]].voxels;
        for (const Span span : voxels)
            for (VoxelIndex voxel = span.first(all.grid); voxel.i < span.end; ++voxel.i) {
                const auto to = forth.nearest(voxel);
                ++losses.labelled;
                losses.outside += to ? 0 : 1;
                losses.changed += to && target.at(*to) != numbered[n].value ? 1 : 0;
            }
        if (!voxels.empty() && placed.segments[n].voxels.empty()) {
            const Segment& lost = all.segments[layer[n]];
            all.notes.push_back(std::format(R"(Nothing is left of "{}".)",
                                            lost.name.empty() ? std::format("label {}", lost.value) : lost.name));
        }
        voxels = std::move(placed.segments[n].voxels);
        all.segments[layer[n]].contours = {};
    }
}

}  // namespace

Segmentation placedOn(Segmentation segmentation, const Grid& onto) {
    const Grid own = segmentation.grid;
    if (!onto.matches(own)) {
        Losses losses;
        const auto earlierNotes = std::ssize(segmentation.notes);
        for (const auto& layer : layersOf(segmentation)) placeLayer(segmentation, layer, onto, losses);
        if (losses.labelled > 0 && losses.outside == losses.labelled)
            throw Error(
                std::format("all of its {} labelled voxels lie outside the image. Is it of another scan? The "
                            "label has {}; the image has {}.",
                            losses.labelled, describe(own), describe(onto)));
        const auto note = [&](const std::string& text) {
            segmentation.notes.insert(segmentation.notes.begin() + earlierNotes, text);
        };
        if (losses.outside > 0)
            note(std::format("{} of its {} labelled voxels lie outside the image and are dropped.", losses.outside,
                             losses.labelled));
        if (losses.labelled > 0 && !IndexMap(own, onto).movesWholeVoxels())
            note(
                std::format("It is on another grid than the image, and is resampled to the nearest voxel: {} of its "
                            "{} labelled voxels lose their label by that.",
                            losses.changed, losses.labelled));
    }
    segmentation.grid = onto;
    return segmentation;
}

}  // namespace limn
