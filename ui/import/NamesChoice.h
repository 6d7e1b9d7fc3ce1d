#pragma once

#include <QCheckBox>

#include "engine/core/study/Series.h"

namespace limn::ui {

[[nodiscard]] inline QCheckBox* makeNamesChoice() {
    auto* choice = new QCheckBox("Name the cases after the patient and the date");
    choice->setObjectName("realNames");
    choice->setToolTip(
        "Such names reach files, tables and reports. Otherwise they count patients, as in sub-001_exam-1_CT.");
    return choice;
}

[[nodiscard]] inline CaseNames namesChosenIn(const QCheckBox& choice) {
    return choice.isChecked() ? CaseNames::Real : CaseNames::Pseudonymous;
}

}  // namespace limn::ui
