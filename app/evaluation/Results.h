#pragma once

#include <filesystem>
#include <functional>

#include "engine/core/score/Scores.h"
#include "engine/core/score/Statistics.h"

namespace limn::app {

struct ScoredCase {
    std::string id, patient;
    std::optional<double> voxelMl{};
    std::vector<std::vector<LabelScore>> scores{};  ///< For each number of clicks, and then each structure.
    std::filesystem::path prediction{};             ///< Empty if it is a model's.
    std::string picture{};                          ///< A PNG, if one was asked for.
};

/// One figure of a structure in a case. Nothing where it is not defined.
struct Metric {
    const char *key, *heading;
    std::optional<double> (*of)(const LabelScore&, const ScoredCase&);
    int decimals;
};
/// Dice first.
[[nodiscard]] const std::vector<Metric>& metrics();

/// What one model, or one folder of predictions, has scored on a dataset.
struct Results {
    std::filesystem::path source{};  ///< Empty for the starter model.
    std::vector<Structure> structures{};
    std::vector<int> clicks{0};  ///< Rising.
    std::size_t mainRow = 0;     ///< The first in which there is a mask to speak of.
    std::vector<ScoredCase> cases{};

    [[nodiscard]] std::string name() const;
    /// Of one structure or, with none, the mean of those that have it.
    [[nodiscard]] static std::optional<double> figure(const ScoredCase& item, std::size_t row,
                                                      std::optional<std::size_t> structure, const Metric& metric);
    /// Over the cases whose truth has the structure.
    [[nodiscard]] std::optional<Estimate> estimate(std::size_t row, std::size_t structure, const Metric& metric) const;
    [[nodiscard]] ScoreSummary summary(std::size_t row, std::size_t structure) const;
    [[nodiscard]] std::optional<double> meanDice(std::size_t row) const;
    /// By their mean Dice in the main row, the lowest first.
    [[nodiscard]] std::vector<std::pair<double, const ScoredCase*>> worstCases(std::size_t most) const;
};

/// Ours less theirs, on the cases that both have.
struct Difference {
    int clicks;
    std::string structure;
    const Metric* metric;
    std::size_t cases;
    Estimate estimate;
    double p;
};
/// In Dice and NSD, for each number of clicks that both have, and for each structure and their mean.
[[nodiscard]] std::vector<Difference> differencesBetween(const Results& ours, const Results& theirs);

}  // namespace limn::app
