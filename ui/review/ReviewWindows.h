#pragma once

#include <QWidget>

#include "ui/state/Workbench.h"
#include "ui/widgets/Table.h"

// Each stays beside the work.
namespace limn::ui {

/// Action::ShowReview shows it.
void addReview(Workbench& bench, QWidget* parent);
/// Action::ShowHistory shows it.
void addHistory(Workbench& bench, QWidget* parent);

[[nodiscard]] Table* makeAgreementTable(const char* name);
/// With `means`, each label's mean comes first, and its rows name their cases.
void showAgreement(Table& table, const std::vector<PairScore>& pairs, bool means);

}  // namespace limn::ui
