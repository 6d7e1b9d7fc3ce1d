#include "ui/review/ReviewWindows.h"
#include "ui/theme/Text.h"

namespace limn::ui {
namespace {

Table::Row rowOf(const QString& what, const QString& who, double dice, const std::optional<SurfaceDistance>& surface,
                 double differenceMl, const QColor& colour) {
    return {{what, colour},
            {who, colour},
            {QString::number(dice, 'f', 2), colour},
            {surface ? QString::number(surface->meanMm, 'f', 1) : "–", colour},
            {surface ? QString::number(surface->hd95Mm, 'f', 1) : "–", colour},
            {QString::number(differenceMl, 'f', 1), colour}};
}

}  // namespace

Table* makeAgreementTable(const char* name) {
    return new Table(name, "Agreement",
                     {{"Label"},
                      {"Readers", 150},
                      {"Dice", 50, Qt::AlignRight},
                      {"Surface, mm", 92, Qt::AlignRight},
                      {"HD95, mm", 80, Qt::AlignRight},
                      {"Δ mL", 60, Qt::AlignRight}});
}

void showAgreement(Table& table, const std::vector<PairScore>& pairs, bool means) {
    std::vector<Table::Row> rows;
    for (const LabelAgreement& mean : agreementByLabel(pairs)) {
        if (means)
            rows.push_back(rowOf(toQt(mean.label), "mean of " + countOf(mean.cases, "case"), mean.dice, mean.surface,
                                 mean.differenceMl, theme::accent));
        for (const PairScore& pair : pairs)
            if (sameName(pair.label, mean.label))
                rows.push_back(rowOf(toQt(means ? "    " + pair.caseId : pair.label),
                                     toQt(pair.first + ", " + pair.second), pair.dice, pair.surface,
                                     pair.differenceMl(), theme::text));
    }
    table.setRows(rows);
}

}  // namespace limn::ui
