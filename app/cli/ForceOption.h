#pragma once

#include "app/cli/CommandSpec.h"

namespace limn::app {

/// For every command that writes. Give its OutputGate `replacing(force)`.
[[nodiscard]] inline Option forceOption(bool& force) {
    return {"--force", &force, "Replace a file that Limn would otherwise refuse to replace"};
}

}  // namespace limn::app
