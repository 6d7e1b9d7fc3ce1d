#pragma once

#include <filesystem>

#include "app/cli/CommandSpec.h"

namespace limn::app {

/// Shows the window on a study's folder, one volume or nothing, until it is closed. Returns the exit status.
int openWindow(const std::filesystem::path& path, const ComputeOptions& compute, bool startLearning,
               const std::filesystem::path& chosenModel = {}, const std::string& reader = {});

}  // namespace limn::app
