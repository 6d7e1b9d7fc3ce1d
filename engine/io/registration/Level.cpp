#include "engine/io/registration/Level.h"

#include <cmath>
#include <numbers>

#include "engine/io/file/Parallel.h"
#include "engine/io/registration/Ascent.h"
#include "engine/io/registration/Pyramid.h"
#include "engine/io/registration/Register.h"

namespace limn::io::registration {
namespace {

constexpr std::size_t rigidParameters = 6, affineParameters = 12;

/// Three parameters shift, and the others turn or shear. One unit of any moves the grid by about a millimetre.
Affine moveOf(const Grid& grid, const Parameters& p) {
    const double radiusMm = 0.4 * sizeMm(grid), degreesPerMm = 180 / std::numbers::pi / radiusMm;
    Affine linear;
    if (p.size() == rigidParameters)
        linear = Affine::rotation({p[3] * degreesPerMm, p[4] * degreesPerMm, p[5] * degreesPerMm}, {});
    else
        for (int n = 0; n < 9; ++n) linear.rows[n / 3 * 4 + n % 3] += p[3 + n] / radiusMm;
    const auto [x, y, z] = centreOf(grid);
    return Affine::shift({x + p[0], y + p[1], z + p[2]}) * linear * Affine::shift({-x, -y, -z});
}

}  // namespace

double distanceMm(const Affine& a, const Affine& b, const Grid& grid) {
    const Affine first = a * Affine::placing(grid), second = b * Affine::placing(grid);
    const auto squared = [](const Affine::Vector& u, const Affine::Vector& v) {
        return std::pow(std::hypot(u[0] - v[0], u[1] - v[1], u[2] - v[2]), 2);
    };
    double sum = squared(a(centreOf(grid)), b(centreOf(grid)));
    for (int axis = 0; axis < 3; ++axis)
        sum += squared(first.column(axis), second.column(axis)) * std::pow(grid.size[axis], 2) / 12;
    return std::sqrt(sum);
}

Level::Level(const Image& part, const Image& whole, const Stage& stage, std::stop_token stop)
    : stage_(stage),
      stop_(std::move(stop)),
      spacingMm_(spacingFor(part.grid, stage.voxels)),
      part_(levelOf(part, spacingMm_, stop_)),
      whole_(levelOf(whole, spacingMm_, stop_)) {}

std::vector<Candidate> Level::measured(std::vector<Candidate> candidates) const {
    const std::size_t threads = std::min(readingThreads(), candidates.size());
    inParallel(threads, [&](std::size_t first) {
        SampledInformation metric(part_, whole_, stage_.sampling);
        for (std::size_t n = first; n < candidates.size(); n += threads) {
            throwIfCancelled(stop_);
            candidates[n].match = metric.at(candidates[n].affine);
        }
    });
    return candidates;
}

std::vector<Candidate> Level::refined(std::vector<Candidate> candidates, const std::optional<Affine>& known) const {
    inParallel(candidates.size(), [&](std::size_t n) { candidates[n] = climb(candidates[n].affine, true, 1, known); });
    std::erase_if(candidates, [&](const Candidate& found) { return isAt(found.affine, known); });
    return candidates;
}

Candidate Level::optimumNear(const Affine& start, bool rigid) const {
    return climb(start, rigid, readingThreads(), {});
}

Candidate Level::climb(const Affine& start, bool rigid, std::size_t threads, const std::optional<Affine>& known) const {
    SampledInformation metric(part_, whole_, stage_.sampling);
    const auto affineAt = [&](const Parameters& at) { return start * moveOf(part_.grid, at); };
    const auto slopeAt = [&](const Parameters& at) {
        throwIfCancelled(stop_);
        const Affine affine = affineAt(at);
        Parameters slope(at.size());
        if (isAt(affine, known)) return slope;
        const Match match = metric.at(affine, true, threads);
        // The chain rule, with the affine's own derivative taken by a small step.
        constexpr float small = 1.0F / 64;
        for (std::size_t n = 0; n < at.size(); ++n) {
            Parameters beside = at;
            beside[n] += small;
            const Affine other = affineAt(beside);
            double change = 0;
            for (int m = 0; m < 12; ++m) change += match.slope[m] * (other.rows[m] - affine.rows[m]);
            slope[n] = static_cast<float>(change / small);
        }
        return slope;
    };
    const AscentLimits limits{spacingMm_, spacingMm_ / stage_.stepsPerVoxel, rigid ? 25 : 50};
    const Affine best = affineAt(ascend(rigid ? rigidParameters : affineParameters, slopeAt, limits));
    return {best, metric.at(best, false, threads)};
}

bool Level::isAt(const Affine& affine, const std::optional<Affine>& known) const {
    return known && distanceMm(affine, *known, part_.grid) < 2 * spacingMm_;
}

}  // namespace limn::io::registration
