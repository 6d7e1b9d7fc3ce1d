#include "app/evaluation/Results.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace limn::app {
namespace {

using Figure = std::optional<double>;

Figure millilitres(double voxels, const LabelScore& score, const ScoredCase& item) {
    return item.voxelMl && score.truthVoxels + score.maskVoxels > 0 ? Figure(voxels * *item.voxelMl) : Figure();
}

double excessOf(const LabelScore& score) {
    return static_cast<double>(score.maskVoxels) - static_cast<double>(score.truthVoxels);
}

}  // namespace

const std::vector<Metric>& metrics() {
    using Score = const LabelScore&;
    using Case = const ScoredCase&;
    static const std::vector<Metric> all{
        {"dice", "Dice", [](Score score, Case) { return score.dice(); }, 3},
        {"nsd", "NSD",
         [](Score score, Case item) {
             return score.surface ? score.surface->nsd
                                  : (item.voxelMl && (score.missed() || score.falseAlarm()) ? Figure(0) : Figure());
         },
         3},
        {"surface_mm", "surface mm", [](Score score, Case) { return score.surface ? score.surface->meanMm : Figure(); },
         2},
        {"hd95_mm", "HD95 mm", [](Score score, Case) { return score.surface ? score.surface->hd95Mm : Figure(); }, 2},
        {"lesion_dice", "lesion Dice", [](Score score, Case) { return score.byLesion.dice(); }, 3},
        {"lesion_f1", "lesion F1", [](Score score, Case) { return score.byLesion.f1(); }, 3},
        {"volume_error_ml", "volume error mL",
         [](Score score, Case item) { return millilitres(excessOf(score), score, item); }, 2},
        {"volume_error_percent", "|volume error| %",
         [](Score score, Case) {
             return score.truthVoxels > 0 ? 100 * std::abs(excessOf(score)) / static_cast<double>(score.truthVoxels)
                                          : Figure();
         },
         1}};
    return all;
}

std::string Results::name() const {
    return source.empty() ? "the starter model"
                          : (source.has_filename() ? source : source.parent_path()).filename().string();
}

Figure Results::figure(const ScoredCase& item, std::size_t row, std::optional<std::size_t> structure,
                       const Metric& metric) {
    double sum = 0, count = 0;
    const std::span<const LabelScore> all(item.scores[row]);
    for (const LabelScore& score : structure ? all.subspan(*structure, 1) : all)
        if (const Figure value = metric.of(score, item); value && score.truthVoxels > 0) {
            sum += *value;
            ++count;
        }
    return count > 0 ? Figure(sum / count) : Figure();
}

std::optional<Estimate> Results::estimate(std::size_t row, std::size_t structure, const Metric& metric) const {
    ByPatient sample;
    for (const ScoredCase& item : cases)
        if (const Figure value = figure(item, row, structure, metric)) sample[item.patient].push_back(*value);
    return estimateOf(sample);
}

ScoreSummary Results::summary(std::size_t row, std::size_t structure) const {
    ScoreSummary all;
    for (const ScoredCase& item : cases) all.add(item.scores[row][structure]);
    return all;
}

Figure Results::meanDice(std::size_t row) const {
    std::vector<ScoreSummary> all(structures.size());
    for (std::size_t index = 0; index < all.size(); ++index) all[index] = summary(row, index);
    return limn::meanDice(all);
}

std::vector<std::pair<double, const ScoredCase*>> Results::worstCases(std::size_t most) const {
    std::vector<std::pair<double, const ScoredCase*>> worst;
    for (const ScoredCase& item : cases)
        if (const Figure dice = figure(item, mainRow, {}, metrics().front())) worst.emplace_back(*dice, &item);
    std::ranges::sort(worst);
    worst.resize(std::min(most, worst.size()));
    return worst;
}

std::vector<Difference> differencesBetween(const Results& ours, const Results& theirs) {
    std::vector<Difference> all;
    const std::size_t count = ours.structures.size();
    const auto add = [&](std::size_t row, std::size_t theirRow, std::optional<std::size_t> structure,
                         const Metric& metric) {
        ByPatient sample;
        std::size_t cases = 0;
        for (const ScoredCase& item : ours.cases) {
            const auto same = std::ranges::find(theirs.cases, item.id, &ScoredCase::id);
            const Figure own = Results::figure(item, row, structure, metric);
            const Figure other =
                same == theirs.cases.end() ? Figure() : Results::figure(*same, theirRow, structure, metric);
            if (!own || !other) continue;
            sample[item.patient].push_back(*own - *other);
            ++cases;
        }
        if (cases > 0)
            all.push_back({ours.clicks[row], structure ? ours.structures[*structure].name : "mean", &metric, cases,
                           *estimateOf(sample), signedRankTest(sample)});
    };
    for (std::size_t row = 0; row < ours.clicks.size(); ++row) {
        const auto theirRow =
            static_cast<std::size_t>(std::ranges::find(theirs.clicks, ours.clicks[row]) - theirs.clicks.begin());
        for (std::size_t index = 0; theirRow < theirs.clicks.size() && index < count + (count > 1 ? 1 : 0); ++index)
            for (const Metric& metric : std::span(metrics()).first(2))
                add(row, theirRow, index < count ? std::optional(index) : std::nullopt, metric);
    }
    return all;
}

}  // namespace limn::app
