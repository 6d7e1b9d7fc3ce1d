#pragma once

#include <filesystem>

#include "engine/core/measure/CaseReport.h"

namespace limn::ui {

/// Fonts need an application. Where there is no window, the main thread must call this first. It needs no display.
void prepareToDrawText();

/// From any thread. It names the case, and never the patient. Throws Error.
void writePdfReport(const std::filesystem::path& file, const CaseReport& report);

}  // namespace limn::ui
