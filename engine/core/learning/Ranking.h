#pragma once

#include <functional>
#include <optional>

#include "engine/core/learning/TrainerProcess.h"
#include "engine/core/study/Study.h"

namespace limn {

/// Finds out, in a process of its own, how unsure the model is of the cases that are not done.
class Ranking {
public:
    /// `changed` is called when the study holds new uncertainties.
    Ranking(Study& study, const TrainerLinks& links, std::function<void()> changed);

    /// Ranks every case that never was, and some that an older version ranked. Does nothing while it is at work.
    void refresh(const ModelVersion& version);
    void stop() { ranker_.reset(); }
    void setSuspended(bool suspended);

private:
    void hear(const TrainerNews& news, int version);

    Study& study_;
    const TrainerLinks& links_;
    std::function<void()> changed_;
    int ranked_ = 0;
    std::optional<TrainerProcess> ranker_;
};

}  // namespace limn
