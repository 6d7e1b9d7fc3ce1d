#include "ui/report/MeasureRows.h"

#include <cmath>

#include "ui/theme/Text.h"

namespace limn::ui {
namespace {

QStringList cellsOf(const QString& name, const LabelMeasures& is, bool ofPet) {
    QStringList cells{name};
    for (const double figure : ofPet ? std::array{is.volumeMl, is.mean, is.deviation, is.max, is.peak, is.glycolysis}
                                     : std::array{is.volumeMl, is.mean, is.deviation, is.min, is.median, is.max})
        cells << (std::isnan(figure) ? "–" : shortNumber(figure));
    cells << QString::number(is.lesions);
    for (const double mm : {is.longestDiameterMm, is.shortDiameterMm})
        cells << (std::isnan(mm) ? "–" : QString::number(mm, 'f', 1));
    return cells;
}

}  // namespace

QStringList measureHeadings(bool ofPet) {
    return QStringList{"Label", "Volume, mL", "Mean", "SD"} +
           (ofPet ? QStringList{"Max", "Peak", "TLG, g"} : QStringList{"Min", "Median", "Max"}) +
           QStringList{"Lesions", "Long, mm", "Short, mm"};
}

std::vector<MeasureRow> measureRows(const std::vector<LabelMeasures>& measures, const LabelScheme& labels, bool ofPet,
                                    std::size_t mostLesions) {
    std::vector<MeasureRow> rows;
    for (const LabelMeasures& whole : measures) {
        const Label* label = findLabel(labels, whole.label);
        rows.push_back({cellsOf(label != nullptr ? toQt(label->name) : QString(), whole, ofPet), &whole});
        for (std::size_t n = 0; whole.lesions > 1 && n < std::min(whole.ofLesions.size(), mostLesions); ++n) {
            rows.push_back(
                {cellsOf(QString("    Lesion %1").arg(n + 1), whole.ofLesions[n], ofPet), &whole.ofLesions[n], true});
            rows.back().cells[measureHeadings(ofPet).indexOf("Lesions")].clear();
        }
    }
    return rows;
}

}  // namespace limn::ui
