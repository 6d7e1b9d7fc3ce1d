#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// The host's random choices. The standard distributions differ between libraries, so a seed would not travel.
class Random {
public:
    explicit Random(std::uint64_t seed) : engine_(seed) {}
    /// One of a seed's many streams.
    Random(std::uint64_t seed, std::uint64_t stream)
        : engine_((seed + 1) * 0x9E3779B97F4A7C15 ^ (stream + 1) * 0xC2B2AE3D27D4EB4F) {}

    std::uint32_t bits() { return static_cast<std::uint32_t>(engine_() >> 32); }
    float uniform(float low = 0, float high = 1) {
        return low + (high - low) * static_cast<float>(bits() >> 8) / (1 << 24);
    }
    float logUniform(float low, float high) { return low * std::pow(high / low, uniform()); }
    float within(float reach) { return uniform(-reach, reach); }
    bool chance(float probability) { return uniform() < probability; }
    float sign() { return chance(0.5F) ? 1 : -1; }
    /// Both ends included.
    int integer(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
    template <class List>
    auto& pick(List& list) {
        return list[engine_() % list.size()];
    }

    Vec3 inCube(float reach) { return {within(reach), within(reach), within(reach)}; }
    Vec3 direction() {
        const float z = within(1), angle = within(std::numbers::pi_v<float>), ring = std::sqrt(1 - z * z);
        return {ring * std::cos(angle), ring * std::sin(angle), z};
    }
    /// A turn about any axis, by up to this many radians.
    Axes rotation(float most = std::numbers::pi_v<float>) {
        const Vec3 axis = direction();
        const float angle = within(most), cosine = std::cos(angle);
        const auto turned = [&](Vec3 v) {
            return v * cosine + axis.cross(v) * std::sin(angle) + axis * (axis.dot(v) * (1 - cosine));
        };
        return {turned({1, 0, 0}), turned({0, 1, 0}), turned({0, 0, 1})};
    }
    Ripple ripple(float amplitude, float wavelength) {
        const Vec3 first = direction(), second = direction();
        return {first * (uniform(0.5F, 1) / wavelength), second * (uniform(0.5F, 1) / wavelength), uniform(), uniform(),
                amplitude};
    }
    Warp warp(float amplitude, float wavelength) {
        return {ripple(amplitude, wavelength), ripple(amplitude, wavelength), ripple(amplitude, wavelength)};
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace limn::learn
