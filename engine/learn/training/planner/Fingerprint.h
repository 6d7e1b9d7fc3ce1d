#pragma once

#include <array>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/Label.h"

namespace limn::learn {

/// One label in one case.
struct LabelShape {
    int target = 0;
    double volumeMm3 = 0;
    /// Twice the volume over the surface: a sheet's thickness, a tube's radius, a third of a ball's diameter.
    double thicknessMm = 0;
    std::array<double, 3> extentMm{};
    int pieces = 1;     ///< Not counting those that the largest dwarfs.
    int allPieces = 1;  ///< Not counting specks.
};

/// What the planner needs to know of one labelled case. Axes are upright.
struct Fingerprint {
    std::array<double, 3> spacingMm{}, extentMm{};
    bool hasSpacing = true;
    int channels = 1;
    std::vector<InputChannel> inputs{};
    std::vector<float> labelledValues{};     ///< Of the first channel, the same number from each label.
    std::vector<double> pieceDiametersMm{};  ///< Of a ball as large as each separate piece; specks are left out.
    std::vector<LabelShape> shapes{};        ///< Of the labels that it has.
};

[[nodiscard]] Fingerprint fingerprintOf(const Image& image, const LabelMap& truth, const LabelScheme& labels);

}  // namespace limn::learn
