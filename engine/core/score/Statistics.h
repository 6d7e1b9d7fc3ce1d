#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace limn {

/// One figure for each case, by patient. A patient's cases are alike, so it is patients that are drawn and ranked.
using ByPatient = std::map<std::string, std::vector<double>>;

struct Estimate {
    double mean = 0;  ///< Over the cases.
    /// The 95% interval of a percentile bootstrap, which is the same each time. One patient gives none.
    std::optional<std::pair<double, double>> interval{};
};
/// Nothing for an empty sample.
[[nodiscard]] std::optional<Estimate> estimateOf(const ByPatient& sample);

/// The two-sided p-value of Wilcoxon's signed-rank test on each patient's mean. Zeros are left out.
/// It is exact for up to 50 patients, also with ties.
[[nodiscard]] double signedRankTest(const ByPatient& differences);

}  // namespace limn
