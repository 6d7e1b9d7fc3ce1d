#include "app/evaluation/Report.h"

#include <QByteArray>
#include <QString>
#include <format>

#include "app/evaluation/Tables.h"
#include "engine/core/score/WorstCases.h"

namespace limn::app {
namespace {

constexpr std::size_t picturedCases = 6, listedCases = 20;

constexpr std::string_view style = R"css(<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; max-width: 80rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .45rem; border-bottom: 1px solid #d5dae0; text-align: right; vertical-align: top; white-space: pre }
th { white-space: normal; vertical-align: bottom }
th:nth-child(2), td:nth-child(2) { text-align: left }
small, figcaption, dt { color: #59636e }
figure { margin: 1rem 0 } img, svg { max-width: 100% } dd { margin: 0 0 .5rem; font-family: monospace; overflow-wrap: anywhere }
</style>
)css";

std::string escaped(const std::string& text) { return QString::fromStdString(text).toHtmlEscaped().toStdString(); }

std::string htmlTable(const TextTable& table) {
    std::string html = "<table>\n";
    for (const auto& line : table) {
        html += "<tr>";
        for (const std::string& cell : line) {
            const std::size_t below = std::min(cell.find('\n'), cell.size());
            html += std::format("<{0}>{1}<small>{2}</small></{0}>", &line == &table.front() ? "th" : "td",
                                escaped(cell.substr(0, below)), escaped(cell.substr(below)));
        }
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

/// Each structure's Dice against the clicks, or only the means if there are many.
std::string curvesOf(const Results& results, const Results* rival) {
    const auto x = [&](int clicks) { return 50 + 480.0 * clicks / results.clicks.back(); };
    const auto y = [](double dice) { return 290 - 280 * dice; };
    std::string svg =
        R"(<svg viewBox="0 0 800 340" width="800" role="img" aria-label="Dice against clicks" font-size="13">)";
    for (int fifth = 0; fifth <= 5; ++fifth)
        svg += std::format(
            R"(<path d="M50 {0}H530" stroke="#d5dae0"/><text x="42" y="{0}" dy="4" text-anchor="end">{1:.1f}</text>)",
            y(fifth / 5.0), fifth / 5.0);
    for (const int clicks : results.clicks)
        svg += std::format(R"(<text x="{}" y="310" text-anchor="middle">{}</text>)", x(clicks), clicks);
    svg += R"(<text x="290" y="332" text-anchor="middle">clicks a case</text>)";
    int count = 0;
    const auto draw = [&](const std::string& name, const Results& of, const auto& diceIn) {
        const std::string colour = std::format("hsl({},70%,38%)", (215 + 137 * count) % 360);
        std::string points;
        for (std::size_t row = 0; row < of.clicks.size(); ++row)
            if (const std::optional<double> dice = diceIn(row)) {
                points += std::format("{:.1f},{:.1f} ", x(of.clicks[row]), y(*dice));
                svg += std::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}"/>)", x(of.clicks[row]),
                                   y(*dice), colour);
            }
        svg += std::format(
            R"(<polyline points="{0}" fill="none" stroke="{1}" stroke-width="2"/><text x="550" y="{2}" fill="{1}">{3}</text>)",
            points, colour, 20 + 20 * count++, escaped(name));
    };
    if (results.structures.size() > 1) draw("mean", results, [&](std::size_t row) { return results.meanDice(row); });
    for (std::size_t index = 0; index < results.structures.size() && results.structures.size() <= 12; ++index)
        draw(results.structures[index].name, results,
             [&](std::size_t row) { return results.summary(row, index).dice(); });
    if (rival != nullptr)
        draw("mean of " + rival->name(), *rival, [&](std::size_t row) { return rival->meanDice(row); });
    return svg + "</svg>\n";
}

WorstCases forWindow(const Scoring& scoring, const Results& results) {
    const auto whole = [](const std::filesystem::path& path) {
        return path.empty() ? path : std::filesystem::absolute(path);
    };
    WorstCases worst{whole(scoring.dataset.folder), whole(results.source)};
    for (const auto& [dice, item] : results.worstCases(listedCases))
        worst.cases.push_back({item->id, dice, whole(item->prediction)});
    return worst;
}

}  // namespace

std::string htmlReport(const Scoring& scoring, const Results& results, const Results* rival,
                       const std::vector<Difference>& differences,
                       const std::vector<std::pair<std::string, std::string>>& facts) {
    const std::string title = escaped(results.name() + " on " + scoring.dataset.name);
    std::string html = std::format(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{0}</title>\n{1}{2}<h1>{0}</h1>\n",
        title, asHtml(forWindow(scoring, results)), style);
    html += std::format(
        "<p>Means over {} cases, on each image's own grid. Under each is its 95% interval, from 10,000 bootstrap draws "
        "of the patients. NSD is the normalised surface Dice at {} mm.</p>\n",
        results.cases.size(), scoring.toleranceMm);
    html += htmlTable(summaryOf(results, true));
    if (rival != nullptr) {
        html += std::format("<h2>Against {}</h2>\n{}", escaped(rival->name()), htmlTable(summaryOf(*rival, true)));
        html += std::format(
            "<p>Paired differences. Above 0, {} is ahead. Each p is from Wilcoxon's signed-rank test, two-sided, and "
            "not corrected for the number of tests.</p>\n{}",
            escaped(results.name()), htmlTable(tableOf(differences)));
    }
    if (results.clicks.size() > 1) html += "<h2>Dice against clicks</h2>\n" + curvesOf(results, rival);
    html +=
        "<h2>The worst cases</h2>\n<p>The axial, coronal and sagittal slices that differ most. The truth is green, the "
        "prediction red, and both together yellow. "
        "To scroll through them, choose <b>Open a report</b> in Limn's File menu.</p>\n";
    for (const auto& [dice, item] : results.worstCases(picturedCases))
        html += std::format(
            "<figure><img alt=\"{0}\" src=\"data:image/png;base64,{1}\"><figcaption>{0}: Dice "
            "{2:.3f}</figcaption></figure>\n",
            escaped(item->id), QByteArray::fromStdString(item->picture).toBase64().toStdString(), dice);
    html += "<h2>To repeat it</h2>\n<dl>\n";
    for (const auto& [name, value] : facts)
        html += std::format("<dt>{}</dt><dd>{}</dd>\n", escaped(name), escaped(value));
    return html + "</dl>\n</html>\n";
}

}  // namespace limn::app
