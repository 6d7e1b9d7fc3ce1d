#pragma once

#include <chrono>
#include <memory>

#include "engine/core/training/Anatomy.h"
#include "engine/learn/runtime/device/StageClock.h"
#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/runtime/ranks/ProcessGroup.h"
#include "engine/learn/training/cache/CaseReader.h"
#include "engine/learn/training/planner/Planner.h"
#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// All that a training is given.
struct TrainingJob {
    Recipe recipe{};
    ModelParts parts{};  ///< What the model files below may be made of.
    Device device{};
    std::uint64_t seed = 0;
    LabelScheme labels{};
    std::vector<TrainingCase> cases{};
    std::function<std::vector<Anatomy>()> anatomies{};

    std::filesystem::path startFrom{};  ///< A model to fine-tune.
    /// Where there is no model to fine-tune, this one's layers are a better start than random ones, if they fit.
    std::filesystem::path starter{};
    ModelInfo teacher{};  ///< Of a model that has labelled some of the cases. Its terms and its scans are passed on.
    std::filesystem::path resumeFrom{};  ///< A checkpoint to carry on from, in place of `startFrom`.
    /// What the caller made this job from, in a form of its own. Checkpoints keep it, and ranks must agree on it.
    std::string options{};

    /// The learning rate's schedule is fitted to whichever ends first. With neither, it is the checkpoint's, or
    /// stays level for ever.
    std::optional<int> epochs{};
    std::optional<std::chrono::steady_clock::time_point> deadline{};
    std::optional<double> expectedSeconds{};  ///< What to plan for, where there is neither.
    bool replans = false;  ///< Whether a model that Limn once planned gets a new plan, in place of keeping its own.
    /// Epochs skip validation to keep it to this share. The last never does, but it stops at the deadline.
    double validationTimeShare = 0.04;
    WindowSettings windows{};  ///< For validation.
    CacheSettings cache{};
    /// After that many runs out of memory: one keeps the cases on the disk, and each further one halves the step.
    int memoryRetries = 0;
    bool yields = false;         ///< Queues little work on a GPU, so that suspending this process frees it at once.
    bool deterministic = false;  ///< Makes CUDA repeat its results, as the CPU does, for the rest of the process.

    CaseSource source{};
    Notify warn{};
    /// Called between cases and between steps, with the share of the schedule that is done. False ends the training.
    std::function<bool(double)> proceed{};
    /// Called just before that. Returns true after it has held the training up, and that time does not count. Optional.
    std::function<bool()> pause{};
    Watchers watchers{};
    /// Every rank is given the same job, and takes its own part of the cases.
    std::shared_ptr<ProcessGroup> group = std::make_shared<ProcessGroup>();

    std::optional<Budget> budget{};  ///< For a new model. By default it is measured.

    [[nodiscard]] CaseReader reader() const { return {source, labels, cache, device.threads, warn}; }
};

}  // namespace limn::learn
