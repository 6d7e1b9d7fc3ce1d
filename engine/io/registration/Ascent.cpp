#include "engine/io/registration/Ascent.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <utility>

namespace limn::io::registration {
namespace {

double dot(const Parameters& a, const Parameters& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                              [](double x, double y) { return x * y; });
}

void addTo(Parameters& sum, const Parameters& values, double times) {
    for (std::size_t n = 0; n < sum.size(); ++n) sum[n] += static_cast<float>(times * values[n]);
}

void scale(Parameters& values, double by) {
    for (float& value : values) value = static_cast<float>(value * by);
}

/// A step, and how much the slope fell over it.
struct Secant {
    Parameters step, fall;
    double curvature;
};

/// The two-loop recursion. The newest secant comes first.
Parameters newtonStep(Parameters slope, const std::deque<Secant>& secants) {
    if (secants.empty()) return slope;
    std::vector<double> shares;
    for (const Secant& secant : secants)
        addTo(slope, secant.fall, -shares.emplace_back(dot(secant.step, slope) / secant.curvature));
    scale(slope, secants.front().curvature / dot(secants.front().fall, secants.front().fall));
    for (std::size_t n = secants.size(); n-- > 0;)
        addTo(slope, secants[n].step, shares[n] - dot(secants[n].fall, slope) / secants[n].curvature);
    return slope;
}

}  // namespace

Parameters ascend(std::size_t count, const std::function<Parameters(const Parameters&)>& slopeAt, AscentLimits limits) {
    constexpr std::size_t remembered = 6;
    Parameters at(count), slope = slopeAt(at);
    std::deque<Secant> secants;
    double allowed = limits.longestStep / 2;
    for (int iteration = 1; iteration <= limits.iterations; ++iteration) {
        Parameters step = newtonStep(slope, secants);
        const double wanted = std::abs(std::ranges::max(step, {}, [](float value) { return std::abs(value); }));
        if (!(wanted > 0)) break;
        const double length = secants.empty() ? allowed : std::min(wanted, allowed);
        scale(step, length / wanted);
        addTo(at, step, 1);
        // The first secants know only the steepest direction, and so ask for short steps.
        if (iteration == limits.iterations || (length < limits.shortestStep && secants.size() > 2)) break;

        Parameters fall = std::exchange(slope, slopeAt(at));
        const double before = dot(fall, step), after = dot(slope, step);
        allowed = after < -before / 2 ? length / 2 : std::min(limits.longestStep, allowed * 1.5);
        addTo(fall, slope, -1);
        if (after < before)
            secants.push_front({std::move(step), std::move(fall), before - after});
        else
            secants.clear();
        if (secants.size() > remembered) secants.pop_back();
    }
    return at;
}

}  // namespace limn::io::registration
