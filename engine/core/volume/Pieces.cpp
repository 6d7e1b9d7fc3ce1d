#include "engine/core/volume/Pieces.h"

#include <numeric>

namespace limn {
namespace {

/// Each set is named by its lowest item.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

    std::size_t find(std::size_t item) {
        while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
        return item;
    }
    void join(std::size_t a, std::size_t b) {
        a = find(a);
        b = find(b);
        parent_[std::max(a, b)] = std::min(a, b);
    }

private:
    std::vector<std::size_t> parent_;
};

struct EarlierRow {
    int dj, dk;
    std::size_t cursor = 0;  ///< Only moves forward, which keeps the whole search linear.
};

std::vector<EarlierRow> earlierRows(Touch touch) {
    if (touch == Touch::Corner) return {{-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
    if (touch == Touch::Face) return {{-1, 0}, {0, -1}};
    return {{-1, 0}};
}

}  // namespace

std::vector<std::size_t> pieceNumbers(const Spans& spans, const Grid& grid, Touch touch) {
    std::vector<EarlierRow> neighbours = earlierRows(touch);
    const int reach = touch == Touch::Corner ? 1 : 0;
    DisjointSets pieces(spans.size());
    for (std::size_t index = 0; index < spans.size(); ++index) {
        const int j = spans[index].row % grid.size[1];
        const int begin = spans[index].begin - reach, end = spans[index].end + reach;
        for (auto& [dj, dk, cursor] : neighbours) {
            if (j + dj < 0 || j + dj >= grid.size[1]) continue;
            const int row = spans[index].row + dj + dk * grid.size[1];
            while (spans[cursor].row < row || (spans[cursor].row == row && spans[cursor].end <= begin)) ++cursor;
            for (std::size_t other = cursor; spans[other].row == row && spans[other].begin < end; ++other)
                pieces.join(index, other);
        }
    }
    std::vector<std::size_t> numbers(spans.size());
    for (std::size_t index = 0, count = 0; index < spans.size(); ++index) {
        const std::size_t first = pieces.find(index);
        numbers[index] = first == index ? count++ : numbers[first];
    }
    return numbers;
}

std::vector<Spans> piecesOf(const Spans& spans, const Grid& grid, Touch touch) {
    const std::vector<std::size_t> numbers = pieceNumbers(spans, grid, touch);
    std::vector<Spans> pieces;
    for (std::size_t index = 0; index < spans.size(); ++index) {
        if (numbers[index] == pieces.size()) pieces.emplace_back();
        pieces[numbers[index]].push_back(spans[index]);
    }
    return pieces;
}

void keepLargestPiece(LabelMap& mask, const std::vector<LabelValue>& values, Touch touch) {
    const Spans structure = selected(mask, spansOf(mask.grid.bounds(), mask.grid),
                                     [&](LabelValue value) { return std::ranges::count(values, value) > 0; });
    const std::vector<Spans> pieces = piecesOf(structure, mask.grid, touch);
    std::size_t most = 0;
    for (const Spans& piece : pieces) most = std::max(most, voxelCount(piece));
    for (const Spans& piece : pieces)
        if (voxelCount(piece) < most) eraseVoxels(mask, piece);
}

void eraseVoxels(LabelMap& mask, const Spans& spans) {
    for (const Span span : spans) std::fill_n(&mask.voxels[span.offset(mask.grid)], span.length(), 0);
}

}  // namespace limn
