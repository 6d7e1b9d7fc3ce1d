#include "app/evaluation/Tables.h"

#include <algorithm>
#include <format>

#include "engine/core/Csv.h"

namespace limn::app {
namespace {

Json orNull(std::optional<double> value) { return value ? Json(*value) : Json(); }
Json intervalOf(const std::optional<Estimate>& estimate) {
    return estimate && estimate->interval ? Json{estimate->interval->first, estimate->interval->second} : Json();
}

std::string shownFigure(std::optional<double> value, int decimals) {
    return value ? std::format("{:.{}f}", *value, decimals) : "n/a";
}
std::string shownInterval(const std::optional<Estimate>& estimate, int decimals) {
    if (!estimate || !estimate->interval) return "n/a";
    return shownFigure(estimate->interval->first, decimals) + " to " +
           shownFigure(estimate->interval->second, decimals);
}

Json describeMeans(const Results& results, std::size_t row, std::size_t structure) {
    Json means, intervals;
    for (const Metric& metric : metrics()) {
        const std::optional<Estimate> estimate = results.estimate(row, structure, metric);
        means[metric.key] = estimate ? Json(estimate->mean) : Json();
        intervals[metric.key] = intervalOf(estimate);
    }
    const ScoreSummary summary = results.summary(row, structure);
    means.update({{"cases", summary.cases()},
                  {"missed", summary.missed()},
                  {"false_alarms", summary.falseAlarms()},
                  {"intervals", intervals}});
    return means;
}

}  // namespace

TextTable summaryOf(const Results& results, bool intervals) {
    TextTable table{{"clicks", "label"}};
    for (const Metric& metric : metrics()) table[0].emplace_back(metric.heading);
    table[0].insert(table[0].end(), {"cases", "missed", "false alarms"});
    if (!intervals) table[0].emplace_back("Dice, 95% interval");
    for (std::size_t row = 0; row < results.clicks.size(); ++row) {
        const std::string clicks = std::to_string(results.clicks[row]);
        for (std::size_t index = 0; index < results.structures.size(); ++index) {
            std::vector<std::string> line{clicks, results.structures[index].name};
            for (const Metric& metric : metrics()) {
                const std::optional<Estimate> estimate = results.estimate(row, index, metric);
                line.push_back(estimate ? shownFigure(estimate->mean, metric.decimals) : "n/a");
                if (intervals && estimate && estimate->interval)
                    line.back() += "\n" + shownInterval(estimate, metric.decimals);
            }
            const ScoreSummary summary = results.summary(row, index);
            for (const int count : {summary.cases(), summary.missed(), summary.falseAlarms()})
                line.push_back(std::to_string(count));
            if (!intervals) line.push_back(shownInterval(results.estimate(row, index, metrics().front()), 3));
            table.push_back(std::move(line));
        }
        if (results.structures.size() > 1) table.push_back({clicks, "mean", shownFigure(results.meanDice(row), 3)});
    }
    return table;
}

TextTable tableOf(const std::vector<Difference>& differences) {
    TextTable table{{"clicks", "label", "score", "difference", "95% interval", "p", "cases"}};
    for (const Difference& one : differences)
        table.push_back({std::to_string(one.clicks), one.structure, one.metric->heading,
                         std::format("{:+.3f}", one.estimate.mean), shownInterval(one.estimate, 3),
                         std::format("{:.3g}", one.p), std::to_string(one.cases)});
    return table;
}

std::string asText(const TextTable& table) {
    std::vector<std::size_t> widths(table.front().size());
    for (const auto& line : table)
        for (std::size_t column = 0; column < line.size(); ++column)
            widths[column] = std::max(widths[column], line[column].size());
    std::string text;
    for (const auto& line : table) {
        for (std::size_t column = 0; column < line.size(); ++column)
            text += column == 1 ? std::format("  {:<{}}", line[column], widths[column])
                                : std::format("{:>{}}", line[column], widths[column] + (column == 0 ? 0 : 2));
        text += '\n';
    }
    return text;
}

Json asJson(const Results& results, const std::vector<Difference>& differences) {
    Json all{{"cases", results.cases.size()}, {"results", Json::array()}, {"per_case", Json::object()}};
    for (std::size_t row = 0; row < results.clicks.size(); ++row) {
        Json labels = Json::object();
        for (std::size_t index = 0; index < results.structures.size(); ++index)
            labels[results.structures[index].name] = describeMeans(results, row, index);
        all["results"].push_back(
            {{"clicks", results.clicks[row]}, {"dice", orNull(results.meanDice(row))}, {"labels", labels}});
        for (const ScoredCase& item : results.cases) {
            labels = Json::object();
            for (std::size_t index = 0; index < results.structures.size(); ++index)
                for (const Metric& metric : metrics())
                    labels[results.structures[index].name][metric.key] =
                        orNull(metric.of(item.scores[row][index], item));
            all["per_case"][item.id].push_back({{"clicks", results.clicks[row]}, {"labels", labels}});
        }
    }
    for (const Difference& one : differences)
        all["comparison"].push_back({{"clicks", one.clicks},
                                     {"label", one.structure},
                                     {"score", one.metric->key},
                                     {"cases", one.cases},
                                     {"difference", one.estimate.mean},
                                     {"interval", intervalOf(one.estimate)},
                                     {"p", one.p}});
    return all;
}

std::string asCsv(const Results& results) {
    std::string csv = "case,label,clicks";
    for (const Metric& metric : metrics()) csv += std::format(",{}", metric.key);
    csv += ",true_voxels,predicted_voxels,lesions,lesions_found,spurious_pieces\r\n";
    for (const ScoredCase& item : results.cases)
        for (std::size_t row = 0; row < results.clicks.size(); ++row)
            for (std::size_t index = 0; index < results.structures.size(); ++index) {
                const LabelScore& score = item.scores[row][index];
                csv += std::format("{},{},{}", csvText(item.id), csvText(results.structures[index].name),
                                   results.clicks[row]);
                for (const Metric& metric : metrics()) {
                    const std::optional<double> value = metric.of(score, item);
                    csv += value ? std::format(",{:.6f}", *value) : ",";
                }
                csv += std::format(",{},{},{},{},{}\r\n", score.truthVoxels, score.maskVoxels, score.byLesion.lesions,
                                   score.byLesion.found, score.byLesion.spurious);
            }
    return csv;
}

}  // namespace limn::app
