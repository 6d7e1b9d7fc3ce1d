#include "engine/learn/families/limn/starter/WindowInputs.h"

#include <algorithm>
#include <cmath>

namespace limn::learn {
namespace {

int voxelAt(const SamplingGrid& window, int axis, int index) {
    return static_cast<int>(std::floor(window.position(axis, index) + 0.5));
}

/// Raises a channel to (1 - r / reach) to the power of 1 or 2 around a point.
template <int Power>
void stampPeak(float* channel, Size3 size, Size3 centre, int reach) {
    const Box near = Box::around({centre.x, centre.y, centre.z})
                         .grown({reach - 1, reach - 1, reach - 1})
                         .intersected({{}, {size.x, size.y, size.z}});
    for (int z = near.begin.k; z < near.end.k; ++z)
        for (int y = near.begin.j; y < near.end.j; ++y) {
            float* row = channel + size.offset(0, y, z);
            for (int x = near.begin.i; x < near.end.i; ++x) {
                const float away = vec(x - centre.x, y - centre.y, z - centre.z).length();
                const float height = greater(0, 1 - away / static_cast<float>(reach));
                row[x] = greater(row[x], Power == 2 ? height * height : height);
            }
        }
}

/// Calls `visit(point, height, nearness)` for the points around an enclosure, whose height is 0 beside it. The nearness
/// is 1 in its slice, falls quickly to a half, and then slowly to nothing over the enclosure's own length.
template <class Visit>
void forEachAround(const Enclosure& enclosure, const SamplingGrid& window, const Visit& visit) {
    struct Line {
        int index, voxel;
        bool inLine;
        float nearness;
    };
    const Box& bounds = enclosure.bounds();
    double length = 1;
    for (int axis = 0; axis < 3; ++axis) length = std::max(length, bounds.extent(axis) / window.step[axis]);
    std::array<std::vector<Line>, 3> lines;
    for (int axis = 0; axis < 3; ++axis)
        for (int index = 0; index < window.size[axis]; ++index) {
            const int inner = std::clamp(voxelAt(window, axis, index), bounds.begin[axis], bounds.end[axis] - 1);
            const double away =
                std::abs(index - window.indexAt(axis, inner)) - 0.5 * std::max(1.0, 1 / window.step[axis]);
            if (away <= 0 || bounds.extent(axis) > 1)
                lines[axis].push_back({index, inner, away <= 0, 1});
            else if (away < length)
                lines[axis].push_back(
                    {index, inner, true, static_cast<float>(std::max(0.0, 1 - away / 2) + 1 - away / length) / 2});
        }
    for (const Line& z : lines[2])
        for (const Line& y : lines[1])
            for (const Line& x : lines[0])
                visit(Size3{x.index, y.index, z.index},
                      x.inLine && y.inLine && z.inLine ? enclosure.heightAt({x.voxel, y.voxel, z.voxel}) : 0,
                      x.nearness * y.nearness * z.nearness);
}

class InputChannels {
public:
    InputChannels(const Query& query, const SamplingGrid& window, std::span<float> inputs)
        : query_(query), window_(window), size_(window.size), inputs_(inputs) {
        std::ranges::fill(inputs, 0.F);
    }

    float* operator[](Input input) const { return inputs_.data() + static_cast<int>(input) * size_.voxels(); }

