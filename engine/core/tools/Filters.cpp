#include "engine/core/tools/Filters.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <string>

#include "engine/core/Error.h"
#include "engine/core/edit/Brush.h"
#include "engine/core/volume/Pieces.h"
#include "engine/core/volume/Slicing.h"

namespace limn {
namespace {

/// With one voxel to spare on each side, where the grid has it.
Box boxAround(const Spans& voxels, const Grid& grid) {
    return boxOf(voxels, grid).grown({1, 1, 1}).intersected(grid.bounds());
}

template <class Accept>
void appendWhere(Spans& spans, Span span, const float* values, const Accept& accept) {
    for (int at = 0; at < span.length(); ++at) {
        const int begin = at;
        while (at < span.length() && accept(values[at])) ++at;
        if (at > begin) spans.push_back({span.row, span.begin + begin, span.begin + at});
    }
}

std::vector<float> gaussian(double sigmaVoxels, int longest) {
    const auto radius = static_cast<int>(std::min<double>(4 * sigmaVoxels + 0.5, longest));
    std::vector<float> weights;
    for (int at = -radius; at <= radius; ++at)
        weights.push_back(at == 0 ? 1 : static_cast<float>(std::exp(-0.5 * std::pow(at / sigmaVoxels, 2))));
    const float sum = std::reduce(weights.begin(), weights.end());
    for (float& weight : weights) weight /= sum;
    return weights;
}

int radiusOf(const std::vector<float>& weights) { return static_cast<int>(weights.size() / 2); }

/// Sets `into` to the weighted sum of the lines that `lineAt(-radius ... radius)` points to.
template <class LineAt>
void blend(std::span<float> into, const std::vector<float>& weights, const LineAt& lineAt) {
    std::ranges::fill(into, 0);
    for (int tap = 0; tap < std::ssize(weights); ++tap) {
        const float *line = lineAt(tap - radiusOf(weights)), weight = weights[tap];
        for (std::size_t at = 0; at < into.size(); ++at) into[at] += weight * line[at];
    }
}

/// Blurs a set's slices along i and j, one after another, and keeps the few that a blur along k needs.
class BlurredSlices {
public:
    BlurredSlices(const Spans& voxels, const Grid& grid, const Box& box,
                  const std::array<std::vector<float>, 3>& weights)
        : grid_(grid),
          box_(box),
          weights_(weights),
          next_(voxels.begin()),
          end_(voxels.end()),
          width_(box.extent(0)),
          rows_(width_ * box.extent(1)),
          kept_(std::min<std::size_t>(weights[2].size(), box.extent(2)), rows_),
          done_(box.begin.k) {}

    const float* row(int j, int k) {
        k = std::clamp(k, box_.begin.k, box_.end.k - 1);
        for (; done_ <= k; ++done_) blur(done_);
        return &kept_[k % kept_.size()][(j - box_.begin.j) * width_];
    }

private:
    void blur(int k) {
        const int height = box_.extent(1), radius = radiusOf(weights_[0]);
        std::vector<float> padded(width_ + 2 * radius);
        for (int j = 0; j < height; ++j) {
            std::ranges::fill(padded, 0);
            for (; next_ != end_ && next_->row == k * grid_.size[1] + box_.begin.j + j; ++next_)
                std::fill_n(&padded[radius + next_->begin - box_.begin.i], next_->length(), 1);
            std::fill_n(padded.begin(), radius, padded[radius]);
            std::fill_n(padded.rbegin(), radius, padded.rbegin()[radius]);
            blend({&rows_[j * width_], width_}, weights_[0], [&](int step) { return &padded[radius + step]; });
        }
        for (int j = 0; j < height; ++j)
            blend({&kept_[k % kept_.size()][j * width_], width_}, weights_[1],
                  [&](int step) { return &rows_[std::clamp(j + step, 0, height - 1) * width_]; });
    }

    const Grid& grid_;
    Box box_;
    const std::array<std::vector<float>, 3>& weights_;
    Spans::const_iterator next_, end_;
    std::size_t width_;
    std::vector<float> rows_;
    std::vector<std::vector<float>> kept_;
    int done_;
};

}  // namespace

Spans inRange(const Spans& voxels, const Image& image, const IntensityRange& range) {
    if (!(range.low <= range.high)) throw Error("An intensity range runs from its low end to its high end.");
    if (range.channel < 0 || range.channel >= image.channels)
        throw Error("The image has no channel " + std::to_string(range.channel) + ". The first is 0.");
    const std::span<const float> values = image.channel(range.channel);
    Spans within;
    for (const Span span : voxels)
        appendWhere(within, span, &values[span.offset(image.grid)],
                    [low = range.low, high = range.high](float value) { return value >= low && value <= high; });
    return within;
}

Spans holesOf(const Spans& voxels, const Grid& grid, std::optional<int> axis) {
    const Slicing slicing(grid, axis.value_or(2));
    const Grid& sliced = slicing.grid();
    const Spans walls = slicing.toSlices(voxels);
    const Box box = boxOf(walls, sliced), inner = box.grown({-1, -1, axis ? 0 : -1});
    Spans rest = without(spansOf(box, sliced), walls);
    const std::vector<std::size_t> numbers = pieceNumbers(rest, sliced, axis ? Touch::FaceInSlice : Touch::Face);
    std::vector<bool> open(rest.size());
    for (std::size_t index = 0; index < rest.size(); ++index)
        if (!inner.contains(rest[index].first(sliced)) || rest[index].end > inner.end.i) open[numbers[index]] = true;
    Spans holes;
    for (std::size_t index = 0; index < rest.size(); ++index)
        if (!open[numbers[index]]) holes.push_back(rest[index]);
    return slicing.toFile(holes);
}

Spans shrunk(const Spans& voxels, const Grid& grid, double mm) {
    const Spans shell = without(spansOf(boxAround(voxels, grid), grid), voxels);
    return without(voxels, swept(shell, {mm}, grid));
}

Spans shrunk(const Spans& voxels, const Grid& grid, Margins mm) {
    // What lies to the right of the structure must grow towards the left.
    for (std::size_t side = 0; side < mm.size(); side += 2) std::swap(mm[side], mm[side + 1]);
    return without(voxels, grown(without(spansOf(boxAround(voxels, grid), grid), voxels), mm, grid));
}

Spans smoothed(const Spans& voxels, const Grid& grid, double sigmaMm) {
    if (voxels.empty()) return {};
    const Box box = boxAround(voxels, grid);
    constexpr int widestRadius = 2000;  // Against a spacing that is given in metres.
    std::array<std::vector<float>, 3> weights;
    for (int axis = 0; axis < 3; ++axis) weights[axis] = gaussian(sigmaMm / grid.spacingMm[axis], widestRadius);

    BlurredSlices slices(voxels, grid, box, weights);
    std::vector<float> blurred(box.extent(0));
    Spans result;
    for (const Span span : spansOf(box, grid)) {
        const VoxelIndex first = span.first(grid);
        blend(blurred, weights[2], [&](int step) { return slices.row(first.j, first.k + step); });
        appendWhere(result, span, blurred.data(), [](float share) { return share > 0.5F; });
    }
    return result;
}

}  // namespace limn
