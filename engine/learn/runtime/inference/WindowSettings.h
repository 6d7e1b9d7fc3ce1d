#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace limn::learn {

enum class Blend : std::uint8_t { Constant, Gaussian };

inline constexpr double usualOverlap = 0.25;

/// How a network covers a whole scan, for proposals and validation. Clicks do not depend on these.
struct WindowSettings {
    /// Even lengths in the model's voxels, along the upright axes. By default, the patch that it was trained on.
    std::optional<std::array<int, 3>> roi{};
    std::optional<double> overlap{};  ///< From 0 to below 1. By default, what is usual for the model.
    Blend blend = Blend::Gaussian;
    std::optional<int> largestBatch{};  ///< Only a bound: how many windows run at once is measured.
    std::optional<bool> mirrors{};      ///< See Mirroring. By default, as is usual for the model.
};

}  // namespace limn::learn
