#pragma once

#include <optional>
#include <vector>

#include "engine/learn/runtime/data/CachedCase.h"
#include "engine/learn/runtime/data/Random.h"
#include "engine/learn/runtime/device/StageClock.h"
#include "engine/learn/runtime/kernels/Artefacts.h"
#include "engine/learn/runtime/kernels/ClassSet.h"

namespace limn::learn {

/// The patient lay elsewhere while the first lines of k-space were measured, and elsewhere again for the last.
struct Motion {
    struct Pose {
        Vec3 origin{};  ///< In place of the framing's own.
        Axes axes{};
    };

    int axis = 0;                 ///< Along which the lines follow each other.
    float begin = 0, end = 1;     ///< The share of the lines at which the patient came to rest, and moved again.
    std::array<Pose, 2> poses{};  ///< Before and after.
};

/// Changes that take a pass of their own, in this order. The defaults change nothing.
struct Artefacts {
    std::optional<Motion> motion{};
    std::vector<Tone> tones{};  ///< One for each channel, or none.
    Vec3 blur{};                ///< Gaussian deviations, in voxels.
    int coarseAxis = 0;
    float coarseness = 1;  ///< How many times as thick the slices along that axis are.

    [[nodiscard]] bool any() const { return motion || !tones.empty() || blur.length() > 0 || coarseness > 1; }
};

/// Where a training patch comes from and how it is augmented: all that the host decides about it.
struct Framing {
    const CachedCase* source = nullptr;
    const Landmarks* subject = nullptr;  ///< The part that mask damage and hints aim at; null if the case is empty.
    std::string caseId{};
    std::int64_t serial = 0;
    ClassTable classOf{};
    ClassSet unannotated{};
    Vec3 origin{};
    Axes axes{};
    Warp warp{};
    Shading shading{};
    Artefacts artefacts{};

    /// If the source is not on the device: the box of it that is, and where that starts.
    std::optional<VolumeView> box{};
    Size3 boxCorner{};
};

class PatchSource {
public:
    virtual ~PatchSource() = default;
    /// Its pointers hold until the next call.
    [[nodiscard]] virtual Framing next(StageClock& clock) = 0;
};

}  // namespace limn::learn
