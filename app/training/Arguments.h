#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "app/cli/WindowOptions.h"
#include "engine/core/platform/Process.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/learn/training/TrainingJob.h"

namespace limn::app {

/// The options of `limn train`.
struct TrainArguments {
    static constexpr Range counts{1, 1e6}, batches{1, 1024}, rates{1e-12, 10}, heldOutShares{0, 0.9},
        foldNumbers{0, 63}, foldCounts{2, 64};

    std::filesystem::path dataset, out, init, log, sheet, trace, cacheFolder, splits, teacher;
    std::string recipe, network, emptyLabels;
    std::vector<std::string> labels;
    std::vector<double> spacingMm;
    std::vector<int> patch;
    std::optional<int> epochs, patience, batch, validationInterval, ranks, fold, folds;
    std::optional<double> seconds, validation, rate, cacheRate, cacheGb, pinnedGb, diskGb;
    double rankTimeout = 10;
    std::optional<std::uint64_t> seed;
    bool fresh = false, resume = false, deterministic = false, force = false;
    WindowOptions windows;
    ComputeOptions compute;
    learn::Watchers watchers;
    std::vector<std::string> command = processArguments();         ///< That would give this very training.
    std::chrono::steady_clock::time_point began = processStart();  ///< Where `seconds` count from.

    [[nodiscard]] std::filesystem::path checkpoint() const { return out.string() + ".checkpoint"; }
    /// The model or the checkpoint that the training starts from, if any.
    [[nodiscard]] std::filesystem::path parent() const { return resume ? checkpoint() : init; }
};

/// With what the checkpoint has kept of the options that are not given again. Throws Error if that is damaged.
[[nodiscard]] TrainArguments withOptionsOfCheckpoint(TrainArguments arguments);

/// The one that is named, or else the one that suits the parent, with what the other options change of it.
/// Throws Error if they ask for something that the parent rules out.
[[nodiscard]] learn::Recipe recipeOf(const TrainArguments& arguments);

/// With the labels that the options name.
[[nodiscard]] io::Dataset datasetOf(const TrainArguments& arguments);

/// Gives a job the recipe, the cases and the options. Faults of the dataset go to its `warn`.
void applyArguments(const TrainArguments& arguments, const learn::Recipe& recipe, learn::TrainingJob& job);

}  // namespace limn::app
