#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "engine/io/registration/MutualInformation.h"

namespace limn::io::registration {

struct Stage {
    double voxels;  ///< In the part.
    Sampling sampling;
    double stepsPerVoxel = 15;  ///< A search ends when its steps are as short as these.
};

struct Candidate {
    Affine affine;
    Match match{};

    /// A sliver of overlap can share much information by chance.
    [[nodiscard]] double score() const { return match.information * match.overlap; }
};

/// The root of the mean square of how far apart two maps take the points of a grid.
[[nodiscard]] double distanceMm(const Affine& a, const Affine& b, const Grid& grid);

/// Two scans at one stage's resolution, and the maps from the first into the second.
class Level {
public:
    Level(const Image& part, const Image& whole, const Stage& stage, std::stop_token stop);

    /// Each with its match.
    [[nodiscard]] std::vector<Candidate> measured(std::vector<Candidate> candidates) const;
    /// The rigid optimum that each leads to. Those that lead to a `known` one are left out, which takes fewer steps.
    [[nodiscard]] std::vector<Candidate> refined(std::vector<Candidate> candidates,
                                                 const std::optional<Affine>& known = {}) const;
    [[nodiscard]] Candidate optimumNear(const Affine& start, bool rigid) const;

private:
    [[nodiscard]] Candidate climb(const Affine& start, bool rigid, std::size_t threads,
                                  const std::optional<Affine>& known) const;
    [[nodiscard]] bool isAt(const Affine& affine, const std::optional<Affine>& known) const;

    Stage stage_;
    std::stop_token stop_;
    double spacingMm_;
    Image part_, whole_;
};

}  // namespace limn::io::registration
