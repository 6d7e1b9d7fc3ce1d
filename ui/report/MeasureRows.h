#pragma once

#include <QStringList>
#include <vector>

#include "engine/core/measure/Measuring.h"
#include "engine/core/volume/Label.h"

// The table of measurements, for the window and for the report alike.
namespace limn::ui {

struct MeasureRow {
    QStringList cells;
    const LabelMeasures* measures;
    bool isLesion = false;
};

/// A PET has its peak and its glycolysis in place of the least value and the median.
[[nodiscard]] QStringList measureHeadings(bool ofPet);
/// A row for each label and, if it has several lesions, for the first `mostLesions` of them.
[[nodiscard]] std::vector<MeasureRow> measureRows(const std::vector<LabelMeasures>& measures, const LabelScheme& labels,
                                                  bool ofPet, std::size_t mostLesions);

}  // namespace limn::ui
