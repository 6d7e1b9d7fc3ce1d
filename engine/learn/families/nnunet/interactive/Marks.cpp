#include "engine/learn/families/nnunet/interactive/Marks.h"

#include <algorithm>

#include "engine/learn/families/nnunet/networks/Networks.h"

namespace limn::learn::nnunet {
namespace {

Mark markOf(int channel, const Region& region) {
    return {channel, region.box, {region.inside.begin(), region.inside.end()}};
}

/// The axis across the slice that a shape lies in, or is thinnest across. The first of the network's wins a tie.
int normalOf(const Box& box) {
    return std::ranges::min({2, 1, 0}, {}, [&](int axis) { return box.extent(axis); });
}

Mark scribbleOf(const Region& path, const Pipeline& pipeline) {
    Box brush = Box::around({});
    for (int axis = 0; axis < 3; ++axis)
        if (const int width = pipeline.scribbleWidth[2 - axis]; axis != normalOf(path.box)) {
            brush.begin[axis] = -(width - 1) / 2;
            brush.end[axis] = width / 2 + 1;
        }
    const auto moved = [](VoxelIndex at, VoxelIndex by, int less = 0) {
        return VoxelIndex{at.i + by.i - less, at.j + by.j - less, at.k + by.k - less};
    };
    Region stroke({moved(path.box.begin, brush.begin), moved(path.box.end, brush.end, 1)});
    forEachVoxel(path.box, [&](VoxelIndex at) {
        if (path.contains(at))
            forEachVoxel(brush, [&](VoxelIndex by) { stroke.inside[stroke.box.offsetOf(moved(at, by))] = 1; });
    });
    return markOf(6, stroke);
}

Mark includingMark(const Prompt& prompt, const Grid& order, const Grid& scan, const Pipeline& pipeline) {
    Box box = Orientation(order).toUpright(prompt.bounds());
    if (const int radius = pipeline.pointRadius; prompt.kind == PromptKind::Click)
        return {4, box.grown({radius, radius, radius}), pointStamp(radius)};
    if (prompt.kind == PromptKind::Scribble)
        return scribbleOf(turnedRegion(guidanceOf(prompt, scan).forced, order), pipeline);
    if (prompt.kind == PromptKind::Lasso) return markOf(2, turnedRegion(guidanceOf(prompt, scan).enclosed, order));
    if (const int normal = normalOf(box); std::ranges::count(pipeline.interactions, "bbox3d") == 0) {
        box.begin[normal] += box.extent(normal) / 2;
        box.end[normal] = box.begin[normal] + 1;
    }
    return {2, box, std::vector<float>(box.voxelCount(), 1)};
}

}  // namespace

Region turnedRegion(const Spans& spans, const Grid& order) {
    const Orientation orientation(order);
    Region region(orientation.toUpright(boxOf(spans, order)));
    for (const Span span : spans)
        for (VoxelIndex at = span.first(order); at.i < span.end; ++at.i)
            region.inside[region.box.offsetOf(orientation.toUpright(at))] = 1;
    return region;
}

std::vector<Mark> marksOf(const PromptRequest& request, const Grid& order, const Pipeline& pipeline) {
    std::vector<Prompt> prompts = request.layer.prompts();
    // A click that the user has since contradicted would only mislead.
    std::erase_if(prompts, [&](const Prompt& prompt) {
        const VoxelIndex at = prompt.points.front();
        const bool stands = at != request.anchor && agrees({at, prompt.label, prompt.include}, request.layer.at(at));
        return prompt.label != request.prompt.label || (prompt.kind == PromptKind::Click && !stands);
    });
    prompts.push_back(request.prompt);
    std::vector<Mark> marks;
    for (const Prompt& prompt : prompts) {
        for (Mark& earlier : marks)
            for (float& value : earlier.values) value *= static_cast<float>(pipeline.decay);
        marks.push_back(includingMark(prompt, order, request.layer.grid(), pipeline));
        marks.back().channel += prompt.include ? 0 : 1;
    }
    return marks;
}

}  // namespace limn::learn::nnunet
