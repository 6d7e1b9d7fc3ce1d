#pragma once

#include <QWidget>

#include "ui/state/WindowOptions.h"

namespace limn::ui {

/// Asks for a report of `limn evaluate`, and lists its worst cases. A click shows one beside its truth.
void askForReport(const WindowOptions& options, QWidget* parent);

}  // namespace limn::ui
