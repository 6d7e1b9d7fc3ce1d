#pragma once

#include <chrono>
#include <map>
#include <string>

#include "engine/core/training/Versions.h"
#include "engine/learn/runtime/device/StageClock.h"
#include "engine/learn/runtime/inference/Predictor.h"
#include "engine/learn/runtime/kernels/ClassSet.h"
#include "engine/learn/training/cache/CaseCache.h"

namespace limn::learn {

/// Their mean, and the worst cases.
void addScores(EpochReport& report, const Scorecard& scores);

/// The held-out cases in the cache. Their proposals are scored on each image's own grid.
class Validation {
public:
    using Clock = std::chrono::steady_clock;

    Validation(const Model& model, const Device& device, const WindowSettings& windows = {});

    void add(const std::string& id, CachedScales cached, const ClassSet& unannotated = {});
    [[nodiscard]] std::size_t size() const { return cases_.size(); }

    struct Score {
        Scorecard cases{};  ///< That were finished in time.
        double share = 1;   ///< Of the whole work, that was done.
    };
    /// `weights` are on the device. Stops between two windows once `until` has passed.
    [[nodiscard]] Score score(const float* weights, StageClock& clock,
                              Clock::time_point until = Clock::time_point::max());

private:
    struct HeldOut {
        CachedScales cached;
        ClassSet unannotated;
    };

    [[nodiscard]] CaseScore scoreCase(const std::string& id, const HeldOut& item, const Progress& progress);

    LabelScheme labels_;
    Predictor predictor_;
    std::map<std::string, HeldOut> cases_;
};

}  // namespace limn::learn
