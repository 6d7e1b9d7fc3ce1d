#pragma once

#include <chrono>
#include <functional>
#include <set>

#include "engine/core/learning/TrainerProtocol.h"

namespace limn {

/// How a study's model is trained in the background.
struct BackgroundRules {
    static constexpr int validationClicks = 3;
    static constexpr double validationTimeShare = 0.15;
    /// Learning rests once this many versions in a row have failed to gain this much `progressOf`.
    static constexpr int patience = 12;
    static constexpr double worthwhileGain = 0.002;
    static constexpr std::chrono::seconds checkpointInterval{10};

    [[nodiscard]] static double progressOf(const ModelVersion& version, const EpochReport& epoch) {
        return version.dice.value_or(-epoch.loss);
    }
};

/// In the trainer's process: saves the weights as the study's next version, scores it and judges it.
class VersionPublisher {
public:
    using Path = std::filesystem::path;
    struct Training {
        /// See HeldOutCases::score.
        std::function<Scorecard(const Path&, const Scorecard&)> score;
        std::function<void(const Path&)> saveModel;
        std::function<void(TrainerNews)> tell;  ///< Is given warnings, and the live version's new scores.
        bool startsFromEnsemble = false;
    };

    /// The order must outlive the publisher.
    VersionPublisher(const StartTraining& order, Training training);

    /// Completes a version of which the training has given its steps and cases. See Baseline for `taught`.
    [[nodiscard]] ModelVersion publish(ModelVersion version, std::set<LabelValue> taught);

private:
    void rescoreLive();

    const StartTraining& order_;
    Training training_;
    int nextId_;
    std::vector<ModelVersion> promoted_;
    Scorecard live_;
};

}  // namespace limn
