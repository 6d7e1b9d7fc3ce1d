#include "engine/learn/families/limn/simulation/WindowLoss.h"

#include <algorithm>

#include "engine/learn/runtime/inference/ToScan.h"

namespace limn::learn {
namespace {

/// 1 - Dice, and its slope in each of the probabilities that were added up.
class SoftDice {
public:
    SoftDice(float overlap, float mass)
        : dice_((2 * overlap + smoothing) / (mass + smoothing)), perMass_(1 / (mass + smoothing)) {}
    [[nodiscard]] float loss() const { return 1 - dice_; }
    [[nodiscard]] float slope(float truth) const { return (dice_ - 2 * truth) * perMass_; }

private:
    static constexpr float smoothing = 6;  // In points, so that a window with nothing in it can be right.
    float dice_, perMass_;
};

}  // namespace

WindowTruth truthOn(const SamplingGrid& window, const Scene& scene, const std::array<PartSet, 3>& meanings) {
    const auto [width, height, depth] = scene.scan.grid.size;
    const Size3 size = window.size, whole{width, height, depth};
    std::array<std::vector<Neighbours>, 3> taps;
    for (int axis = 0; axis < 3; ++axis)
        for (int index = 0; index < size[axis]; ++index) {
            const double at = window.position(axis, index), inner = std::clamp(at, 0.0, whole[axis] - 1.0);
            const int low = std::abs(at - inner) > 0.5 ? -1 : static_cast<int>(inner);
            taps[axis].push_back({low, std::min(low + 1, whole[axis] - 1), static_cast<float>(inner - low)});
        }
    std::array<std::uint8_t, 256> bitsOf{};
    for (std::size_t part = 0; part < bitsOf.size(); ++part)
        for (std::size_t meaning = 0; meaning < meanings.size(); ++meaning)
            bitsOf[part] |= (meanings[meaning][part] ? 1U : 0U) << meaning;

    WindowTruth truth;
    truth.counts.resize(size.voxels());
    truth.shares.fill(truth.counts);
    for (int row = 0; row < size.rows(); ++row) {
        const Neighbours y = taps[1][row % size.y], z = taps[2][row / size.y];
        if (y.low < 0 || z.low < 0) continue;
        const std::array lines{
            &scene.parts[whole.offset(0, y.low, z.low)], &scene.parts[whole.offset(0, y.high, z.low)],
            &scene.parts[whole.offset(0, y.low, z.high)], &scene.parts[whole.offset(0, y.high, z.high)]};
        const std::array weights{(1 - y.share) * (1 - z.share), y.share * (1 - z.share), (1 - y.share) * z.share,
                                 y.share * z.share};
        for (int index = 0; index < size.x; ++index) {
            const Neighbours x = taps[0][index];
            if (x.low < 0) continue;
            const std::int64_t at = size.rowStart(row) + index;
            truth.counts[at] = 1;
            for (std::size_t line = 0; line < lines.size(); ++line) {
                const unsigned low = bitsOf[lines[line][x.low]], high = bitsOf[lines[line][x.high]];
                for (std::size_t meaning = 0; (low | high) >> meaning != 0; ++meaning)
                    truth.shares[meaning][at] += weights[line] * mix(static_cast<float>(low >> meaning & 1U),
                                                                     static_cast<float>(high >> meaning & 1U), x.share);
            }
        }
    }
    // Steeper, so that the Dice of a thin structure can come near 1. The outline stays where it is.
    for (std::vector<float>& shares : truth.shares)
        for (float& share : shares) share = bounded(2 * share - 0.5F, 0, 1);
    return truth;
}

double turnIntoGradient(std::span<float> logits, std::span<const float> inputs, const WindowTruth& truth, bool include,
                        float emphasis, float scale) {
    const std::size_t count = truth.counts.size();
    const auto channel = [&](Input input) { return inputs.data() + static_cast<std::size_t>(input) * count; };
    const float *counts = truth.counts.data(), *mask = channel(Input::Mask);
    const float *included = channel(Input::Include), *excluded = channel(Input::Exclude);
    float counted = 1, masked = 0;
    for (std::size_t at = 0; at < count; ++at) {
        counted += counts[at];
        masked += mask[at];
    }
    // As what a prompt changes, a probability p is `offset + sign * p`, on the side of the mask that it may change.
    const float offset = include ? 0 : 1, sign = include ? 1 : -1, perPoint = 2 / counted;

    const std::vector<float> background(logits.begin(), logits.begin() + static_cast<std::ptrdiff_t>(count));
    std::fill_n(logits.begin(), count, 0.F);
    double loss = 0;
    for (std::size_t meaning = 0; (meaning + 1) * count < logits.size(); ++meaning) {
        float* __restrict values = logits.data() + (meaning + 1) * count;
        float* __restrict ofBackground = logits.data();
        const float* right = truth.shares[meaning].data();
        float entropy = 0, overlap = 0, mass = 0, changeOverlap = 0, changeMass = 0;
        LIMN_AS_VECTOR
        for (std::size_t at = 0; at < count; ++at) {
            const float margin = values[at] - background[at], odds = fastExp(-std::fabs(margin)), y = right[at];
            const float p = (margin > 0 ? 1 : odds) / (1 + odds),
                        changeable = counts[at] * (1 - offset - sign * mask[at]);
            entropy += counts[at] * (1 + emphasis * (included[at] + excluded[at])) *
                       (greater(margin, 0) - margin * y + fastLog(1 + odds));
            overlap += counts[at] * p * y;
            mass += counts[at] * (p + y);
            changeOverlap += changeable * (offset + sign * p) * (offset + sign * y);
            changeMass += changeable * (2 * offset + sign * (p + y));
            values[at] = p;
        }
        const SoftDice whole(overlap, mass), change(changeOverlap, changeMass);
        const float weight = meaning == 0 ? 1 : 0.12F, ofChange = masked > 0 ? 0.3F : 0;
        loss += weight * (entropy * perPoint + (1 - ofChange) * whole.loss() + ofChange * change.loss());
        LIMN_AS_VECTOR
        for (std::size_t at = 0; at < count; ++at) {
            const float p = values[at], y = right[at], changeable = 1 - offset - sign * mask[at];
            const float ofDice =
                (1 - ofChange) * whole.slope(y) + ofChange * changeable * sign * change.slope(offset + sign * y);
            const float ofEntropy = perPoint * (1 + emphasis * (included[at] + excluded[at])) * (p - y);
            values[at] = scale * weight * counts[at] * (ofEntropy + ofDice * p * (1 - p));
            ofBackground[at] -= values[at];
        }
    }
    return loss;
}

}  // namespace limn::learn
