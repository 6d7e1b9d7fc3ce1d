#include "engine/learn/families/limn/scenes/painting/Scanner.h"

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
            for (int x = 0; x < size.x; ++x) {
                float sum = 0;
                for (const Tap tap : taps[x]) sum += tap.weight * in[tap.index];
                out[x] = sum;
            }
            continue;
        }
        for (const Tap tap : taps[axis == 1 ? y : z]) {
            const float* in = values.data() + (axis == 1 ? size.offset(0, tap.index, z) : size.offset(0, y, tap.index));
            for (int x = 0; x < size.x; ++x) out[x] += tap.weight * in[x];
        }
    }
    values = std::move(mixed);
}

// Gives each neighbour along an axis this share of a voxel, in place.
void spread(std::vector<float>& values, Size3 size, int axis, float share) {
    const std::int64_t step = axis == 0 ? 1 : (axis == 1 ? size.x : size.offset(0, 0, 1)), run = step * size[axis];
    std::vector<float> padded(run + 2 * step);
    for (float* out = values.data(); out < values.data() + values.size(); out += run) {
        std::copy_n(out, step, padded.begin());
        std::copy_n(out, run, padded.begin() + step);
        std::copy_n(out + run - step, step, padded.end() - step);
        const float* in = padded.data();
        for (std::int64_t at = 0; at < run; ++at) out[at] += share * (in[at] + in[at + 2 * step] - 2 * in[at + step]);
    }
}

void addBias(std::vector<float>& values, Size3 size, Random& random) {
    const float width = static_cast<float>(std::max({size.x, size.y, size.z, 100}));
    const Ripple broad = random.ripple(random.uniform(0, 0.5F), 2.5F * width),
                 narrow = random.ripple(random.uniform(0, 0.15F), width);
    constexpr int stride = 16;
    for (int row = 0; row < size.rows(); ++row) {
        const auto gainAt = [&](int x) {
            const Vec3 at = vec(x, row % size.y, row / size.y);
            return 1 + broad(at) + narrow(at);
        };
        float* out = values.data() + size.rowStart(row);
        for (int first = 0; first < size.x; first += stride) {
            const float gain = gainAt(first), slope = (gainAt(first + stride) - gain) / stride;
            for (int x = first; x < std::min(size.x, first + stride); ++x)
                out[x] *= gain + slope * static_cast<float>(x - first);
        }
    }
}

}  // namespace

void acquire(std::vector<float>& values, Size3 size, int sliceAxis, Modality modality, float noise, Random& random) {
    const bool pet = modality == Modality::Pet;
    if (modality == Modality::Mr) addBias(values, size, random);

    // Noise goes in before the blur, which gives it a grain, and is raised by what the blur will average away.
    const float softness = pet ? 0.25F : random.uniform(0, modality == Modality::Ct ? 0.26F : 0.17F);
    const int passes = pet ? random.integer(1, 3) : 1;
    Vec3 shares;
    for (int axis = 0; axis < 3; ++axis) {
        const float share = shares[axis] = softness * (pet ? 1 : random.uniform(axis == sliceAxis ? 0 : 0.7F, 1.1F));
        noise /= std::sqrt(2 * share * share + (1 - 2 * share) * (1 - 2 * share));
    }
    const std::uint32_t seed = random.bits(), count = values.size();
    const float byCounts = pet ? 1 : 0;
    for (std::uint32_t at = 0; at < count; ++at)
        values[at] +=
            noise * (1 - byCounts + byCounts * std::sqrt(std::fabs(values[at]) / 100)) * randomNormal(seed, at);
    for (int pass = 0; pass < 3 * passes; ++pass) spread(values, size, pass % 3, shares[pass % 3]);
    if (modality != Modality::Ct)
        for (float& value : values) value = std::fabs(value);
}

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

std::vector<float> averagedSlices(const std::vector<float>& values, Size3 size, int axis, int count) {
    const std::int64_t step = axis == 0 ? 1 : (axis == 1 ? size.x : size.offset(0, 0, 1));
    const float share = 1 / static_cast<float>(count);
    std::vector<float> slices(size.voxels());
    const float* in = values.data();
    for (float* out = slices.data(); out < slices.data() + slices.size(); out += step)
        for (int plane = 0; plane < count; ++plane, in += step)
            for (std::int64_t at = 0; at < step; ++at) out[at] += share * in[at];
    return slices;
}

}  // namespace limn::learn
