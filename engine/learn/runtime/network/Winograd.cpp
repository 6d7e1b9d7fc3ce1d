#include "engine/learn/runtime/network/Winograd.h"

#include <c10/core/CPUAllocator.h>
#include <immintrin.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "engine/learn/runtime/network/WinogradTransforms.h"

// Each plane is cut into square tiles. Once they are transformed, the convolution is one matrix product for each point
// of a tile, with a row for each tile. Tiles are numbered along z first, so that the three taps along z lie side by
// side.
namespace limn::learn {
namespace {

using Floats = float __attribute__((vector_size(32)));
constexpr int floatLanes = 8, panel = 2 * floatLanes;

/// Uninitialised floats that start on a cache line.
class Scratch {
public:
    explicit Scratch(std::int64_t count) : memory_(c10::GetCPUAllocator()->allocate(count * sizeof(float))) {}
    [[nodiscard]] float* at(std::int64_t index) const { return static_cast<float*>(memory_.get()) + index; }

private:
    c10::DataPtr memory_;
};

/// One for each thread. It is taken beforehand, as nothing may be thrown out of a parallel region.
class ThreadScratch {
public:
    ThreadScratch(int threads, std::int64_t count) {
        for (int thread = 0; thread < threads; ++thread) all_.emplace_back(count);
    }
    [[nodiscard]] const Scratch& own() const { return all_[omp_get_thread_num()]; }

private:
    std::vector<Scratch> all_;
};

void loadFloats(Floats& to, const float* from) { to = *reinterpret_cast<const __m256_u*>(from); }
void storeFloats(float* to, const Floats& from) { *reinterpret_cast<__m256_u*>(to) = from; }
[[gnu::target("avx2,fma")]] void gatherFloats(Floats& to, const float* from, std::int64_t step) {
    to = step == 1 ? _mm256_loadu_ps(from)
                   : _mm256_setr_ps(from[0], from[step], from[2 * step], from[3 * step], from[4 * step], from[5 * step],
                                    from[6 * step], from[7 * step]);
}

int groupsOf(int size, int count) { return (count + size - 1) / size; }
/// An odd number of cache lines, so that arrays which lie so far apart do not evict each other.
int staggered(int count) { return (groupsOf(panel, count) | 1) * panel; }

template <auto Matrix>
void weigh(Floats& sum, int row, const std::array<Floats, Matrix.columns>& terms) {
    sum = -Floats{};  // Unlike +0, the compiler may drop it.
#pragma GCC unroll 6
    for (int column = 0; column < Matrix.columns; ++column)
        if (Matrix.at[row][column] != 0) sum += Matrix.at[row][column] * terms[column];
}

/// Multiplies a square by the matrix along both axes, for eight channels.
template <auto Matrix>
void transformSquare(const auto& read, const auto& write) {
    std::array<std::array<Floats, Matrix.columns>, Matrix.rows> half;
#pragma GCC unroll 6
    for (int x = 0; x < Matrix.columns; ++x) {
        std::array<Floats, Matrix.columns> column;
#pragma GCC unroll 6
        for (int y = 0; y < Matrix.columns; ++y) read(y * Matrix.columns + x, column[y]);
#pragma GCC unroll 6
        for (int y = 0; y < Matrix.rows; ++y) weigh<Matrix>(half[y][x], y, column);
    }
#pragma GCC unroll 6
    for (int y = 0; y < Matrix.rows; ++y)
#pragma GCC unroll 6
        for (int x = 0; x < Matrix.rows; ++x) {
            Floats value;
            weigh<Matrix>(value, x, half[y]);
            write(y * Matrix.rows + x, value);
        }
}

/// Sums `left(row, k)` times the vector at `right(k, vector)` over k, in twelve registers.
template <int Rows, int Vectors>
[[gnu::target("avx2,fma"), gnu::noinline]] void multiplyPanel(int depth, const auto& left, const auto& right, float* to,
                                                              bool adds) {
    std::array<Floats, Rows * Vectors> sums;
#pragma GCC unroll 12
    for (int at = 0; at < Rows * Vectors; ++at) sums[at] = adds ? _mm256_loadu_ps(to + at * floatLanes) : __m256{};
#pragma GCC unroll 2
    for (std::int64_t k = 0; k < depth; ++k) {
        std::array<Floats, Vectors> factors;
#pragma GCC unroll 3
        for (int vector = 0; vector < Vectors; ++vector) factors[vector] = _mm256_loadu_ps(right(k, vector));
#pragma GCC unroll 12
        for (int at = 0; at < Rows * Vectors; ++at)
            sums[at] = _mm256_fmadd_ps(_mm256_set1_ps(left(at / Vectors, k)), factors[at % Vectors], sums[at]);
    }
#pragma GCC unroll 12
    for (int at = 0; at < Rows * Vectors; ++at) _mm256_storeu_ps(to + at * floatLanes, sums[at]);
}

/// Weights as a forward pass reads them. Those of the input's gradient are the same, mirrored and transposed.
struct Filters {
    const float* first;
    std::int64_t outStep, tapStep, inStep;
};

/// The algorithm for tiles of N x N outputs.
template <int N>
class Tiling {
public:
    explicit Tiling(const Winograd& shape) : shape_(shape) {}