    [[nodiscard]] std::vector<std::uint8_t> writeMasks() const;
    void writePrompts() const;
    void writeIntensities(const std::vector<float>& image) const;

private:
    const Query& query_;
    const SamplingGrid& window_;
    Size3 size_;
    std::span<float> inputs_;
};

// A network would only repeat a structure that it is asked to complete, so it is not shown that.
std::vector<std::uint8_t> InputChannels::writeMasks() const {
    const Orientation orientation(query_.mask.grid);
    const Grid& upright = orientation.uprightGrid();
    // A single slice is shown as if it went on for ever, like its image.
    std::array<std::vector<int>, 3> voxels;
    for (int axis = 0; axis < 3; ++axis)
        for (int index = 0; index < size_[axis]; ++index)
            voxels[axis].push_back(upright.size[axis] == 1 ? 0 : voxelAt(window_, axis, index));
    std::vector<std::uint8_t> labelled(size_.voxels());
    float *mask = (*this)[Input::Mask], *others = (*this)[Input::Others];
    for (int row = 0; row < size_.rows(); ++row) {
        VoxelIndex voxel{0, voxels[1][row % size_.y], voxels[2][row / size_.y]};
        for (int x = 0; x < size_.x; ++x) {
            const std::int64_t at = size_.rowStart(row) + x;
            voxel.i = voxels[0][x];
            if (!upright.contains(voxel)) {
                others[at] = -1;
            } else if (const LabelValue held = query_.mask.voxels[orientation.fileOffset(voxel)];
                       held == query_.label) {
                labelled[at] = 1;
                mask[at] = query_.completes ? 0 : 1;
            } else if (held != 0) {
                others[at] = 1;
            }
        }
    }
    return labelled;
}

void InputChannels::writePrompts() const {
    for (const Stroke& stroke : query_.strokes) {
        std::optional<Size3> last;
        for (const VoxelIndex voxel : stroke.voxels)
            if (const Size3 point = window_.nearest(voxel); std::exchange(last, point) != point)
                stampPeak<2>((*this)[stroke.include ? Input::Include : Input::Exclude], size_, point,
                             Architecture::leastClickReach);
    }
    float* newest = (*this)[Input::Newest];
    if (!query_.encloses)
        stampPeak<1>(newest, size_, window_.nearest(query_.anchor), 3 * Architecture::leastClickReach);
    if (const auto& enclosure = query_.enclosure) {
        float* channel = (*this)[enclosure->isLasso() ? Input::Lasso : Input::Box];
        forEachAround(*enclosure, window_, [&](Size3 point, float height, float nearness) {
            const std::int64_t at = size_.offset(point.x, point.y, point.z);
            if (query_.encloses) newest[at] = height * nearness;
            if (enclosure->delimits()) channel[at] = (height > 0 ? height : -0.7F) * nearness;
        });
    }
    if (!query_.include) std::transform(newest, newest + size_.voxels(), newest, std::negate{});
}

// Intensities are relative to the structure's, which is measured under the prompts and wherever it is known to be.
void InputChannels::writeIntensities(const std::vector<float>& image) const {
    const float *include = (*this)[Input::Include], *box = (*this)[Input::Box], *lasso = (*this)[Input::Lasso];
    const float *mask = (*this)[Input::Mask], *earlier = (*this)[Input::Earlier];
    const float pivot = image[size_.nearest(size_.centre())];
    double sum = 0, squares = 0, object = 0, objectWeight = 1e-6, grain = 0, grainWeight = 1e-6;
    for (int row = 0; row < size_.rows(); ++row) {
        const std::int64_t start = size_.rowStart(row), plane = size_.offset(0, 0, 1);
        const std::int64_t dy = row % size_.y == 0 ? size_.x : -size_.x, dz = row < size_.y ? plane : -plane;
        float rowSum = 0, rowSquares = 0, rowObject = 0, rowObjectWeight = 0, rowGrain = 0, rowGrainWeight = 0;
        for (std::int64_t at = start; at < start + size_.x; ++at) {
            const float value = image[at] - pivot, prompted = greater(include[at], box[at] + lasso[at]);
            const float known = bounded(mask[at] + earlier[at], 0, 1), core = prompted * prompted * prompted;
            const float inObject = core * core + 0.01F * known, nearObject = prompted + 0.05F * known;
            rowSum += value;
            rowSquares += value * value;
            rowObject += inObject * value;
            rowObjectWeight += inObject;
            rowGrain += nearObject * (std::fabs(image[at + dy] - image[at]) + std::fabs(image[at + dz] - image[at]));
            rowGrainWeight += nearObject;
        }
        sum += rowSum;
        squares += rowSquares;
        object += rowObject;
        objectWeight += rowObjectWeight;
        grain += rowGrain;
        grainWeight += rowGrainWeight;
    }
    object /= objectWeight;
    const double spread = (squares - 2 * object * sum) / static_cast<double>(size_.voxels()) + object * object;
    const auto coarse = static_cast<float>(std::sqrt(std::max(spread, 0.0)) + 1e-20);
    const auto fine = static_cast<float>(grain / grainWeight + 0.02 * coarse);
    const auto reference = static_cast<float>(object + pivot);

    const auto write = [&](Input input, float from, const auto& scaled) {
        std::ranges::transform(image, (*this)[input], [=](float value) { return scaled(value - from, value); });
    };
    write(Input::FineContrast, reference,
          [=](float away, float /*value*/) { return 2 * away / (std::fabs(away) + fine); });
    write(Input::CoarseContrast, reference,
          [=](float away, float /*value*/) { return 3 * away / (std::fabs(away) + 2 * coarse); });
    constexpr float softTissue = 40;
    if (query_.units == Units::Hounsfield)
        write(Input::Hounsfield, softTissue,
              [](float away, float /*value*/) { return 2 * away / (std::fabs(away) + 120); });
    if (query_.units == Units::Magnitude)
        write(Input::Ratio, reference,
              [=](float away, float value) { return 2 * away / (std::fabs(value) + std::fabs(reference) + 1e-20F); });
}

}  // namespace

WindowContents writeInputs(const Query& query, const SamplingGrid& window, std::span<const float> earlier, int threads,
                           std::span<float> inputs) {
    const InputChannels channels(query, window, inputs);
    WindowContents contents{sampleImage(query.scan, 0, window, 3, threads), channels.writeMasks()};
    channels.writePrompts();
    std::ranges::copy(earlier, channels[Input::Earlier]);
    channels.writeIntensities(contents.image);
    const double stepMm = window.step[0] * Orientation(query.scan.grid).uprightGrid().spacingMm[0];
    std::fill_n(channels[Input::Scale], window.size.voxels(),
                static_cast<float>(std::clamp(std::log(stepMm / 2), -1.5, 1.5) / 2));
    return contents;
}

std::vector<Size3> pointsWithin(const Enclosure& enclosure, const SamplingGrid& window) {
    std::vector<Size3> points;
    forEachAround(enclosure, window, [&](Size3 point, float height, float nearness) {
        if (height > 0 && nearness == 1) points.push_back(point);
    });
    return points;
}

}  // namespace limn::learn
