#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/training/Anatomy.h"
#include "engine/learn/families/limn/scenes/anatomy/TissueKind.h"
#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// An anatomy made ready to be scanned: upright, cropped, with a body around its labels and with what is known of each.
struct Phantom {
    struct Part {
        TissueKind kind = TissueKind::Unknown;
        std::uint8_t twin = 0;  ///< The first part whose name differs at most by side or number. It may be this one.
        bool labelled = false;  ///< False for the background and for what was filled in.
        float weight = 0;       ///< How often users would outline it.
        float volumeMm3 = 0;
        float mean = 0;  ///< Of the scan.
        Box box{};
        std::vector<Vec3> points{};                     ///< Some of its voxels.
        std::vector<std::uint8_t> contents{}, whole{};  ///< As a scene's subjects have them.
    };

    static constexpr float depthsPerMm = 16;

    Size3 size;
    Vec3 spacingMm;
    std::vector<Part> parts{};           ///< Few enough to leave numbers for lesions.
    std::vector<std::uint8_t> partOf{};  ///< For each voxel.
    /// How far each voxel lies below its part's smoothed surface, in steps of 1 / `depthsPerMm`. Never 0.
    std::vector<std::uint8_t> depths{};
    std::vector<float> scan{};  ///< Empty if there is none. Unless it is CT, it is scaled as `TissueSampler` has MR.
    bool ct = false;

    /// Whether this is a scan with just a few structures outlined, which says little about the rest of it.
    [[nodiscard]] bool sparse() const { return !scan.empty() && parts.size() < 12; }
};

/// Throws Error if the anatomy has no labels.
[[nodiscard]] Phantom phantomOf(const Anatomy& anatomy);

}  // namespace limn::learn
