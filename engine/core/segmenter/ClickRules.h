#pragma once

#include <functional>
#include <vector>

#include "engine/core/edit/Protection.h"
#include "engine/core/segmenter/Segmenter.h"

// Turns a model's advice into an edit, under rules that hold for every model:
// 1. What a click or a scribble points at takes the label, or loses it. A box or a lasso forces no voxel: in its own
//    slice nothing outside it changes, and nothing at all outside a 3D box.
// 2. Including only adds to that label, and excluding only takes from it.
// 3. The changed voxels form one 26-connected piece with what the user pointed at. For a box or a lasso it is the
//    piece with most voxels inside it, of the advice together with any labelled structure that it encloses again.
// 4. The model overturns nothing that a lock or the overwrite rule keeps, no voxel set by hand and no earlier seed.
// 5. Each is one edit, and the same whatever the file's axis order.
// All of these throw Error on bad input, and when a lock leaves them nothing to do.
namespace limn {

/// Gives the prompt its id. For `choice` and `logOdds`, see PromptRequest.
[[nodiscard]] Plan planPrompt(const Draft& draft, const LabelScheme& labels, Prompt prompt, InferenceSession& model,
                              const OverwriteRule& rule = {}, int choice = 0, const LogOdds& logOdds = {});

using Paths = std::vector<std::vector<VoxelIndex>>;
using Grower =
    std::function<Region(const Image&, const std::vector<VoxelIndex>& inside, const std::vector<VoxelIndex>& outside)>;

/// Adds the `inside` paths to the label, with what grows from them. It gains nothing on the `outside` paths.
[[nodiscard]] Plan planGrowth(const Draft& draft, const Image& image, const LabelScheme& labels, LabelValue label,
                              const Paths& inside, const Paths& outside, const Grower& grow,
                              const OverwriteRule& rule = {});

}  // namespace limn
