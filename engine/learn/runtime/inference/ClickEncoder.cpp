#include "engine/learn/runtime/inference/ClickEncoder.h"

#include "engine/core/Error.h"
#include "engine/core/segmenter/Seeds.h"
#include "engine/core/volume/Scheme.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {

ClickEncoder::ClickEncoder(const PromptRequest& request, const LabelScheme& modelLabels)
    : classOf_(classesByName(namedAsIn(request.labels, modelLabels), modelLabels)) {
    const LabelValue label = request.prompt.label;
    classOf_.resize(std::max<std::size_t>(classOf_.size(), label + 1));
    if (modelLabels.empty()) classOf_[label] = 1;
    target_ = classOf_[label];
    if (target_ == 0) throw Error("The model has not learned this label.");

    const Orientation orientation(request.layer.grid());
    for (const Seed& seed : seedsOf(request)) {
        // A voxel that is excluded from another label may well belong to this one.
        if (!seed.include && seed.label != label) continue;
        const auto [x, y, z] = orientation.toUpright(seed.voxel);
        upright_.push_back({x, y, z, seed.include && seed.label < classOf_.size() ? classOf_[seed.label] : 0});
    }
}

std::vector<Click> ClickEncoder::at(const std::function<Size3(VoxelIndex)>& pointOf) const {
    const Click& anchor = upright_.back();
    const Size3 atAnchor = pointOf({anchor.x, anchor.y, anchor.z});
    std::vector<Click> clicks;
    for (const Click& click : upright_) {
        const Size3 point = pointOf({click.x, click.y, click.z});
        // On a coarse grid an older click can fall on the anchor's own point and say the opposite.
        if (point != atAnchor || click.target == anchor.target)
            clicks.push_back({point.x, point.y, point.z, click.target});
    }
    return clicks;
}

}  // namespace limn::learn
