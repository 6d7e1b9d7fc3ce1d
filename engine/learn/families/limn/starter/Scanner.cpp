#include "engine/learn/families/limn/starter/SceneVolume.h"

#include <algorithm>
#include <cmath>

namespace limn::learn {
namespace {

struct Tap {
    int index;
    float weight;
};

// Replaces each plane across an axis by a weighted sum of planes.
template <class TapsOf>
void mixPlanes(std::vector<float>& values, Size3 size, int axis, const TapsOf& tapsOf) {
    std::vector<std::vector<Tap>> taps(size[axis]);
    for (int index = 0; index < size[axis]; ++index) taps[index] = tapsOf(index);
    std::vector<float> mixed(values.size());
    for (int row = 0; row < size.rows(); ++row) {
        const int y = row % size.y, z = row / size.y;
        float* __restrict out = mixed.data() + size.rowStart(row);
        if (axis == 0) {
            const float* in = values.data() + size.rowStart(row);
            for (int x = 0; x < size.x; ++x)
                for (const Tap tap : taps[x]) out[x] += tap.weight * in[tap.index];
            continue;
        }
        for (const Tap tap : taps[axis == 1 ? y : z]) {
            const float* in = values.data() + (axis == 1 ? size.offset(0, tap.index, z) : size.offset(0, y, tap.index));
            for (int x = 0; x < size.x; ++x) out[x] += tap.weight * in[x];
        }
    }
    values = std::move(mixed);
}

// Averages into slices and interpolates between them again, as a thick scan looks on an even grid.
void thicken(std::vector<float>& values, Size3 size, int axis, int thickness) {
    mixPlanes(values, size, axis, [&](int index) {
        const auto width = static_cast<float>(thickness);
        const float slice = (static_cast<float>(index) + 0.5F) / width - 0.5F, share = slice - std::floor(slice);
        const int first = static_cast<int>(std::floor(slice)) * thickness;
        std::vector<Tap> taps(2 * static_cast<std::size_t>(thickness));
        for (int tap = 0; tap < 2 * thickness; ++tap)
            taps[tap] = {std::clamp(first + tap, 0, size[axis] - 1), (tap < thickness ? 1 - share : share) / width};
        return taps;
    });
}

}  // namespace

void blurAlong(std::vector<float>& values, Size3 size, int axis, float sigma, bool wrap) {
    const int reach = static_cast<int>(std::lround(2.5F * sigma)), length = size[axis];
    if (reach == 0) return;
    mixPlanes(values, size, axis, [&](int index) {
        std::vector<Tap> taps;
        float total = 0;
        for (int away = -reach; away <= reach; ++away) {
            const float weight = std::exp(-0.5F * static_cast<float>(away * away) / (sigma * sigma));
            taps.push_back({wrap ? (index + away + length) % length : std::clamp(index + away, 0, length - 1), weight});
            total += weight;
        }
        for (Tap& tap : taps) tap.weight /= total;
        return taps;
    });
}

void scan(std::vector<float>& values, Size3 size, Modality modality, float noise, Random& random) {
    const bool pet = modality == Modality::Pet;
    const float sigma = pet ? random.uniform(0.8F, 2.4F) : (random.chance(0.4F) ? 0 : random.logUniform(0.4F, 1.4F));
    const int thickness = !pet && random.chance(0.4F) ? random.integer(2, 5) : 1;
    const int across = random.chance(0.7F) ? 2 : random.integer(0, 1);
    const Ripple bias = random.ripple(modality == Modality::Mr ? random.uniform(0, 0.35F) : 0, 250);

    // Noise goes in before the blur, which gives it a grain, and is raised by what blur and slices will average away.
    const float deviation =
        noise * std::max(1.F, 4 * sigma * std::sqrt(sigma)) * std::sqrt(static_cast<float>(thickness));
    const std::uint32_t seed = random.bits();
    for (int row = 0; row < size.rows(); ++row)
        for (int x = 0; x < size.x; ++x) {
            const std::int64_t at = size.rowStart(row) + x;
            const float counts = pet ? std::sqrt(std::fabs(values[at]) / 100) : 1;
            values[at] = values[at] * (1 + bias(vec(x, row % size.y, row / size.y))) +
                         deviation * counts * randomNormal(seed, static_cast<std::uint32_t>(at));
        }
    for (int axis = 0; axis < 3; ++axis) blurAlong(values, size, axis, sigma);
    if (thickness > 1) thicken(values, size, across, thickness);
    if (modality != Modality::Ct)
        for (float& value : values) value = std::fabs(value);
}

}  // namespace limn::learn
