#include "engine/core/segmenter/Seeds.h"

#include "engine/core/edit/Protection.h"

namespace limn {

std::vector<Seed> seedsOf(const PromptRequest& request) {
    const Layer& layer = request.layer;
    const Change change{request.prompt.label, request.prompt.include};
    const Guidance guidance = guidanceOf(request.prompt, layer.grid());
    // A box or a lasso changes nothing by itself. Its seeds count where the mask is as it is at the anchor.
    std::vector<VoxelIndex> likeAnchor{request.anchor};
    for (const Seed& seed : guidance.seeds)
        if (layer.at(seed.voxel) == layer.at(request.anchor)) likeAnchor.push_back(seed.voxel);
    const Spans changing = request.prompt.encloses() ? spansOf(likeAnchor, layer.grid()) : request.pointedAt;

    std::vector<Seed> seeds;
    for (const std::vector<Seed>& group : {layer.hints(), guidance.hints, layer.seeds(), guidance.seeds})
        for (const Seed& seed : group) {
            const bool isAnchor = seed.voxel == request.anchor && seed.label == change.label;
            const LabelValue held =
                contains(changing, seed.voxel, layer.grid()) ? change.result() : layer.at(seed.voxel);
            if (!isAnchor && agrees(seed, held) && findLabel(request.labels, seed.label) != nullptr)
                seeds.push_back(seed);
        }
    seeds.push_back({request.anchor, change.label, change.include});
    return seeds;
}

}  // namespace limn
