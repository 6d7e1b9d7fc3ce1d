#pragma once

#include "ui/state/WindowOptions.h"

// The window, as `app` sees it: no Qt type appears here.
namespace limn::ui {

/// Shows the window until it is closed, and returns the exit status. Throws Error without a display.
int runWindow(WindowOptions options);

}  // namespace limn::ui
