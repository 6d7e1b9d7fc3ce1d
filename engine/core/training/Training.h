#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/volume/LabelLegend.h"
#include "engine/core/volume/LabelMap.h"

namespace limn {

/// A labelled case on disk.
struct TrainingCase {
    std::string id;
    std::filesystem::path image, label;
    bool validation = false;  ///< Held out: scored, never trained on.
    /// A label without voxels is absent if it is listed here. Otherwise it is not annotated, and left out of the loss.
    std::vector<LabelValue> absentIfEmpty{};
    std::vector<std::filesystem::path> moreChannels{};  ///< After `image`, where each channel has a file.
    std::optional<LabelValue> ignored{};                ///< Marks voxels that nobody has labelled.
    LabelLegend legend{};
    /// The labels that are a model's proposal, with little or no correction. They teach, but can prove no model better.
    std::vector<LabelValue> accepted{};
};

/// The parts of an epoch, which add up to its wall time.
enum class Stage : std::uint8_t { Wait, Transfer, Augment, Clicks, Forward, Backward, Sync, Optimizer, Validate, Save };
inline constexpr std::array<std::string_view, 10> stageNames{"wait",     "transfer", "augment",   "clicks",   "forward",
                                                             "backward", "sync",     "optimizer", "validate", "save"};

/// One kind of work on the data. What loader threads do shows under Wait only where the steps had to wait for it.
struct Work {
    static constexpr std::string_view readingCases = "read cases", readingBoxes = "read from disk",
                                      makingScenes = "generate scenes", resampling = "resample and warp",
                                      stamping = "stamp guidance";

    std::string name{};  ///< One of the above, or a transform such as "blur".
    Stage stage = Stage::Wait;
    std::string where{};  ///< "GPU", "CPU" or "loader threads".
    double seconds = 0;
};

/// How many cases each tier holds, the validation cases among them.
struct CacheUse {
    struct Share {
        std::size_t cases = 0;
        std::uint64_t bytes = 0;
    };
    Share device{}, pinned{}, disk{};
    std::optional<double> hitRate{};  ///< The share of an epoch's new patches whose case was on the device.
};

/// Means over an epoch, in cores.
struct CpuLoad {
    int cores = 1, threads = 1;  ///< That the run may use, and that it did.
    double own = 0;
    double others = 0;  ///< What other processes took of those cores.
    int otherRuns = 0;  ///< Of Limn, with which the cores were split.
};

struct CaseDice {
    std::string id;
    double dice = 0;
};

struct EpochReport {
    int epoch = 0;                        ///< From 1.
    std::int64_t steps = 0, samples = 0;  ///< In this epoch.
    double seconds = 0, loss = 0;
    std::array<double, stageNames.size()> stageSeconds{};
    std::optional<double> dice{};   ///< Mean on the validation cases without clicks, if this epoch measured it.
    std::vector<CaseDice> worst{};  ///< Then also a few of those cases, the lowest first.
    std::vector<Work> work{};
    CacheUse cache{};
    std::optional<CpuLoad> cpu{};
    /// One sentence on why the epoch took as long as it did, and what would help. The log calls it the verdict.
    std::string bottleneck{};
    bool validated = false;  ///< It can be, and still have no Dice, if the held-out cases hold no label.

    [[nodiscard]] double secondsIn(Stage stage) const { return stageSeconds[static_cast<std::size_t>(stage)]; }
};

}  // namespace limn
