#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/volume/Label.h"
#include "engine/learn/runtime/data/SamplingGrid.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn {

/// Part of the disk cache's keys. Raise it with any change to how a case is read, surveyed or prepared.
inline constexpr int preparationVersion = 4;

/// How many voxels along each axis are averaged into a point of a planned lattice, at most.
inline constexpr int plannedTaps = 4;

/// The lattice on which a planned model sees this scan. Throws Error if it would be absurdly large.
[[nodiscard]] SamplingGrid plannedLattice(const Grid& grid, const Plan& plan);
/// Also throws Error if the image has other channels than the model takes.
[[nodiscard]] SamplingGrid plannedLattice(const Image& image, const Plan& plan);

/// Samples and normalises a channel. A model that resizes takes only the whole of its lattice.
[[nodiscard]] std::vector<float> prepareChannel(const Image& image, int channel, const Plan& plan,
                                                const SamplingGrid& lattice, int threads);
/// Every channel, in the 16-bit form of VolumeView.
[[nodiscard]] std::vector<std::int16_t> prepareImage(const Image& image, const Plan& plan, const SamplingGrid& lattice,
                                                     int threads);

/// The z-score that `prepareImage` gives to a value of zero.
[[nodiscard]] float zeroLevel(const Image& image, int channel, const Plan& plan, int threads);

/// For each stored value of a case, the model's class of the same name, or 0.
[[nodiscard]] std::vector<std::uint8_t> classesByName(const LabelScheme& caseLabels, const LabelScheme& modelLabels);

/// How many separate pieces of the truth, specks aside, left no trace in `kept`, its classes on a lattice.
[[nodiscard]] int countLostPieces(const LabelMap& truth, const std::vector<std::uint8_t>& classOf,
                                  const SamplingGrid& lattice, const std::vector<std::uint8_t>& kept, int threads);

struct Moments {
    double mean = 0, deviation = 0;
};
[[nodiscard]] Moments momentsOf(const std::vector<float>& values);
/// The same, unless a few values lie far beyond all the others. Those count as if they lay just beyond them.
[[nodiscard]] Moments robustMomentsOf(std::vector<float> values);

}  // namespace limn::learn
