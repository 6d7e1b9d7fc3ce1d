#pragma once

#include <array>
#include <vector>

#include "engine/learn/families/limn/scenes/anatomy/View.h"
#include "engine/learn/families/limn/scenes/painting/TissueSampler.h"

namespace limn::learn {

/// How a phantom looks in one scan. Each part is a blend of the real scan, given a new contrast, and of painted tissue.
struct Appearance {
    struct Part {
        Tissue tissue{};
        float painted = 0;  ///< The tissue's share in the blend.
        float offset = 0;   ///< Added to the real scan where that shows soft tissue.
    };
    /// A function of the real scan's value, straight between its knots and level beyond them.
    struct Knot {
        float from, to;
    };

    std::vector<Part> parts;
    std::vector<Knot> contrast{};  ///< In rising order. Empty if there is no real scan.
};

/// What is done with a phantom.
struct Protocol {
    Modality modality = Modality::Ct;
    bool randomContrast = false;  ///< Every tissue gets any value.
};

[[nodiscard]] Protocol drawProtocol(const Phantom& phantom, Random& random);
[[nodiscard]] Appearance drawAppearance(const Phantom& phantom, const View& view, Protocol protocol,
                                        TissueSampler& tissues, Random& random);
[[nodiscard]] float valueOn(const std::vector<Appearance::Knot>& curve, float from);

}  // namespace limn::learn
