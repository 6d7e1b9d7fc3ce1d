#pragma once

#include <optional>
#include <vector>

#include "engine/core/segmenter/Segmenter.h"
#include "engine/learn/runtime/inference/ToScan.h"

namespace limn::learn {

/// Whether the prompt is drawn over a structure that has the label already, and so asks for the rest of it. A network
/// would only repeat the mask, so it is not shown the label.
[[nodiscard]] bool completes(const PromptRequest& request);

/// Where on a grid a change is asked for.
struct Aim {
    std::array<int, 3> scanSize;  ///< Upright.
    bool include = true, completes = false;
    std::optional<Size3> anchor{};  ///< It changes whatever the network says. A box or a lasso has none.
    std::vector<Size3> roots{};     ///< Points of the grid from which the change may spread too.
};

[[nodiscard]] Aim aimOf(const PromptRequest& request, const SamplingGrid& grid);

/// What a network wants a prompt to change, on the grid that it looked at: the piece around the anchor and the roots.
/// If the prompt `completes` a structure, the piece holds that structure too.
class PredictedChange {
public:
    /// `margin` is the label's lead over the other classes, and `labelled` is 1 where the mask has the label now.
    PredictedChange(const Aim& aim, const SamplingGrid& grid, std::vector<float> margin,
                    const std::vector<std::uint8_t>& labelled);

    [[nodiscard]] const SamplingGrid& grid() const { return grid_; }
    /// Around the piece, in the grid's indices. Empty if there is none.
    [[nodiscard]] const Box& box() const { return box_; }
    /// How many of its points lie on a face of the grid beyond which the scan goes on. `side` is 0 or 1.
    [[nodiscard]] int cutAt(int axis, int side) const;
    /// Those points, of all faces.
    [[nodiscard]] std::vector<Size3> cutPoints() const;
    /// The share of its points that have the piece on all six sides.
    [[nodiscard]] double interiorShare() const;

    /// Above zero where a voxel should change, or already has, and below zero away from the piece.
    [[nodiscard]] Field field() const;
    /// The same, on only as much of the grid as an outline needs.
    [[nodiscard]] Field fieldNearby() const;

private:
    [[nodiscard]] bool isCut(Size3 point, int axis, int side) const;
    [[nodiscard]] Field fieldOn(const Box& part) const;

    SamplingGrid grid_;
    std::array<int, 3> scanSize_;
    std::vector<float> score_;  ///< Above zero where the network wants the change.
    std::vector<Size3> piece_;
    std::vector<std::uint8_t> changing_;  ///< 1 on the piece, less the structure that it completes.
    Box box_;
};

}  // namespace limn::learn
