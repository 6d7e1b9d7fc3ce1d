#include "engine/core/score/Statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace limn {
namespace {

double sumOf(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// That a random choice of the ranks adds up to no more than `most`.
double chanceOfAtMost(const std::vector<std::size_t>& ranks, std::size_t most) {
    std::vector<double> chances(most + 1);
    chances[0] = 1;
    for (const std::size_t rank : ranks)
        for (std::size_t sum = most + 1; sum-- > 0;)
            chances[sum] = (chances[sum] + (sum >= rank ? chances[sum - rank] : 0)) / 2;
    return sumOf(chances);
}

}  // namespace

std::optional<Estimate> estimateOf(const ByPatient& sample) {
    std::vector<double> sums, counts;
    for (const auto& [patient, values] : sample) {
        sums.push_back(sumOf(values));
        counts.push_back(static_cast<double>(values.size()));
    }
    if (sumOf(counts) == 0) return std::nullopt;
    Estimate estimate{sumOf(sums) / sumOf(counts)};
    if (sums.size() < 2) return estimate;

    constexpr std::size_t draws = 10'000, tail = draws / 40;
    std::mt19937 random(1);
    std::vector<double> means(draws);
    for (double& mean : means) {
        double count = 0;
        for (std::size_t left = sums.size(); left > 0; --left) {
            const std::size_t patient = random() * std::uint64_t{sums.size()} >> 32;
            mean += sums[patient];
            count += counts[patient];
        }
        mean /= count;
    }
    std::ranges::sort(means);
    estimate.interval = {means[tail], means[draws - 1 - tail]};
    return estimate;
}

double signedRankTest(const ByPatient& differences) {
    std::vector<double> means;
    for (const auto& [patient, values] : differences)
        if (const double sum = sumOf(values); sum != 0) means.push_back(sum / static_cast<double>(values.size()));
    const auto size = [](double value) { return std::abs(value); };
    std::ranges::sort(means, {}, size);

    std::vector<std::size_t> ranks;  // Doubled, so that those of ties are whole.
    std::size_t above = 0, below = 0;
    double squares = 0;
    for (const double mean : means) {
        const auto tied = std::ranges::equal_range(means, size(mean), {}, size);
        const std::size_t rank = ranks.emplace_back(2 * (tied.begin() - means.begin()) + std::ssize(tied) + 1);
        (mean > 0 ? above : below) += rank;
        squares += static_cast<double>(rank * rank);
    }
    if (means.size() <= 50) return std::min(1.0, 2 * chanceOfAtMost(ranks, std::min(above, below)));
    return std::erfc(std::abs(static_cast<double>(above) - static_cast<double>(below)) / std::sqrt(2 * squares));
}

}  // namespace limn
