#pragma once

#include <functional>
#include <memory>

#include "engine/learn/Learn.h"
#include "engine/learn/runtime/data/SamplingGrid.h"
#include "engine/learn/runtime/kernels/Clicks.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn {

/// For a model of named labels, which works at the spacing that it was trained at.
[[nodiscard]] std::unique_ptr<Segmenter> makePlannedSegmenter(const Model& model, const Device& device,
                                                              const WindowSettings& windows = {});
/// For a class-agnostic model, which works at whatever scale the object needs.
[[nodiscard]] std::unique_ptr<Segmenter> makeZoomingSegmenter(const Model& model, const Device& device);

/// For a model that squeezes the whole scan into one patch, as DeepEdit does.
[[nodiscard]] std::unique_ptr<Segmenter> makeResizingSegmenter(const Model& model, const Device& device);

using SegmenterMaker = std::function<std::unique_ptr<Segmenter>(const Device&)>;
/// Works on a GPU, and on the CPU whenever that is full or has failed.
[[nodiscard]] std::unique_ptr<Segmenter> makeFallbackSegmenter(ModelInfo info, SegmenterMaker make, const Device& gpu,
                                                               Notify notify);

/// The question's seeds as the network sees them. `classOf` is indexed by stored value. A voxel that is excluded from
/// another label may well belong to this one, so only this label's exclusions count as background.
[[nodiscard]] std::vector<Click> clicksAt(const std::function<Size3(VoxelIndex)>& pointOf,
                                          const PromptRequest& question, const std::vector<std::uint8_t>& classOf);
[[nodiscard]] inline std::vector<Click> clicksOn(const SamplingGrid& lattice, const PromptRequest& question,
                                                 const std::vector<std::uint8_t>& classOf) {
    return clicksAt([&](VoxelIndex upright) { return lattice.nearest(upright); }, question, classOf);
}

}  // namespace limn::learn
