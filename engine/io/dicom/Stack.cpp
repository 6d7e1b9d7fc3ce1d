#include "engine/io/dicom/Stack.h"

#include <algorithm>
#include <format>
#include <numbers>
#include <optional>

#include "engine/io/file/Limits.h"

namespace limn::io::dicom {
namespace {

using Numbers = std::vector<double>;

constexpr double jitter = 0.05;  // Of the step.
constexpr double leastShearDegrees = 0.1;
constexpr double widestBridge = 4.2;  // In steps: up to three missing slices are interpolated.

struct Line {
    double start = 0, step = 0;
};

Line endToEnd(const Numbers& x, const Numbers& y) { return {y.front(), (y.back() - y.front()) / x.back()}; }

/// The line whose farthest point is nearest.
Line closestLine(const Numbers& x, const Numbers& y) {
    const auto band = [&](double step) {
        std::array range{HUGE_VAL, -HUGE_VAL};
        for (std::size_t at = 0; at < x.size(); ++at)
            range = {std::min(range[0], y[at] - step * x[at]), std::max(range[1], y[at] - step * x[at])};
        return range;
    };
    const auto width = [&](double step) { return band(step)[1] - band(step)[0]; };
    double low = 0, high = 2 * endToEnd(x, y).step;
    for (int round = 0; round < 60; ++round) {
        const double third = (high - low) / 3;
        if (width(low + third) < width(high - third)) {
            high -= third;
        } else {
            low += third;
        }
    }
    return {(band(low)[0] + band(low)[1]) / 2, low};
}

double farthestFrom(Line line, const Numbers& x, const Numbers& y) {
    double farthest = 0;
    for (std::size_t at = 0; at < x.size(); ++at)
        farthest = std::max(farthest, std::abs(line.start + line.step * x[at] - y[at]));
    return farthest;
}

bool alike(double a, double b) { return std::abs(a - b) < 2 * jitter * std::min(a, b); }

/// The planes of a grid, and where each slice lies among them.
struct SliceGrid {
    Line line;
    Numbers at;
};

/// Nothing unless every slice is on a plane, but for jitter.
std::optional<SliceGrid> sliceGridThrough(const Numbers& heights, double roughStep) {
    if (!(roughStep > 0)) return std::nullopt;
    Numbers at{0};
    for (std::size_t n = 1; n < heights.size(); ++n)
        at.push_back(at.back() + std::max(1.0, std::round((heights[n] - heights[n - 1]) / roughStep)));
    if (heights.size() == 1) return SliceGrid{{heights.front(), roughStep}, at};
    const auto fits = [&](Line line) {
        return alike(line.step, roughStep) && farthestFrom(line, at, heights) < jitter * line.step;
    };
    if (const Line line = endToEnd(at, heights); fits(line)) return SliceGrid{line, at};

    // The ends may jitter too. But where most steps are exact, the others are no rounding.
    const Line line = closestLine(at, heights);
    std::size_t exact = 0;
    for (std::size_t n = 1; n < at.size(); ++n)
        exact += std::abs(heights[n] - heights[n - 1] - (at[n] - at[n - 1]) * line.step) < line.step / 500 ? 1 : 0;
    return fits(line) && 2 * exact < at.size() ? std::optional(SliceGrid{line, at}) : std::nullopt;
}

/// The finest step that a fifth of the slices have, so that one odd slice does not multiply them all.
double commonStep(const Numbers& sortedSteps) {
    const double typical = sortedSteps[(sortedSteps.size() - 1) / 2];
    for (auto step = sortedSteps.begin(); *step < typical; ++step) {
        const auto end = std::upper_bound(step, sortedSteps.end(), *step * (1 + 2 * jitter));
        if (5 * (end - step) >= std::ssize(sortedSteps)) return step[(end - step) / 2];
    }
    return typical;
}

SliceGrid chooseSliceGrid(const Numbers& heights, Numbers steps, std::span<const double> likelySteps, bool& exact) {
    Numbers candidates(likelySteps.begin(), likelySteps.end());
    std::ranges::sort(steps);
    if (!steps.empty()) {
        candidates.push_back((heights.back() - heights.front()) / static_cast<double>(steps.size()));
        candidates.push_back(commonStep(steps));
        if (steps.front() * widestBridge > commonStep(steps)) candidates.push_back(steps.front());
    }
    for (const double step : candidates)
        if (const auto slices = sliceGridThrough(heights, step)) return *slices;

    exact = false;
    const double extent = heights.back() - heights.front(), count = std::round(extent / commonStep(steps));
    SliceGrid slices{{heights.front(), extent / count}, {}};
    for (const double height : heights) slices.at.push_back((height - heights.front()) / extent * count);
    return slices;
}

/// A step is a gap where its neighbours are much smaller. A run of larger steps is a thicker section of the scan.
void findGaps(Stack& stack, const Numbers& steps, const Numbers& heights) {
    constexpr std::size_t mostNamed = 5;
    std::size_t gaps = 0, wide = 0;
    std::string named;
    for (std::size_t n = 0; n < steps.size() && steps.size() > 1; ++n) {
        const double before = steps[n == 0 ? 1 : n - 1], after = steps[n + 1 == steps.size() ? n - 1 : n + 1];
        const double ratio = steps[n] / std::min(before, after);
        if (ratio < 1.5 || alike(steps[n], before) || alike(steps[n], after)) continue;
        stack.placements[n].bridged = ratio < widestBridge;
        wide += stack.placements[n].bridged ? 0 : 1;
        if (++gaps > mostNamed) continue;
        named += std::format(
            "{}{:.4g} mm between slices {} and {} (at {:.2f} and {:.2f} mm), where about {:.0f} {} missing and {}",
            gaps > 1 ? "; " : "", steps[n], n + 1, n + 2, heights[n], heights[n + 1], ratio - 1,
            ratio < 2.5 ? "slice is" : "slices are",
            ratio < widestBridge ? "interpolated" : "left blank, and not measured");
    }
    if (gaps == 1) stack.warnings.push_back("There is a gap of " + named + ".");
    if (gaps > 1)
        stack.warnings.push_back(
            std::format("There are {} gaps: {}{}.", gaps, named, gaps > mostNamed ? "; and more" : ""));
    if (wide > 1 && 5 * wide >= 2 * steps.size())
        stack.irregular = "Its slices lie too unevenly to be a regular stack.";
}

/// Moves each slice within its plane to where its position says, on a grid that is widened to hold them all.
void undoShear(Stack& stack, const Plane& plane, std::span<const Vector> positions, const Numbers& heights) {
    std::array<Numbers, 2> offsets;
    Numbers rise;
    for (std::size_t n = 0; n < positions.size(); ++n) {
        offsets[0].push_back((positions[n] - positions.front()).dot(plane.across));
        offsets[1].push_back((positions[n] - positions.front()).dot(plane.down));
        rise.push_back(heights[n] - heights.front());
    }
    const double drift = std::hypot(offsets[0].back(), offsets[1].back());
    const double scatter = std::max(farthestFrom(endToEnd(rise, offsets[0]), rise, offsets[0]),
                                    farthestFrom(endToEnd(rise, offsets[1]), rise, offsets[1]));
    const double degrees = std::atan2(drift, rise.back()) * 180 / std::numbers::pi;
    constexpr double printedMm = 0.011;  // Positions with two decimals, over a few thin slices, can look sheared.
    const bool tilted = degrees >= leastShearDegrees && drift > std::max(printedMm, 2 * scatter);
    const double allowed = std::max(printedMm, 2 * jitter * stack.grid.spacingMm[2]);  // The ends jitter too.
    if (!tilted && scatter < allowed) return;

    stack.shifted = true;
    stack.warnings.push_back(
        tilted
            ? std::format("The slices are sheared by {:.3g} degrees, as by a gantry tilt. Each was shifted within its "
                          "plane to correct that.",
                          degrees)
            : std::format("The slices lie up to {:.3g} mm beside each other. Each was shifted within its plane to "
                          "correct that.",
                          scatter));
    for (int axis = 0; axis < 2; ++axis) {
        for (double& offset : offsets[axis]) {
            offset /= plane.spacingMm[axis];
            if (std::abs(offset - std::round(offset)) < 1e-3) offset = std::round(offset);
        }
        const auto [least, most] = std::ranges::minmax(offsets[axis]);
        const double before = -std::round(least), size = plane.size[axis] + before + std::round(most);
        if (size > 4.0 * plane.size[axis] + 64 || degrees > 60) {
            stack.irregular = "Its slices lie too far beside each other to be a regular stack.";
            stack.grid.size = {};
            return;
        }
        stack.grid.size[axis] = static_cast<int>(size);
        for (std::size_t n = 0; n < positions.size(); ++n)
            (axis == 0 ? stack.placements[n].i : stack.placements[n].j) = offsets[axis][n] + before;
    }
}

}  // namespace

bool Plane::sameAxes(const Plane& other) const {
    constexpr double rounding = 1e-3;
    return (across - other.across).length() < rounding && (down - other.down).length() < rounding &&
           std::abs(spacingMm[0] / other.spacingMm[0] - 1) < rounding &&
           std::abs(spacingMm[1] / other.spacingMm[1] - 1) < rounding;
}

double Plane::samePositionMm() const { return jitter * std::min({spacingMm[0], spacingMm[1], 1.0}); }

Stack stackOf(const Plane& plane, std::span<const Vector> positions, std::span<const double> likelySteps) {
    const Vector normal = plane.normal();
    Numbers heights, steps;
    for (const Vector position : positions) heights.push_back(position.dot(normal));
    for (std::size_t n = 1; n < heights.size(); ++n) steps.push_back(heights[n] - heights[n - 1]);

    Stack stack;
    const SliceGrid slices = chooseSliceGrid(heights, steps, likelySteps, stack.onGrid);
    if (slices.at.back() >= longestAxis) {
        stack.irregular = std::format("A regular stack of its slices would be past the limit of {}.", longestAxis);
        return stack;
    }
    stack.grid.size = {plane.size[0], plane.size[1], static_cast<int>(slices.at.back()) + 1};
    stack.grid.spacingMm = {plane.spacingMm[0], plane.spacingMm[1], slices.line.step};
    for (const double k : slices.at) stack.placements.push_back({.k = k});

    if (!stack.onGrid || stack.grid.size[2] != std::ssize(positions)) {
        const auto [least, most] = std::ranges::minmax(steps);
        stack.warnings.push_back(
            std::format("The slice spacing is uneven, from {:.4g} to {:.4g} mm. The {} slices were resampled to {}, "
                        "{:.4g} mm apart.",
                        least, most, positions.size(), stack.grid.size[2], slices.line.step));
        findGaps(stack, steps, heights);
    }
    for (std::size_t n = 0; n + 1 < positions.size(); ++n) {
        Placement &below = stack.placements[n], &above = stack.placements[n + 1];
        below.last = static_cast<int>(below.bridged ? (below.k + above.k) / 2 : below.k + 0.5);
        above.first = below.bridged ? below.last + 1 : static_cast<int>(std::lround(above.k));
    }
    stack.placements.back().last = stack.grid.size[2] - 1;
    if (positions.size() > 1) undoShear(stack, plane, positions, heights);

    const Placement& first = stack.placements.front();
    place(stack.grid,
          positions.front() + normal * (slices.line.start - heights.front()) -
              plane.across * (first.i * plane.spacingMm[0]) - plane.down * (first.j * plane.spacingMm[1]),
          plane.across, plane.down, normal);
    return stack;
}

}  // namespace limn::io::dicom
