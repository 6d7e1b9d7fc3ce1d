#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace limn {

/// Both ends count. In the image's own units.
struct IntensityRange {
    float low = 0, high = 0;
    int channel = 0;
    bool fused = false;  ///< Of the fused image, in place of the case's own.
    bool operator==(const IntensityRange&) const = default;
};

/// The highest value of a lesion, and the one at which it was outlined.
struct LesionLevels {
    float maximum = 0, threshold = 0;
};

/// Like a VoxelIndex, but anywhere: whole numbers are the centres of voxels.
using VoxelPoint = std::array<double, 3>;
/// In a picture, in whatever units its Projection gives.
using PicturePoint = std::array<double, 2>;
/// Row-major. It takes a WorldPoint (x, y, z, 1) to (u, v, depth, w), and the picture shows that at (u / w, v / w).
/// What has no positive w lies behind the eye.
using Projection = std::array<double, 16>;

/// Which voxels a label may take, from the model and the hand tools alike. It never takes those of a locked label.
enum class Overwrite : std::uint8_t {
    All,       ///< The background, and any label.
    Visible,   ///< The background, and the labels that are not hidden.
    OneLabel,  ///< Only that label's, so not the background either.
    None,      ///< Only the background.
};

struct OverwriteRule {
    Overwrite mode = Overwrite::All;
    std::string label{};                ///< For OneLabel.
    std::vector<std::string> hidden{};  ///< For Visible. In any mode, scissors that cut every label spare these.
    bool operator==(const OverwriteRule&) const = default;
};

/// What an import does where its segments meet labels that the file does not hold.
enum class OtherLabels : std::uint8_t {
    Refuse,   ///< Unless those segments are new to the scheme: then they overlap.
    Replace,  ///< Unless a lock or the overwrite rule keeps them: then it refuses.
    Keep,
    Overlap
};

enum class IslandAction : std::uint8_t { Keep, Remove, Relabel };

/// What a lock or the overwrite rule kept an edit from changing.
struct Blocked {
    std::size_t voxels = 0;
    std::string label{};  ///< The one that held most of them; empty for the background.
    bool byLock = false;  ///< Whether that one is locked, or only kept by the rule.
    bool operator==(const Blocked&) const = default;
};

}  // namespace limn
