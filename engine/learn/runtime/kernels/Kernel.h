#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

// A kernel is a struct of raw pointers and settings, with `rows()` and `operator()(row, lanes)`. Rows are independent.
// On CUDA a warp of 32 lanes shares a row; on the CPU one lane has it all, and the compiler vectorises its loop.
#ifdef __CUDACC__
#define LIMN_SHARED __host__ __device__
#else
#define LIMN_SHARED
#endif

// Before a loop whose turns are independent. GCC would give up proving that, or unroll a short loop into scalars.
#if defined(__CUDACC__) || defined(__clang__)
#define LIMN_AS_VECTOR
#else
#define LIMN_AS_VECTOR _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif

namespace limn::learn {

/// In a volume of classes, a voxel that has none because it lies outside the scan.
inline constexpr std::uint8_t outsideScan = 255;

struct Vec3 {
    float x = 0, y = 0, z = 0;

    LIMN_SHARED float operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }
    LIMN_SHARED float& operator[](int axis) { return axis == 0 ? x : (axis == 1 ? y : z); }
    LIMN_SHARED Vec3 operator+(Vec3 v) const { return {x + v.x, y + v.y, z + v.z}; }
    LIMN_SHARED Vec3 operator-(Vec3 v) const { return {x - v.x, y - v.y, z - v.z}; }
    LIMN_SHARED Vec3 operator*(Vec3 v) const { return {x * v.x, y * v.y, z * v.z}; }
    LIMN_SHARED Vec3 operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
    [[nodiscard]] LIMN_SHARED float dot(Vec3 v) const { return x * v.x + y * v.y + z * v.z; }
    [[nodiscard]] LIMN_SHARED Vec3 cross(Vec3 v) const {
        return {y * v.z - z * v.y, z * v.x - x * v.z, x * v.y - y * v.x};
    }
    [[nodiscard]] LIMN_SHARED float length() const { return std::sqrt(dot(*this)); }
};

LIMN_SHARED inline Vec3 vec(int x, int y, int z) {
    return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
}

/// A matrix, by columns.
struct Axes {
    Vec3 x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};

    LIMN_SHARED Vec3 operator*(Vec3 v) const { return x * v.x + y * v.y + z * v.z; }
    [[nodiscard]] LIMN_SHARED Vec3 project(Vec3 v) const { return {x.dot(v), y.dot(v), z.dot(v)}; }
};

/// The shape of a volume whose x varies fastest.
struct Size3 {
    int x = 0, y = 0, z = 0;

    LIMN_SHARED int operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }
    LIMN_SHARED int& operator[](int axis) { return axis == 0 ? x : (axis == 1 ? y : z); }
    [[nodiscard]] LIMN_SHARED int rows() const { return y * z; }
    [[nodiscard]] LIMN_SHARED std::int64_t voxels() const { return std::int64_t{x} * y * z; }
    [[nodiscard]] LIMN_SHARED std::int64_t rowStart(int row) const { return std::int64_t{row} * x; }
    [[nodiscard]] LIMN_SHARED std::int64_t offset(int i, int j, int k) const { return rowStart(k * y + j) + i; }
    /// The voxel nearest to a point, which may lie outside.
    [[nodiscard]] LIMN_SHARED std::int64_t nearest(Vec3 at) const {
        const auto index = [](float position, int count) {
            return std::min(std::max(static_cast<int>(std::floor(position + 0.5F)), 0), count - 1);
        };
        return offset(index(at.x, x), index(at.y, y), index(at.z, z));
    }
    [[nodiscard]] LIMN_SHARED Vec3 centre() const { return vec(x - 1, y - 1, z - 1) * 0.5F; }
    bool operator==(const Size3&) const = default;
};

// Unlike std::min and std::max these take values, which device code needs for constants and the vectoriser prefers.
LIMN_SHARED inline float lesser(float a, float b) { return a < b ? a : b; }
LIMN_SHARED inline float greater(float a, float b) { return a > b ? a : b; }
LIMN_SHARED inline float bounded(float value, float low, float high) { return lesser(greater(value, low), high); }

