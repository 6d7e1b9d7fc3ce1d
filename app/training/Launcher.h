#pragma once

#include <optional>

#include "engine/learn/runtime/ranks/ProcessGroup.h"

namespace limn::app {

/// This process's place, if torchrun or srun has started it as one of several. Throws UsageError.
[[nodiscard]] std::optional<learn::Membership> placeGivenByLauncher();

/// Whether SLURM has already given this process cores of its own, and whether it has given it one GPU.
[[nodiscard]] bool hasOwnCores();
[[nodiscard]] bool hasOwnGpu();

}  // namespace limn::app
