#pragma once

#include <QWidget>

#include "engine/core/training/Training.h"

class QLabel;

namespace limn::ui {

class Table;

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
