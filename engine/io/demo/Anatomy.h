#pragma once

#include "engine/io/demo/PhantomVolume.h"

// The standard body, in millimetres from the middle of the upper abdomen, with tissues in Hounsfield units.
namespace limn::io::phantom {

inline constexpr LabelValue liverLabel = 1, spleenLabel = 2, rightKidneyLabel = 3, leftKidneyLabel = 4, aortaLabel = 5,
                            lesionLabel = 6;
inline constexpr float fat = -102, muscle = 52, gas = -950;

/// The twelfth thoracic vertebra's height, and the distance from one to the next.
inline constexpr float lastRibLevel = 16, vertebraPitch = 31;

/// What the parts of one body share.
struct Patient {
    explicit Patient(int number)
        : random(0x11a7 + 977 * static_cast<std::uint64_t>(number)),
          phase(std::fmod(0.55F + 0.618F * static_cast<float>(number), 1.0F)),
          plumpness(std::fmod(0.5F + 0.755F * static_cast<float>(number), 1.0F)),
          marrow(random.between(130, 220)) {}

    /// A tissue's value at this scan's moment after the contrast injection.
    [[nodiscard]] float enhanced(float arterial, float portal, float late) const {
        return phase < 0.5F ? mix(arterial, portal, 2 * phase) : mix(portal, late, 2 * phase - 1);
    }
    [[nodiscard]] float artery() const { return enhanced(320, 185, 140); }
    [[nodiscard]] float vein() const { return enhanced(85, 150, 125); }
    [[nodiscard]] float portalVein() const { return enhanced(135, 185, 138); }
    /// Cortex around marrow, by the depth below a bone's surface.
    [[nodiscard]] float bone(float depth) const { return mix(marrow + 480, marrow, ramp(depth, 1, 3)); }

    Random random;
    float phase, plumpness;  ///< From 0 to 1. Any few patients in a row span both ranges.
    float marrow;
};

/// In the order of painting.
void paintTrunk(PhantomVolume& volume, Patient& patient);
void paintSpine(PhantomVolume& volume, Patient& patient);
void paintSolidOrgans(PhantomVolume& volume, Patient& patient);
void paintBowel(PhantomVolume& volume, Patient& patient);

/// Among the solid organs, since it shapes the liver and the spleen.
void paintStomach(PhantomVolume& volume, Patient& patient);

/// Calls `paint(tube)` for a vessel and for each of its ever finer branches.
template <class Paint>
void growTree(Random& random, Knot from, Vec reach, const Paint& paint) {
    const float span = length(reach);
    const Knot end{from.at + reach, from.radius * 0.72F};
    paint(Tube({from, {from.at + reach * 0.5F + random.within(span * 0.13F), from.radius * 0.86F}, end}, 1));
    if (end.radius < 1.05F) return;
    const Vec aside = unit(random.within(1)) * 0.62F;
    for (const float side : {-1.0F, 1.0F})
        growTree(random, {end.at, end.radius * 0.9F}, unit(unit(reach) + aside * side) * (span * 0.72F), paint);
}

}  // namespace limn::io::phantom