    void convolve(const float* input, const Filters& filters, const float* bias, float* output) const {
        const int panels = shape_.out / panel, blocks = groupsOf(block, tiles_);
        const int shares = std::min(panels, groupsOf(blocks, shape_.threads));
        // A single block uses each panel of weights once, and does so while it is still in the cache.
        const bool keeps = blocks > 1;
        const std::int64_t panelStep = std::int64_t{points} * depth_ * panel;
        const Scratch weights((keeps ? panels : shares) * panelStep);
        const ThreadScratch allInputs(shape_.threads, points * inputStep_),
            allProducts(shape_.threads, points * productStep);
#pragma omp parallel num_threads(shape_.threads)
        {
            const Scratch &inputs = allInputs.own(), &products = allProducts.own();
#pragma omp for schedule(dynamic)
            for (int index = 0; index < (keeps ? panels : 0); ++index)
                transformFilters(filters, index * panel, weights.at(index * panelStep));
#pragma omp for schedule(dynamic) nowait
            for (int task = 0; task < blocks * shares; ++task) {
                const Block tiles = blockAt(task / shares);
                transformInputs(tiles, input, inputs);
                for (int out = task % shares * panel; out < shape_.out; out += shares * panel) {
                    float* transformed = weights.at((keeps ? out / panel : task) * panelStep);
                    if (!keeps) transformFilters(filters, out, transformed);
                    multiply(tiles, inputs, transformed, products);
                    restoreOutputs(tiles, products, bias == nullptr ? zeros_.data() : bias + out, output + out);
                }
            }
        }
    }

    // The shape alone decides how the sum over the tiles is split, and the parts are added in order.
    void weightGradient(const float* input, const float* slope, float* gradient) const {
        const int blocks = groupsOf(block, tiles_), slabs = groupsOf(slab, shape_.out);
        const int parts = std::clamp(blocks / 3, 1, groupsOf(slabs, 16));
        const std::int64_t count = std::int64_t{shape_.out} * 27 * shape_.in;
        const Scratch others((parts - 1) * count);
        const ThreadScratch allInputs(shape_.threads, points * inputStep_),
            allSlopes(shape_.threads, points * slopeStep), allSums(shape_.threads, points * sumStep_);
#pragma omp parallel num_threads(shape_.threads)
        {
            const Scratch &inputs = allInputs.own(), &slopes = allSlopes.own(), &sums = allSums.own();
#pragma omp for schedule(dynamic) nowait
            for (int task = 0; task < parts * slabs; ++task) {
                const int part = task / slabs, out = task % slabs * slab, outs = std::min(slab, shape_.out - out);
                const int first = blocks * part / parts;
                for (int index = first; index < blocks * (part + 1) / parts; ++index) {
                    const Block tiles = blockAt(index);
                    transformInputs(tiles, input, inputs);
                    transformSlopes(tiles, slope + out, outs, slopes);
                    correlate(tiles, inputs, slopes, outs, sums, index > first);
                }
                restoreFilters(sums, outs, (part == 0 ? gradient : others.at((part - 1) * count)) + out * 9 * depth_);
            }
        }
        for (int part = 1; part < parts; ++part) addUp(gradient, others.at((part - 1) * count), count);
    }

private:
    static constexpr WinogradTransforms<N> transforms{};
    static constexpr int points = (N + 2) * (N + 2);
    static constexpr int block = 48, slab = 32;  ///< Tiles and output channels that stay in the second cache together.
    static constexpr int productStep = (block + 1) * panel, slopeStep = block * slab + panel;

    /// A run of tiles. Their transforms lie in slots, with a slot of zeros between one stack along z and the next.
    struct Block {
        int first, count, firstSlot, lastSlot;
        std::array<int, block> below;  ///< Where the slot before each tile's own starts.
    };

    [[nodiscard]] Block blockAt(int index) const {
        const auto slotBefore = [&](int tile) { return tile + tile / shape_.size.z; };
        const int first = index * block, last = std::min(first + block, tiles_) - 1;
        Block tiles{first, last + 1 - first, slotBefore(first), slotBefore(last) + 2, {}};
        for (int tile = first; tile <= last; ++tile)
            tiles.below[tile - first] = (slotBefore(tile) - tiles.firstSlot) * shape_.in;
        return tiles;
    }

