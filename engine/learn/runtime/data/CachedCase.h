#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Patch.h"

namespace limn::learn {

/// What the host remembers of one part of a volume, so that it can aim a patch without reading the device.
struct Landmarks {
    std::uint8_t part = 0;
    std::int64_t voxels = 0;
    float extent = 0;                              ///< The longest side of its box.
    std::vector<Vec3> inside{}, outline{};         ///< Random voxels of each kind.
    std::vector<std::pair<int, int>> quartiles{};  ///< Of each channel's stored values inside it: the first and third.
};

/// What the host remembers of a channel's values, so that it can tell how a change would move their mean and spread.
struct Signal {
    static constexpr int probeCount = 512;

    float zero = 0;                          ///< The z-score of no signal.
    std::array<float, probeCount> probes{};  ///< In deviations above that.

    /// On an even grid, in a scan that reaches from -1 to 1.
    [[nodiscard]] static Vec3 placeOf(int probe) {
        return (vec(probe % 8, probe / 8 % 8, probe / 64) - Vec3{3.5F, 3.5F, 3.5F}) * 0.25F;
    }
};

/// Where a case's voxels are kept.
enum class Tier : std::uint8_t { Device, Pinned, Disk };

/// A labelled volume on the network's grid: two bytes a channel and one more for each voxel. Copies share the voxels.
class CachedCase {
public:
    /// On the device.
    CachedCase(const Device& device, Size3 size, const std::vector<std::int16_t>& image,
               const std::vector<std::uint8_t>& parts);
    /// `block` holds the voxels of `onHost` in that tier, as VolumeView::over lays them out.
    CachedCase(const VolumeView& onHost, const std::vector<float>& zeroLevels, Tier tier,
               std::shared_ptr<const void> block);

    [[nodiscard]] Tier tier() const { return tier_; }
    /// Leads into the tier's memory.
    [[nodiscard]] const VolumeView& view() const { return view_; }
    /// Of each part that is present, but not the background.
    [[nodiscard]] const std::vector<Landmarks>& landmarks() const { return landmarks_; }
    /// So that patches are aimed at these alone.
    void keepLandmarksOf(const std::vector<int>& parts) {
        std::erase_if(landmarks_, [&](const Landmarks& one) { return std::ranges::count(parts, one.part) == 0; });
    }
    /// Of the voxels that are brighter than the mean in the first channel.
    [[nodiscard]] Vec3 bodyCentre() const { return bodyCentre_; }
    /// One for each channel, or none unless all are magnitudes, whose zero means no signal.
    [[nodiscard]] const std::vector<Signal>& magnitudes() const { return magnitudes_; }

private:
    Tier tier_ = Tier::Device;
    std::shared_ptr<const void> block_;
    VolumeView view_;
    std::vector<Landmarks> landmarks_;
    Vec3 bodyCentre_;
    std::vector<Signal> magnitudes_;
};

}  // namespace limn::learn
