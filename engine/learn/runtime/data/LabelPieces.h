#pragma once

#include <map>
#include <vector>

#include "engine/core/volume/Spans.h"

namespace limn::learn {

/// A 26-connected part of a label.
struct LabelPiece {
    Spans spans;
    std::size_t voxels = 0;
    Box box{};

    /// Hand work leaves such.
    [[nodiscard]] bool isSpeck() const { return voxels <= 8; }
};

/// Of each value but 0.
[[nodiscard]] std::map<LabelValue, Spans> spansByValue(const LabelMap& mask);

/// The largest first.
[[nodiscard]] std::vector<LabelPiece> piecesBySize(const Spans& spans, const Grid& grid);

/// Of a label that comes in at most `most` pieces, takes out those that are strays, and returns them. A further piece
/// is none if it rivals the others in size, or may be a part of one that has broken off.
[[nodiscard]] std::vector<LabelPiece> takeStrays(std::vector<LabelPiece>& largestFirst, int most, const Grid& grid);

}  // namespace limn::learn
