#pragma once

#include <chrono>
#include <map>
#include <string>

#include "engine/core/training/Versions.h"
#include "engine/learn/runtime/data/CachedCase.h"
#include "engine/learn/runtime/device/StageClock.h"
#include "engine/learn/runtime/inference/Predictor.h"
#include "engine/learn/runtime/kernels/ClassSet.h"

namespace limn::learn {

/// The held-out cases, scored on the model's own grid.
class Validation {
public:
    using Clock = std::chrono::steady_clock;

    /// With no clicks, a score's two Dice are the same.
    Validation(const Model& model, const Device& device, const WindowSettings& windows = {}, int clicks = 0);

    void add(const std::string& id, const CachedCase& cached, const ClassSet& unannotated = {});
    [[nodiscard]] std::size_t size() const { return cases_.size(); }

    struct Score {
        Scorecard cases{};  ///< That were finished in time.
        double share = 1;   ///< Of the whole work, that was done.
    };
    /// `weights` are on the device. Stops between two windows once `until` has passed.
    /// A case that `known` has, with today's truth, is taken from there.
    [[nodiscard]] Score score(const float* weights, StageClock& clock,
                              Clock::time_point until = Clock::time_point::max(), const Scorecard& known = {});

private:
    struct HeldOut {
        CachedCase cached;
        ClassSet unannotated;
        std::string digest{};
        std::vector<std::uint8_t> absent{};  ///< The classes that it is known to lack.
    };

    [[nodiscard]] std::vector<std::uint8_t> truthOf(const CachedCase& cached) const;
    [[nodiscard]] CaseScore scoreCase(const std::string& id, const HeldOut& item, const Progress& progress);

    LabelScheme labels_;
    int clicks_;
    Predictor predictor_;
    std::map<std::string, HeldOut> cases_;
};

}  // namespace limn::learn
