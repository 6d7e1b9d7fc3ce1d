#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/volume/Spans.h"

namespace limn {

/// What two voxels must share to hang together.
enum class Touch : std::uint8_t {
    Corner,       ///< 26 neighbours.
    Face,         ///< 6.
    FaceInSlice,  ///< 4, at the same k.
};

/// For each span, the number of its piece: from 0, in the order of the pieces' first spans.
[[nodiscard]] std::vector<std::size_t> pieceNumbers(const Spans& spans, const Grid& grid, Touch touch);
[[nodiscard]] std::vector<Spans> piecesOf(const Spans& spans, const Grid& grid, Touch touch);

/// Takes these values as one structure, and erases all of it but its largest piece. Pieces that tie all stay.
void keepLargestPiece(LabelMap& mask, const std::vector<LabelValue>& values, Touch touch = Touch::Corner);
void eraseVoxels(LabelMap& mask, const Spans& spans);

}  // namespace limn
