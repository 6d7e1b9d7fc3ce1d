#pragma once

#include <filesystem>

#include "engine/core/json/Json.h"
#include "engine/learn/Learn.h"
#include "engine/learn/training/TrainingLoop.h"

// The parts of tests/gpu/prove and train that run Limn's own code. Each prints its figures, one JSON object a line.
namespace limn::learn {

void print(const Json& figures);
[[nodiscard]] double secondsOf(const std::function<void()>& work);

/// Cases as tests/gpu/proof/cases.py writes them, because no reader of real formats may be at hand.
class RawCases {
public:
    explicit RawCases(std::filesystem::path folder);

    [[nodiscard]] const LabelScheme& labels() const { return labels_; }
    [[nodiscard]] const std::vector<TrainingCase>& cases() const { return cases_; }
    [[nodiscard]] LabelledImage read(const std::string& id) const;

private:
    std::filesystem::path folder_;
    Json index_;
    LabelScheme labels_;
    std::vector<TrainingCase> cases_;
};

/// The study recipe on `settings["cases"]`. A stand-in gets a card's plan scaled down.
[[nodiscard]] TrainingJob jobFor(const Device& device, const Json& settings);
[[nodiscard]] double lossOfOneEpoch(TrainingJob job);

/// Proposes on one scan, and answers clicks on it through the window's own rules.
class ClickSession {
public:
    ClickSession(const Device& device, const Json& settings);

    /// Seconds, and Dice.
    [[nodiscard]] Json propose();
    using Work = std::function<void()>;
    /// The first one's time, and the median and the 95th percentile of the others. `around`, which is timed, runs each
    /// click, and `between` is not timed.
    [[nodiscard]] Json click(int count, const std::function<void(const Work&)>& around = {}, const Work& between = {});
    /// What the user would have been told. Any means that the CPU did some of the work.
    std::vector<std::string> notices;

private:
    RawCases cases_;
    LabelledImage scan_;
    LabelMap start_;
    std::unique_ptr<Segmenter> model_, starter_;  ///< The second answers for a model that gives evidence.
    std::unique_ptr<InferenceSession> session_;
    std::shared_ptr<const Evidence> evidence_;
};

void trainStage(const Device& device, const Json& settings);
/// Trains the starter model for tests/gpu/train.
void starterStage(const Device& device, const Json& settings);
void clickStage(const Device& device, const Json& settings);
/// Writes a DeepEdit model as MONAI Label shapes it, with weights that are mostly random.
void deepEditStage(const Device& device, const Json& settings);
/// Runs nnU-Net, TotalSegmentator and nnInteractive with random weights, on the device and on the CPU.
void nnUnetStage(const Device& device, const Json& settings);
void shareStage(const Device& device, const Json& settings);
void fullStage(const Device& device, const Json& settings);
void rankStage(const Device& device, const Json& settings);

}  // namespace limn::learn
