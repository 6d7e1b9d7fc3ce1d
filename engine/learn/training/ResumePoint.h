#pragma once

#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/Schedule.h"

namespace limn::learn {

/// Where a training is, as its checkpoint records it.
struct ResumePoint {
    std::uint64_t seed = 0;
    int epochs = 0;  ///< That are over.
    std::int64_t stepsIntoEpoch = 0;
    Schedule::Position position{};
    std::int64_t nextPatch = 0;
    std::uint64_t patchDigest = 0;
    double bestDice = -1;  ///< Of any validation so far.

    /// Throws Error, naming the file, unless the model is a checkpoint.
    [[nodiscard]] static ResumePoint read(const Model& checkpoint, const std::filesystem::path& file);
    void write(Model& checkpoint) const;
};

}  // namespace limn::learn
