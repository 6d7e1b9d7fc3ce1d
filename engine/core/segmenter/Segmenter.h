#pragma once

#include <functional>
#include <vector>

#include "engine/core/segmenter/ModelInfo.h"
#include "engine/core/volume/Image.h"
#include "engine/core/volume/Region.h"

namespace limn {

/// A voxel that belongs to a label, or does not. Every kind of prompt reaches a model as seeds.
struct Seed {
    VoxelIndex voxel;
    LabelValue label = 0;
    bool include = true;
};

/// One prompt, with what a model may know about the case. Voxels and values are the case's own.
struct PromptRequest {
    const Image& image;
    const LabelMap& mask;  ///< Before the prompt.
    const LabelScheme& labels;
    Seed anchor;              ///< Says which label is to gain or lose voxels, and where the change must hang together.
    std::vector<Seed> seeds;  ///< Of every prompt so far, this one and its anchor included.
    Box promptBox;            ///< What this prompt spans: a single voxel for a click.
    Box labelBox;             ///< Tight around the label's piece that is nearest to the anchor; empty if none.
};

/// Called with the share of the work that is done.
using Progress = std::function<void(double)>;

/// A loaded model. Used from one thread at a time.
class Segmenter {
public:
    virtual ~Segmenter() = default;

    [[nodiscard]] virtual const ModelInfo& info() const = 0;

    /// Does on this thread what would slow the first click down. It costs nothing the second time.
    virtual void warmUp() {}

    /// The segmentation without clicks, on the image's grid, in the values of `info().labels`.
    /// Throws Error if the model is class-agnostic or was trained on another number of channels.
    [[nodiscard]] virtual LabelMap propose(const Image& image, const Progress& progress) = 0;

    /// The voxels that the model would give to the anchor's label, or take from it. This is only advice:
    /// it may hold voxels that already agree, or strays. The click rules decide what changes.
    [[nodiscard]] virtual Region answer(const PromptRequest& question) = 0;
};

}  // namespace limn
