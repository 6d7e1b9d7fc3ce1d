#pragma once

#include <span>

#include "engine/core/training/Training.h"
#include "ui/widgets/Plot.h"

class QLabel;

// What is shown of a training. Each chart takes its history oldest first.
namespace limn::ui {

class Table;

[[nodiscard]] Chart progressChart(std::span<const EpochReport> epochs);
[[nodiscard]] Chart epochTimeChart(std::span<const EpochReport> epochs);

/// Where an epoch's time went: its stages, among them the wait for data, beside the work of preparing that data.
class EpochBreakdown : public QWidget {
public:
    EpochBreakdown();

    /// A report with no epoch number empties it.
    void setEpoch(const EpochReport& epoch);

private:
    QLabel *waited_, *prepared_;
    Table *stages_, *work_;
};

}  // namespace limn::ui
