#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/learn/families/limn/starter/WindowInputs.h"
#include "engine/learn/families/limn/starter/WindowPlacer.h"
#include "engine/learn/runtime/inference/PredictedChange.h"

namespace limn::learn {

/// Finds the answer to one prompt, window by window. The network's own answer places the next window: a wider one if a
/// bulky structure runs out of this one, the next along if a thin one does, and at last one that just fits. Each is
/// shown what the earlier ones found. Training runs the same search, so the network learns what to make of that.
class Search {
public:
    struct Settings {
        Size3 patch;
        /// Those that the last window may have. With none, any of up to one and a half patches.
        std::vector<Size3> shapes{};
        Output output = Output::Best;
        float leniency = 0;      ///< Is added to that output's logit.
        bool follows = true;     ///< Thin structures, which takes a network that sees the earlier windows.
        bool seeksSmall = true;  ///< Whether a click on a fine scan first gets a close look, for a small lesion.
        bool weighs = true;      ///< Whether the margin goes through `weighEvidence`.
        int threads = 1;
    };

    /// The query must outlive it.
    Search(const Query& query, Settings settings);

    /// Where to look next, or nothing once the answer is complete.
    [[nodiscard]] const std::optional<SamplingGrid>& next() const { return next_; }
    /// Whether that is the closer look that ends the search.
    [[nodiscard]] bool refines() const { return move_ == Move::Refine; }
    [[nodiscard]] const WindowPlacer& placer() const { return placer_; }

    /// For that window, or one like it.
    void writeInputs(const SamplingGrid& window, std::span<float> inputs);
    /// The network's outputs for those inputs.
    void take(std::span<const float> logits);
    /// The voxels to change, as far as they have been found.
    [[nodiscard]] Region answer() const;

private:
    /// Why a window is looked at. A probe is the close look for a small lesion.
    enum class Move : std::uint8_t { Probe, Start, Widen, Follow, Refine };
    struct View {
        std::vector<float> image;
        std::vector<float> belief;  ///< The network's, from -1 to 1.
        PredictedChange change;
    };

    void start();
    [[nodiscard]] Aim aimAt(const SamplingGrid& window) const;
    [[nodiscard]] Box found() const;
    [[nodiscard]] bool isTube() const;
    void noteOpenEnds();
    void chooseNext();
    [[nodiscard]] SamplingGrid wider() const;
    [[nodiscard]] SamplingGrid along() const;

    const Query& query_;
    Settings settings_;
    WindowPlacer placer_;
    std::optional<SamplingGrid> next_;
    Move move_ = Move::Start;
    int looks_ = 0;

    SamplingGrid window_;  ///< Whose inputs were written last.
    WindowContents contents_;
    std::vector<View> views_;           ///< Several only where a structure was followed.
    std::vector<VoxelIndex> openEnds_;  ///< Where the structure leaves them all.
};

}  // namespace limn::learn
