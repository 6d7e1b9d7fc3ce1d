#pragma once

#include <vector>

#include "engine/core/segmenter/Segmenter.h"
#include "engine/learn/runtime/inference/ToScan.h"

namespace limn::learn {

/// Whether the prompt is drawn over a structure that has the label already, and so asks for the rest of it. A network
/// would only repeat the mask, so it is not shown the label.
[[nodiscard]] bool completes(const PromptRequest& request);

/// What a network wants a prompt to change, on the grid that it looked at: the one piece around the anchor.
/// If the prompt `completes` a structure, the piece holds that structure too.
class PredictedChange {
public:
    /// `margin` is the label's lead over the other classes, and `labelled` is 1 where the mask has the label now.
    PredictedChange(const PromptRequest& request, const SamplingGrid& grid, std::vector<float> margin,
                    const std::vector<std::uint8_t>& labelled);

    [[nodiscard]] const SamplingGrid& grid() const { return grid_; }
    /// Around the piece, in the grid's indices.
    [[nodiscard]] const Box& box() const { return box_; }
    [[nodiscard]] std::size_t size() const { return piece_.size(); }
    /// How many of its points lie on a face of the grid beyond which the scan goes on. `side` is 0 or 1.
    [[nodiscard]] int cutAt(int axis, int side) const;

    /// How sure the network is of the piece's extent, from 0 to 1: the share that is left of it when a lenient
    /// threshold gives way to a strict one.
    [[nodiscard]] double stability() const { return stability_; }

    /// Above zero where a voxel should change, or already has, and below zero away from the piece.
    [[nodiscard]] Field field() const;
    /// The same, on only as much of the grid as an outline needs.
    [[nodiscard]] Field fieldNearby() const;

private:
    [[nodiscard]] Field fieldOn(const Box& part) const;

    SamplingGrid grid_;
    std::array<int, 3> scanSize_;
    std::vector<float> score_;  ///< Above zero where the network wants the change.
    std::vector<Size3> piece_;
    std::vector<std::uint8_t> changing_;  ///< 1 on the piece, less the structure that it completes.
    Box box_;
    double stability_ = 0;
};

}  // namespace limn::learn
