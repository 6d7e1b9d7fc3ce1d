#pragma once

#include <string>
#include <vector>

#include "engine/core/geometry/Grid.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn::nnunet {

struct Normalisation {
    static constexpr std::array<std::string_view, 5> schemes{"CTNormalization", "ZScoreNormalization",
                                                             "RescaleTo01Normalization", "RGBTo01Normalization",
                                                             "NoNormalization"};

    std::string scheme = "ZScoreNormalization";
    bool withinMask = false;                            ///< A z-score then leaves out the zeros around the body.
    double mean = 0, deviation = 1, low = 0, high = 1;  ///< For CT.
};

struct Resampling {
    int order = 3, orderZ = 0;       ///< Of the spline: 0, 1 or 3. The second is across thick slices.
    std::string separateZ = "auto";  ///< Or "always", or "never".
};

/// What the original tool does around its network, beyond the Plan's patch, spacing and mirroring.
/// A Plan's x, y and z are the network's last, middle and first axis.
struct Pipeline {
    /// Scans are first turned as if their file's axes ran this way, such as "RAS". If empty, they stay as they are
    /// stored.
    std::string storedAs{};
    Triple transposition{0, 1, 2};
    bool flat = false;  ///< A 2D network, which takes each slice as it is.
    std::vector<Normalisation> channels{};
    bool resamples = true;
    Resampling images{}, logits{.order = 1};
    double overlap = 0.5;
    std::string reader = "SimpleITKIO", fileEnding = ".nii.gz";  ///< For an export.

    // TotalSegmentator. The members are then parts with labels of their own, and otherwise folds.
    std::string task{};
    double taskSpacingMm = 0;

    // nnInteractive.
    int pointRadius = 4;
    double decay = 0.98;
    Triple scribbleWidth{2, 2, 2};
    std::vector<std::string> interactions{"points", "scribble", "lasso", "bbox2d"};
};

/// Throws Error if it is not sound.
[[nodiscard]] Pipeline pipelineOf(const Plan& plan);
[[nodiscard]] std::string textOf(const Pipeline& pipeline);

/// The same voxels under directions that make the upright axes the network's x, y and z.
[[nodiscard]] Grid inNetworkOrder(const Grid& scan, const Pipeline& pipeline);

}  // namespace limn::learn::nnunet
