#include "app/evaluation/AgreementTables.h"

#include <format>
#include <set>

#include "engine/core/Csv.h"

namespace limn::app {
namespace {

Json figuresOf(double dice, const std::optional<SurfaceDistance>& surface, double differenceMl) {
    const SurfaceDistance distance = surface.value_or(SurfaceDistance{NAN, NAN, NAN});
    return {{"dice", dice},
            {"nsd", distance.nsd},
            {"surface_mm", distance.meanMm},
            {"hd95_mm", distance.hd95Mm},
            {"volume_difference_ml", differenceMl}};
}

std::string lineOf(const std::string& title, double dice, const std::optional<SurfaceDistance>& surface,
                   double differenceMl) {
    const std::string distances =
        surface ? std::format("{:6.3f} {:11.2f} {:8.2f}", surface->nsd, surface->meanMm, surface->hd95Mm) : "";
    return std::format("{:6.3f} {:27} {:14.2f}  {}\n", dice, distances, differenceMl, title);
}

}  // namespace

Json jsonOfAgreement(const std::vector<PairScore>& pairs) {
    Json labels = Json::object(), rows = Json::array();
    std::set<std::string> readers;
    for (const LabelAgreement& mean : agreementByLabel(pairs)) {
        labels[mean.label] = figuresOf(mean.dice, mean.surface, mean.differenceMl);
        labels[mean.label].update({{"cases", mean.cases}, {"pairs", mean.pairs}});
    }
    for (const PairScore& pair : pairs) {
        readers.insert({pair.first, pair.second});
        rows.push_back({{"case", pair.caseId},
                        {"label", pair.label},
                        {"readers", Json::array({pair.first, pair.second})},
                        {"volumes_ml", {pair.firstMl, pair.secondMl}}});
        rows.back().update(figuresOf(pair.dice, pair.surface, pair.differenceMl()));
    }
    return {{"readers", readers}, {"labels", labels}, {"cases", rows}};
}

std::string csvOfAgreement(const std::vector<PairScore>& pairs) {
    std::string csv =
        "case,label,first_reader,second_reader,dice,nsd,surface_mm,hd95_mm,first_ml,second_ml,volume_difference_ml\r\n";
    for (const PairScore& pair : pairs) {
        const std::string distances = pair.surface ? std::format("{:.6g},{:.6g},{:.6g}", pair.surface->nsd,
                                                                 pair.surface->meanMm, pair.surface->hd95Mm)
                                                   : ",,";
        csv += std::format("{},{},{},{},{:.6g},{},{:.6g},{:.6g},{:.6g}\r\n", csvText(pair.caseId), csvText(pair.label),
                           csvText(pair.first), csvText(pair.second), pair.dice, distances, pair.firstMl, pair.secondMl,
                           pair.differenceMl());
    }
    return csv;
}

std::string textOfAgreement(const std::vector<PairScore>& pairs) {
    std::string text = "  Dice    NSD Surface, mm HD95, mm Difference, mL\n";
    for (const LabelAgreement& mean : agreementByLabel(pairs)) {
        text += lineOf(std::format("{}, the mean of {} case(s)", mean.label, mean.cases), mean.dice, mean.surface,
                       mean.differenceMl);
        for (const PairScore& pair : pairs)
            if (sameName(pair.label, mean.label))
                text += lineOf(std::format("  {}: {} and {}", pair.caseId, pair.first, pair.second), pair.dice,
                               pair.surface, pair.differenceMl());
    }
    return text;
}

}  // namespace limn::app
