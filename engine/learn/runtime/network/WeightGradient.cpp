#include "engine/learn/runtime/network/WeightGradient.h"

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

namespace limn::learn {
namespace {

// A strip is three taps in a row of eight input channels. Against four output channels it fills twelve registers, and
// over a chunk of voxels it stays in the first cache while all the output channels go by.
constexpr int chunk = 192, lanes = 8, outsAtOnce = 4;

struct Strip {
    __m256 left, middle, right;
};

/// An output voxel's place in the input.
struct Centre {
    std::int64_t offset;
    unsigned rows;  ///< A bit for each of the nine rows around it that lies inside.
    bool hasLeft, hasRight;
};

Centre centreOf(const CubeConvolution& shape, std::int64_t voxel) {
    const auto row = static_cast<int>(voxel / shape.to.x), plane = row / shape.to.y;
    const int x = static_cast<int>(voxel % shape.to.x) * shape.stride.x, y = row % shape.to.y * shape.stride.y,
              z = plane % shape.to.z * shape.stride.z;
    const unsigned across = (y > 0 ? 1U : 0U) | 2U | (y + 1 < shape.from.y ? 4U : 0U);
    return {(plane / shape.to.z * shape.from.voxels() + shape.from.offset(x, y, z)) * shape.in,
            (z > 0 ? across : 0U) | across << 3 | (z + 1 < shape.from.z ? across << 6 : 0U), x > 0,
            x + 1 < shape.from.x};
}

[[gnu::target("avx2,fma"), gnu::always_inline]] inline void accumulate(Strip& sum, const Strip& strip, float slope) {
    const __m256 factor = _mm256_set1_ps(slope);
    sum = {_mm256_fmadd_ps(strip.left, factor, sum.left), _mm256_fmadd_ps(strip.middle, factor, sum.middle),
           _mm256_fmadd_ps(strip.right, factor, sum.right)};
}

[[gnu::target("avx2,fma"), gnu::always_inline]] inline void addTo(float* to, int in, const Strip& sum) {
    _mm256_storeu_ps(to, _mm256_add_ps(_mm256_loadu_ps(to), sum.left));
    _mm256_storeu_ps(to + in, _mm256_add_ps(_mm256_loadu_ps(to + in), sum.middle));
    _mm256_storeu_ps(to + 2 * in, _mm256_add_ps(_mm256_loadu_ps(to + 2 * in), sum.right));
}

[[gnu::target("avx2,fma"), gnu::noinline]] void multiply(const Strip* strips, const float* slopes, int count, float* to,
                                                         int in) {
    Strip first{}, second{}, third{}, fourth{};
    for (const Strip* end = strips + count; strips != end; ++strips, slopes += outsAtOnce) {
        const Strip strip{strips->left, strips->middle, strips->right};
        accumulate(first, strip, slopes[0]);
        accumulate(second, strip, slopes[1]);
        accumulate(third, strip, slopes[2]);
        accumulate(fourth, strip, slopes[3]);
    }
    addTo(to, in, first);
    addTo(to + 27 * in, in, second);
    addTo(to + 54 * in, in, third);
    addTo(to + 81 * in, in, fourth);
}

[[gnu::target("avx2,fma")]] void addStrips(const CubeConvolution& shape, const float* input, const float* slope,
                                           float* gradient, int begin, int end) {
    const int in = shape.in;
    const std::int64_t voxels = shape.samples * shape.to.voxels();
    const __m256 zero = _mm256_setzero_ps();
    std::array<Centre, chunk> centres{};
    std::array<Strip, chunk> strips{};
    std::vector<float> slopes(static_cast<std::size_t>(chunk) * shape.out);
    for (std::int64_t first = 0; first < voxels; first += chunk) {
        const auto count = static_cast<int>(std::min<std::int64_t>(chunk, voxels - first));
        for (int voxel = 0; voxel < count; ++voxel) {
            centres[voxel] = centreOf(shape, first + voxel);
            for (int out = 0; out < shape.out; out += outsAtOnce)
                _mm_storeu_ps(&slopes[out * chunk + voxel * outsAtOnce],
                              _mm_loadu_ps(slope + (first + voxel) * shape.out + out));
        }
        for (int strip = begin; strip < end; ++strip) {
            const int row = strip / (in / lanes), channel = strip % (in / lanes) * lanes;
            const std::int64_t shift = shape.from.offset(0, row % 3 - 1, row / 3 - 1) * in + channel;
            for (int voxel = 0; voxel < count; ++voxel) {
                const Centre& centre = centres[voxel];
                Strip& packed = strips[voxel];
                packed.left = packed.middle = packed.right = zero;
                if ((centre.rows >> row & 1U) == 0) continue;
                const float* middle = input + (centre.offset + shift);
                if (centre.hasLeft) packed.left = _mm256_loadu_ps(middle - in);
                packed.middle = _mm256_loadu_ps(middle);
                if (centre.hasRight) packed.right = _mm256_loadu_ps(middle + in);
            }
            for (int out = 0; out < shape.out; out += outsAtOnce)
                multiply(strips.data(), &slopes[out * chunk], count,
                         gradient + (std::int64_t{out} * 27 + 3 * row) * in + channel, in);
        }
    }
}

}  // namespace

bool outrunsOneDnn(const CubeConvolution& shape) {
    static const bool suits = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                              (!__builtin_cpu_supports("avx512bw") || std::getenv("ONEDNN_MAX_CPU_ISA") != nullptr);
    return suits && shape.in % lanes == 0 && shape.out % outsAtOnce == 0;
}

void findWeightGradient(const CubeConvolution& shape, const float* input, const float* slope, float* gradient,
                        int threads) {
    std::fill_n(gradient, std::int64_t{shape.out} * 27 * shape.in, 0.F);
    const int strips = 9 * shape.in / lanes, parts = std::min(threads, strips);
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int part = 0; part < parts; ++part)
        addStrips(shape, input, slope, gradient, strips * part / parts, strips * (part + 1) / parts);
}

}  // namespace limn::learn
