#pragma once

#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/augmentation/PatchSource.h"

namespace limn::learn {

/// How often a change is made, and between which bounds its strength is drawn.
struct Odds {
    float chance = 0, low = 0, high = 0;

    [[nodiscard]] float strength(Random& random) const { return random.uniform(low, high); }
    /// `otherwise` where the change is not made.
    [[nodiscard]] float draw(Random& random, float otherwise = 0) const {
        return random.chance(chance) ? strength(random) : otherwise;
    }
};

/// How the patches of labelled cases vary. The defaults change nothing. A plain number is a reach, either way.
struct Augmentation {
    float aimed = 0;            ///< The chance that a patch is placed around a label.
    float overhang = 0;         ///< How many voxels a patch may lie beyond where it fits.
    float quarterTurn = 0;      ///< The chance of one to three, about z, of a square patch.
    Vec3 mirrored{};            ///< The chance for each axis, where no label has a side.
    float mirroredInPairs = 0;  ///< The chance from left to right, where those that have one come in pairs.
    float resampled = 0;        ///< The chance of a turn, a zoom, a stretch and a warp.
    float turn = 0;             ///< Radians.
    float logZoom = 0, logStretch = 0;
    float warp = 0;  ///< As a share of the patch's side.

    Odds motionMm{};  ///< MR only. The reach of a shift along each axis.
    float motionTurn = 0;
    Odds logGamma{};
    Odds bias{};  ///< MR only. The reach of each term of the field's logarithm, in a scan of 200 mm or more.
    Odds blurMm{}, coarseness{};
    float logGain = 0, offset = 0;
    Odds scale{}, shift{};  ///< On top of those.
    Odds noise{};
};

/// In place of the augmentation that Limn would choose. A reach goes either way.
struct PlainAugmentation {
    float flipChance = 0, quarterTurnChance = 0;
    float scaleChance = 0, scale = 0, shiftChance = 0, shift = 0;
};

[[nodiscard]] Augmentation augmentationFor(const Plan& plan, const std::optional<PlainAugmentation>& plain = {});

/// Draws a patch of a case. Nothing here depends on the case's tier.
[[nodiscard]] Framing drawFraming(const CachedCase& source, const Plan& plan, const Augmentation& augmentation,
                                  Random& random);

/// Sets the tone's zero, mean and scale, so that the changed channel is normalised as the unchanged one was.
[[nodiscard]] Tone fitted(Tone tone, const Signal& signal);

}  // namespace limn::learn
