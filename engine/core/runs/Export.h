#pragma once

#include <span>

#include "engine/core/output/Replace.h"
#include "engine/core/runs/RunInfo.h"
#include "engine/core/training/Training.h"

// Runs' metrics for other programs. The names of cases are left out.
namespace limn {

struct RunHistory {
    std::string name;  ///< Fit to be a folder's.
    double ended = 0;  ///< Seconds since 1970.
    std::vector<EpochReport> epochs;
    std::filesystem::path source;  ///< The run's model, or the log that was read.
};
/// Reads its epochs.
[[nodiscard]] RunHistory historyOf(const RunInfo& run);

/// Either path may be empty.
struct MetricsTargets {
    std::filesystem::path csv{};          ///< A row for each epoch of each run.
    std::filesystem::path tensorBoard{};  ///< A subfolder for each run, with one event file.
};
/// Throws as OutputGate does, and if it cannot write.
void exportMetrics(std::span<const RunHistory> runs, const MetricsTargets& to, Replace replace);

}  // namespace limn
