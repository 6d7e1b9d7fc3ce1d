#pragma once

#include "app/cli/CommandSpec.h"
#include "engine/learn/runtime/device/StageClock.h"

namespace limn::app {

/// The watchers let a test program follow the training's stages, or slow them down.
[[nodiscard]] CommandSpec trainCommand(learn::Watchers watchers = {});

}  // namespace limn::app
