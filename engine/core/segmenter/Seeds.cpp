#include "engine/core/segmenter/Seeds.h"

#include "engine/core/edit/Protection.h"

namespace limn {

std::vector<Seed> seedsOf(const PromptRequest& request) {
    const Draft& draft = request.draft;
    const Change change{request.prompt.label, request.prompt.include};
    const Guidance guidance = guidanceOf(request.prompt, draft.grid());
    std::vector<Seed> seeds;
    for (const std::vector<Seed>& group : {draft.hints(), guidance.hints, draft.seeds(), guidance.seeds})
        for (const Seed& seed : group) {
            const bool isAnchor = seed.voxel == request.anchor && seed.label == change.label;
            const LabelValue held =
                contains(request.pointedAt, seed.voxel, draft.grid()) ? change.result() : draft.mask().at(seed.voxel);
            if (!isAnchor && agrees(seed, held) && findLabel(request.labels, seed.label) != nullptr)
                seeds.push_back(seed);
        }
    seeds.push_back({request.anchor, change.label, change.include});
    return seeds;
}

}  // namespace limn
