#pragma once

#include <functional>
#include <string>

#include "engine/learn/training/TrainingJob.h"

namespace limn::learn {

struct Affordable {
    Budget budget;
    std::string reason{};  ///< A sentence, or nothing where there was no choice.
};

/// The largest budget with which this device takes enough steps in the job's time, and has the memory for them, by
/// trial steps of the models that `planned` gives. All ranks take the first one's.
[[nodiscard]] Affordable affordableFor(const TrainingJob& job, const std::function<Model(const Budget&)>& planned);

}  // namespace limn::learn
