#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "engine/core/Error.h"
#include "engine/core/Progress.h"
#include "engine/core/edit/Layer.h"
#include "engine/core/segmenter/Capabilities.h"
#include "engine/core/segmenter/Evidence.h"
#include "engine/core/segmenter/Probabilities.h"
#include "engine/core/volume/Image.h"
#include "engine/core/volume/Region.h"

namespace limn {

/// Evidence::logOdds for one label.
using LogOdds = std::function<std::vector<float>(const Lattice&)>;

/// One prompt, with what a model may know about the case. Voxels and values are the case's own.
struct PromptRequest {
    Layer layer;  ///< That of the prompt's label, before this prompt, with the earlier prompts.
    const LabelScheme& labels;
    Prompt prompt;      ///< As the user drew it.
    VoxelIndex anchor;  ///< On a click or a scribble. Deep inside a box or a lasso, where the structure may not be.
    Spans pointedAt{};  ///< What a click or a scribble changes by itself, which the model may take as changed.
    Box labelBox{};     ///< Tight around the label's piece that is nearest to the anchor; empty if none.
    int choice = 0;     ///< Which of the model's answers is wanted, from the best on. See Capabilities::answers.
    LogOdds logOdds{};  ///< Of the prompt's label, if another model knows it.
};

/// A model's work on one scan. It refers to both, and holds what its requests have in common.
class InferenceSession {
public:
    virtual ~InferenceSession() = default;

    /// The segmentation without prompts, on the scan's grid, in the values of the model's labels.
    [[nodiscard]] virtual LabelMap propose(const Progress& progress) = 0;
    /// The same, with its probabilities.
    [[nodiscard]] virtual SoftProposal proposeSoftly(const Progress& /*progress*/) {
        throw Error("This model gives no probabilities.");
    }
    /// Says which of the model's labels are wanted, so that later proposals may skip the work for others.
    virtual void limitTo(const std::vector<LabelValue>& /*wanted*/) {}

    /// What lies behind that proposal, if the model `givesEvidence`. It costs nothing after `propose`, and else as
    /// much.
    [[nodiscard]] virtual std::shared_ptr<const Evidence> evidence(const Progress& /*progress*/) { return {}; }

    /// The voxels that the model would give to the prompt's label, or take from it. This is only advice:
    /// it may hold voxels that already agree, or strays. The click rules decide what changes.
    [[nodiscard]] virtual Region answer(const PromptRequest& /*request*/) {
        throw Error("This model takes no prompts.");
    }
};

/// A loaded model. Any thread may read what it says of itself. One at a time may use the rest, and its sessions.
class Segmenter {
public:
    virtual ~Segmenter() = default;

    [[nodiscard]] virtual const ModelInfo& info() const = 0;
    /// It must not be asked for anything else.
    [[nodiscard]] virtual Capabilities capabilities() const { return capabilitiesOf(info()); }

    /// Does what would slow this thread's first prompt down, on any scan. It costs nothing the second time.
    virtual void warmUp() {}

    /// Does the work that depends on the scan alone. Throws ForeignScan if the model cannot be given it.
    /// Once `stop` is requested it may return early, with a session that must not be used.
    [[nodiscard]] virtual std::unique_ptr<InferenceSession> prepare(const Image& scan, const std::stop_token& stop) = 0;
};

}  // namespace limn