    /// The voxels of a tile and of a margin around it. Those beyond the volume lead to `outside`.
    template <int Margin, class Float>
    [[nodiscard]] auto voxelsOf(int tile, Float* features, int channels, Float* outside) const {
        constexpr int side = N + 2 * Margin;
        const Size3 size = shape_.size;
        tile = std::min(tile, tiles_ - 1);  // Callers look ahead, to prefetch.
        const int stack = tile / size.z, left = stack % across_ * N - Margin,
                  top = stack / across_ % down_ * N - Margin;
        Float* plane = features + size.offset(0, 0, stack / across_ / down_ * size.z + tile % size.z) * channels;
        std::array<Float*, side * side> voxels;
#pragma GCC unroll 36
        for (int at = 0; at < side * side; ++at) {
            const int x = left + at % side, y = top + at / side;
            voxels[at] =
                x < 0 || y < 0 || x >= size.x || y >= size.y ? outside : plane + size.offset(x, y, 0) * channels;
        }
        return voxels;
    }

    /// To (point, z, in, out), for one panel of output channels.
    [[gnu::flatten, gnu::target("avx2,fma")]] void transformFilters(Filters filters, int first, float* to) const {
        const std::int64_t step = filters.outStep, pointStep = depth_ * panel;
        for (int z = 0; z < 3; ++z)
            for (int in = 0; in < shape_.in; ++in)
                for (int out = first; out < first + panel; out += floatLanes, to += floatLanes) {
                    const float* taps = filters.first + out * step + 9 * z * filters.tapStep + in * filters.inStep;
                    transformSquare<transforms.filter>(
                        [&](int tap, Floats& value) { gatherFloats(value, taps + tap * filters.tapStep, step); },
                        [&](int point, const Floats& value) { storeFloats(to + point * pointStep, value); });
                }
    }

    /// To (point, slot, in).
    [[gnu::flatten, gnu::target("avx2,fma")]] void transformInputs(const Block& tiles, const float* input,
                                                                   const Scratch& inputs) const {
        const std::int64_t channels = shape_.in, step = inputStep_, period = shape_.size.z + 1;
        const auto voxelsAt = [&](int tile) { return voxelsOf<1>(tile, input, channels, zeros_.data()); };
        int tile = tiles.firstSlot - groupsOf(period, tiles.firstSlot);
        auto next = voxelsAt(tile);
        for (int slot = tiles.firstSlot; slot <= tiles.lastSlot; ++slot) {
            float* to = inputs.at((slot - tiles.firstSlot) * channels);
            if (slot % period == 0) {
                for (int point = 0; point < points; ++point) std::fill_n(to + point * step, channels, 0.F);
                continue;
            }
            const auto voxels = std::exchange(next, voxelsAt(++tile));
            for (int in = 0; in < channels; in += floatLanes)
                transformSquare<transforms.input>(
                    [&](int at, Floats& value) {
                        loadFloats(value, voxels[at] + in);
                        __builtin_prefetch(next[at] + in);
                    },
                    [&](int point, const Floats& value) { storeFloats(to + point * step + in, value); });
        }
    }

    /// To (point, tile, out).
    void multiply(const Block& tiles, const Scratch& inputs, const float* weights, const Scratch& products) const {
        for (int point = 0; point < points; ++point, weights += depth_ * panel)
            for (int tile = 0; tile < tiles.count; tile += 6) {
                std::array<const float*, 6> rows{};
                for (int row = 0; row < 6; ++row) rows[row] = inputs.at(point * inputStep_ + tiles.below[tile + row]);
                multiplyPanel<6, 2>(
                    depth_, [&rows](int row, std::int64_t k) { return rows[row][k]; },
                    [weights](std::int64_t k, int vector) { return weights + k * panel + vector * floatLanes; },
                    products.at(point * productStep + tile * panel), false);
            }
    }

    [[gnu::flatten, gnu::target("avx2,fma")]] void restoreOutputs(const Block& tiles, const Scratch& products,
                                                                  const float* bias, float* output) const {
        std::array<float, panel> unused{};
        const auto voxelsAt = [&](int tile) {
            return voxelsOf<0>(tiles.first + tile, output, shape_.out, unused.data());
        };
        auto next = voxelsAt(0);
        for (int tile = 0; tile < tiles.count; ++tile) {
            const auto voxels = std::exchange(next, voxelsAt(tile + 1));
            for (int out = 0; out < panel; out += floatLanes) {
                const float* from = products.at(tile * panel + out);
                Floats shift;
                loadFloats(shift, bias + out);
                transformSquare<transforms.output>(
                    [&](int point, Floats& value) { loadFloats(value, from + point * productStep); },
                    [&](int at, const Floats& value) {
                        storeFloats(voxels[at] + out, value + shift);
                        __builtin_prefetch(next[at]);
                    });
            }
        }
    }