/// e^x to a few parts in ten million, in a form that vectorises. Saturates beyond +-80.
LIMN_SHARED inline float fastExp(float x) {
    const float twos = bounded(x, -80, 80) * 1.44269504F;
    const int whole = static_cast<int>(twos + 127.5F);
    const float r = (twos - static_cast<float>(whole - 127)) * 0.693147181F;
    const int bits = whole << 23;
    float scale = 0;
    memcpy(&scale, &bits, sizeof scale);
    return scale * (1 + r * (1 + r * (0.5F + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120 + r * (1.F / 720)))))));
}

/// ln x for a positive, normal x, likewise.
LIMN_SHARED inline float fastLog(float x) {
    int bits = 0;
    memcpy(&bits, &x, sizeof bits);
    const int twos = (bits - 0x3F3504F3) >> 23;  // Leaves a mantissa between the roots of a half and of two.
    bits -= twos * (1 << 23);
    float mantissa = 0;
    memcpy(&mantissa, &bits, sizeof mantissa);
    const float s = (mantissa - 1) / (mantissa + 1);
    const float q = s * s;
    return static_cast<float>(twos) * 0.693147181F + 2 * s * (1 + q * (1.F / 3 + q * (0.2F + q * (1.F / 7))));
}

/// Random bits from a seed and a position, so that no generator's state is shared between threads or devices.
LIMN_SHARED inline std::uint32_t randomBits(std::uint32_t seed, std::uint32_t index) {
    std::uint32_t bits = seed + index * 0x9E3779B9U;
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6BU;
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U;
    return bits ^ (bits >> 16);
}

/// Strictly between 0 and 1.
LIMN_SHARED inline float randomUniform(std::uint32_t seed, std::uint32_t index) {
    return static_cast<float>(static_cast<int>(randomBits(seed, index) >> 9) * 2 + 1) / (1 << 24);
}

/// Mean 0 and deviation 1; the sum of four bytes is close enough to Gaussian for image noise.
LIMN_SHARED inline float randomNormal(std::uint32_t seed, std::uint32_t index) {
    const std::uint32_t bits = randomBits(seed, index);
    const std::uint32_t sum = (bits & 255) + ((bits >> 8) & 255) + ((bits >> 16) & 255) + (bits >> 24);
    return static_cast<float>(static_cast<int>(sum) - 510) / 147.8F;
}

/// A smooth random field between -amplitude and amplitude: the product of two plane waves.
struct Ripple {
    Vec3 first, second;  ///< Cycles per voxel.
    float firstPhase = 0, secondPhase = 0, amplitude = 0;

    LIMN_SHARED float operator()(Vec3 at) const {
        return amplitude * wave(first.dot(at) + firstPhase) * wave(second.dot(at) + secondPhase);
    }
    LIMN_SHARED static float wave(float cycles) {
        const float t = cycles - std::floor(cycles) - 0.5F;
        return 8 * t * (1 - 2 * std::fabs(t));
    }
};

/// A smooth random displacement.
struct Warp {
    Ripple x, y, z;

    LIMN_SHARED Vec3 operator()(Vec3 at) const { return {at.x + x(at), at.y + y(at), at.z + z(at)}; }
};

/// Adds up the columns of a table of per-row sums, in a fixed order, so that results repeat exactly.
struct SumColumns {
    const float* table;  ///< Column after column.
    int length, columns;
    float* sums;

    [[nodiscard]] int rows() const { return columns; }
    template <class Lanes>
    LIMN_SHARED void operator()(int column, Lanes lanes) const {
        float sum = 0;
        for (int i = lanes.first(); i < length; i += Lanes::count) sum += table[std::int64_t{column} * length + i];
        sum = lanes.sum(sum);
        if (lanes.first() == 0) sums[column] = sum;
    }
};

}  // namespace limn::learn
