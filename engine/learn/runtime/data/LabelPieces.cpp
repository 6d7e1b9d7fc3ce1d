#include "engine/learn/runtime/data/LabelPieces.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>

#include "engine/core/volume/Pieces.h"

namespace limn::learn {

std::map<LabelValue, Spans> spansByValue(const LabelMap& mask) {
    std::map<LabelValue, Spans> spans;
    for (int row = 0; row < mask.grid.size[1] * mask.grid.size[2]; ++row)
        forEachValue(mask, {row, 0, mask.grid.size[0]}, [&](Span span, LabelValue value) {
            if (value != 0) spans[value].push_back(span);
        });
    return spans;
}

std::vector<LabelPiece> piecesBySize(const Spans& spans, const Grid& grid) {
    std::vector<LabelPiece> pieces;
    for (Spans& piece : piecesOf(spans, grid, Touch::Corner)) {
        const std::size_t voxels = voxelCount(piece);
        const Box box = boxOf(piece, grid);
        pieces.push_back({std::move(piece), voxels, box});
    }
    std::ranges::stable_sort(pieces, std::greater{}, &LabelPiece::voxels);
    return pieces;
}

std::vector<LabelPiece> takeStrays(std::vector<LabelPiece>& largestFirst, int most, const Grid& grid) {
    if (std::ssize(largestFirst) <= most) return {};
    constexpr double rivalShare = 0.5, brokenOffShare = 0.05, gapMm = 15;
    const auto least = static_cast<double>(largestFirst[most - 1].voxels);
    std::array<int, 3> gap{};
    for (int axis = 0; axis < 3; ++axis) gap[axis] = static_cast<int>(std::ceil(gapMm / grid.spacingMm[axis])) + 1;
    std::vector<Box> surroundings;
    for (const LabelPiece& piece : largestFirst)
        if (static_cast<double>(piece.voxels) >= rivalShare * least) surroundings.push_back(piece.box.grown(gap));

    const auto belongs = [&](const LabelPiece& piece) {
        return static_cast<double>(piece.voxels) >= brokenOffShare * least &&
               std::ranges::any_of(surroundings, [&](const Box& box) { return !box.intersected(piece.box).empty(); });
    };
    const auto rest = std::ranges::stable_partition(largestFirst, belongs);
    std::vector<LabelPiece> strays(std::make_move_iterator(rest.begin()), std::make_move_iterator(rest.end()));
    largestFirst.erase(rest.begin(), rest.end());
    return strays;
}

}  // namespace limn::learn