    /// To (point, tile, out).
    [[gnu::flatten, gnu::target("avx2,fma")]] void transformSlopes(const Block& tiles, const float* slope, int outs,
                                                                   const Scratch& slopes) const {
        const auto voxelsAt = [&](int tile) {
            return voxelsOf<0>(tiles.first + tile, slope, shape_.out, zeros_.data());
        };
        auto next = voxelsAt(0);
        for (int tile = 0; tile < tiles.count; ++tile) {
            const auto voxels = std::exchange(next, voxelsAt(tile + 1));
            float* to = slopes.at(tile * slab);
            for (int out = 0; out < outs; out += floatLanes)
                transformSquare<transforms.output.transposed()>(
                    [&](int at, Floats& value) {
                        loadFloats(value, voxels[at] + out);
                        __builtin_prefetch(next[at] + out);
                    },
                    [&](int point, const Floats& value) { storeFloats(to + point * slopeStep + out, value); });
        }
    }

    /// To (point, in / 8, out, z, in % 8).
    void correlate(const Block& tiles, const Scratch& inputs, const Scratch& slopes, int outs, const Scratch& sums,
                   bool adds) const {
        for (int point = 0; point < points; ++point)
            for (int in = 0; in < shape_.in; in += floatLanes)
                for (int out = 0; out < outs; out += 4)
                    multiplyPanel<4, 3>(
                        tiles.count,
                        [from = slopes.at(point * slopeStep + out)](int row, std::int64_t tile) {
                            return from[tile * slab + row];
                        },
                        [&tiles, from = inputs.at(point * inputStep_ + in), step = std::int64_t{shape_.in}](
                            std::int64_t tile, int z) { return from + tiles.below[tile] + z * step; },
                        sums.at(point * sumStep_ + 3 * (in * outs + out * floatLanes)), adds);
    }

    [[gnu::flatten, gnu::target("avx2,fma")]] void restoreFilters(const Scratch& sums, int outs,
                                                                  float* gradient) const {
        const std::int64_t channels = shape_.in, step = sumStep_;
        const float* from = sums.at(0);
        for (int in = 0; in < channels; in += floatLanes)
            for (int row = 0; row < 3 * outs; ++row, from += floatLanes)
                transformSquare<transforms.filter.transposed()>(
                    [&](int point, Floats& value) { loadFloats(value, from + point * step); },
                    [&](int tap, const Floats& value) {
                        storeFloats(gradient + (9 * row + tap) * channels + in, value);
                    });
    }

    static void addUp(float* sum, const float* part, std::int64_t count) {
#pragma omp simd
        for (std::int64_t at = 0; at < count; ++at) sum[at] += part[at];
    }

    Winograd shape_;
    int across_ = groupsOf(N, shape_.size.x), down_ = groupsOf(N, shape_.size.y);
    int tiles_ = shape_.samples * down_ * across_ * shape_.size.z, depth_ = 3 * shape_.in;
    int inputStep_ = staggered((block + groupsOf(shape_.size.z, block) + 2) * shape_.in);
    int sumStep_ = staggered(slab * depth_);
    std::vector<float> zeros_ = std::vector<float>(std::max(shape_.in, slab));
};

int productsPerPlane(Size3 size, int side) {
    return groupsOf(side, size.x) * groupsOf(side, size.y) * (side + 2) * (side + 2);
}

void withBestTiling(const Winograd& shape, const auto& work) {
    if (productsPerPlane(shape.size, 3) <= productsPerPlane(shape.size, 4))
        work(Tiling<3>(shape));
    else
        work(Tiling<4>(shape));
}

}  // namespace

bool Winograd::suits() const {
    static const bool runs = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    // With few voxels, transforming the weights takes longer than it saves. The batch has no say, so that a window's
    // answer is the same in any batch.
    return runs && in % panel == 0 && out % panel == 0 && std::min({size.x, size.y, size.z}) >= 3 &&
           size.voxels() >= 200;
}

void Winograd::forward(const float* input, const float* weights, const float* bias, float* output) const {
    withBestTiling(*this, [&](const auto& tiling) { tiling.convolve(input, {weights, 27 * in, in, 1}, bias, output); });
}

void Winograd::inputGradient(const float* slope, const float* weights, float* gradient) const {
    withBestTiling({samples, out, in, size, threads}, [&](const auto& tiling) {
        tiling.convolve(slope, {weights + 26 * in, 1, -in, 27 * in}, nullptr, gradient);
    });
}

void Winograd::weightGradient(const float* input, const float* slope, float* gradient) const {
    withBestTiling(*this, [&](const auto& tiling) { tiling.weightGradient(input, slope, gradient); });
}

}  // namespace limn::learn
