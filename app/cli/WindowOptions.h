#pragma once

#include "app/cli/CommandSpec.h"
#include "engine/learn/runtime/inference/WindowSettings.h"

namespace limn::app {

/// `--roi`, `--overlap`, `--blend`, `--mirror` and `--window-batch`, for the commands that run a model over whole
/// scans.
struct WindowOptions {
    std::vector<int> roi{};
    std::optional<double> overlap{};
    std::string blend{}, mirror{};
    std::optional<int> batch{};

    /// A command's own options, followed by these.
    [[nodiscard]] std::vector<Option> after(std::vector<Option> own);
    /// What is not given stays as it is in `chosen`. Throws UsageError.
    [[nodiscard]] learn::WindowSettings settings(learn::WindowSettings chosen = {}) const;
};

}  // namespace limn::app
