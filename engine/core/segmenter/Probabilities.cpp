#include "engine/core/segmenter/Probabilities.h"

#include <algorithm>

namespace limn {

LabelMap likeliestLabels(const Probabilities& probabilities) {
    LabelMap mask(probabilities.outputs.front().levels.grid);
    const auto certain = static_cast<int>(Probabilities::certain);
    for (std::size_t at = 0; at < mask.voxels.size(); ++at) {
        const Probabilities::Output* best = nullptr;
        int background = certain;
        for (const Probabilities::Output& output : probabilities.outputs) {
            const int level = output.levels.voxels[at];
            background -= level;
            if (probabilities.ofRegions
                    ? 2 * level > certain && (best == nullptr || output.precedence > best->precedence)
                    : best == nullptr || level > best->levels.voxels[at])
                best = &output;
        }
        if (best != nullptr && (probabilities.ofRegions || best->levels.voxels[at] > background))
            mask.voxels[at] = best->paints;
    }
    return mask;
}

}  // namespace limn
