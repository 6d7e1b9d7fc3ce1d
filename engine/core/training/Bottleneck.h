#pragma once

#include <optional>
#include <string>

#include "engine/core/platform/Nvml.h"
#include "engine/core/training/Training.h"

namespace limn {

/// What is needed beyond the report.
struct Circumstances {
    int threadsWanted = 1;           ///< By the run, if it had the machine to itself.
    std::optional<GpuSample> gpu{};  ///< If it trains on one: what was read of it during the steps.
    int otherRunsOnGpu = 0;
};

/// One sentence: what cost the epoch most time, other than the network itself, and what would help.
[[nodiscard]] std::string describeBottleneck(const EpochReport& epoch, const Circumstances& circumstances);

}  // namespace limn
