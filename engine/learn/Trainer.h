#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/Error.h"
#include "engine/core/training/Training.h"
#include "engine/core/training/Versions.h"
#include "engine/learn/Learn.h"
#include "engine/learn/runtime/device/StageClock.h"
#include "engine/learn/runtime/model/ModelParts.h"
#include "engine/learn/runtime/ranks/ProcessGroup.h"
#include "engine/learn/training/planner/Planner.h"
#include "engine/learn/training/recipe/Recipe.h"

// Training, as the other layers see it.
namespace limn::learn {

struct LabelledImage {
    Image image;
    LabelMap truth;
};

/// Where the prepared cases are kept. What is not set is measured.
struct CacheSettings {
    std::optional<double> rate{};  ///< The share of the cases to hold on the device, whatever room it seems to have.
    std::optional<std::uint64_t> deviceBytes{}, pinnedBytes{};
    std::filesystem::path folder{};  ///< Of the disk cache. Without one, all cases must fit in memory.
    std::uint64_t diskBytes = 50'000'000'000;
};

/// An augmented patch and its prompts. Axes are upright, and classes count the job's labels from 1.
struct TrainingSample {
    struct Click {
        VoxelIndex at;
        int target = 0;
    };
    Grid grid{};
    std::vector<float> image{};  ///< The first channel, normalised.
    std::vector<std::uint8_t> truth{}, mask{};
    std::vector<Click> clicks{};
};

struct TrainingJob {
    Recipe recipe{};
    ModelParts parts{};  ///< What the model files below may be made of.
    Device device{};
    std::uint64_t seed = 0;
    LabelScheme labels{};
    std::vector<TrainingCase> cases{};

    std::filesystem::path startFrom{};  ///< A model to fine-tune.
    /// Where there is no model to fine-tune, this one's layers are a better start than random ones, if they fit.
    std::filesystem::path starter{};
    std::filesystem::path resumeFrom{};  ///< A checkpoint to carry on from, in place of `startFrom`.
    /// What the caller made this job from, in a form of its own. Checkpoints keep it, and ranks must agree on it.
    std::string options{};

    /// The learning rate's schedule is fitted to whichever ends first. With neither, it is the checkpoint's, or
    /// stays level for ever.
    std::optional<int> epochs{};
    std::optional<std::chrono::steady_clock::time_point> deadline{};
    /// Epochs skip validation to keep it to this share. The last never does, but it stops at the deadline.
    double validationTimeShare = 0.04;
    WindowSettings windows{};  ///< For validation.
    int validationClicks = 0;  ///< For each case.
    CacheSettings cache{};
    int thrift = 0;              ///< Saves memory: 1 keeps the cases on the disk, and each further one halves the step.
    bool yields = false;         ///< Queues little work on a GPU, so that suspending this process frees it at once.
    bool deterministic = false;  ///< Makes CUDA repeat its results, as the CPU does, for the rest of the process.

    /// Throws Error for a case that cannot be used; the trainer then warns and goes on without it.
    std::function<LabelledImage(const TrainingCase&)> load{};
    /// Every file that `load` reads for a case. If it names none, the case is not kept for later runs.
    std::function<std::vector<std::filesystem::path>(const TrainingCase&)> filesOf{};
    /// What the model is to remember a training image by. Optional.
    std::function<std::string(const TrainingCase&)> markOf{};
    std::function<void(const std::string&)> warn{};
    /// Called between cases and between steps, with the share of the schedule that is done. False ends the training.
    std::function<bool(double)> proceed{};
    /// Called just before that. Returns true after it has held the training up, and that time does not count. Optional.
    std::function<bool()> pause{};
    Watchers watchers{};
    /// Every rank is given the same job, and takes its own part of the cases.
    std::shared_ptr<ProcessGroup> team = std::make_shared<ProcessGroup>();

    std::optional<Budget> budget{};           ///< For a new model. By default, the device's.
    std::vector<std::string> channelNames{};  ///< That `load` gives each image, if any.
    /// Whether a case's fault ends the training, in place of a warning. Optional.
    std::function<bool(const Error&)> stopsAt{};
};

class Trainer {
public:
    /// Plans the model and caches the cases. Throws Error if there is nothing to learn from.
    /// A checkpoint that has had all its epochs is finished from the start, and its cases are not read.
    explicit Trainer(TrainingJob job);
    ~Trainer();

    /// Joins the running training, or replaces the case of the same id. Only for a team of one.
    void add(const TrainingCase& labelled);

    /// `afterwards` is given the report so far. It may save, and that time counts as the epoch's.
    EpochReport runEpoch(const std::function<void(const EpochReport&)>& afterwards);
    [[nodiscard]] bool finished() const;
    /// Whether `proceed` has ended it, on any rank.
    [[nodiscard]] bool stopped() const;
    /// Whether it has cases to score on.
    [[nodiscard]] bool validates() const;
    /// Whether the last epoch's weights are the ones to keep: always, unless the recipe keeps the best.
    [[nodiscard]] bool worthKeeping() const;
    /// Whether they are the best so far, for a recipe that keeps those.
    [[nodiscard]] bool setRecord() const;
    /// Of the last validation that was finished.
    [[nodiscard]] const Scorecard& scores() const;
    /// Scores a model file of the same plan on the validation cases, but for those that are `known`.
    [[nodiscard]] Scorecard score(const std::filesystem::path& model, const Scorecard& known);
    /// Of a model that is being fine-tuned, before the first step.
    [[nodiscard]] std::optional<double> startingDice() const;
    [[nodiscard]] int trainingCases() const;
    /// How many of them lack a label that others have, without its being absent.
    [[nodiscard]] std::size_t partlyLabelledCases() const;
    /// The labels that some training case holds.
    [[nodiscard]] std::set<LabelValue> taught() const;

    [[nodiscard]] const ModelInfo& info() const;
    /// A sentence on the network, patch, spacing and cases.
    [[nodiscard]] std::string summary() const;
    [[nodiscard]] CacheUse cacheUse() const;
    /// The training is the same with or without them.
    [[nodiscard]] std::vector<TrainingSample> samples(int count);
    /// With those of a resumed checkpoint.
    [[nodiscard]] int epochsDone() const;
    void saveModel(const std::filesystem::path& file);
    void saveCheckpoint(const std::filesystem::path& file);

private:
    class Run;
    std::unique_ptr<Run> run_;
};

}  // namespace limn::learn
