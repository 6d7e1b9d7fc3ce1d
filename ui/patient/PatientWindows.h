#pragma once

#include <QWidget>

#include "ui/state/Workbench.h"

// Each stays beside the work.
namespace limn::ui {

/// Action::ShowSeries shows it.
void addSeriesList(Workbench& bench, QWidget* parent);
/// A part of that. It is disabled while no file is fused.
[[nodiscard]] QWidget* makeRegistrationControls(Workbench& bench);
/// Action::ShowFollowUp shows it.
void addFollowUp(Workbench& bench, QWidget* parent);

}  // namespace limn::ui
