#pragma once

#include <array>
#include <map>
#include <string>

#include "engine/learn/runtime/data/CachedCase.h"
#include "engine/learn/runtime/device/StageClock.h"
#include "engine/learn/training/cache/CachePlanner.h"
#include "engine/learn/training/cache/CaseReader.h"

namespace limn::learn {

/// Puts each case, for training or for validation, into the fastest tier that still has room for it.
class CaseCache {
public:
    /// The job, the model and the reader must outlive the cache.
    CaseCache(const TrainingJob& job, const Model& model, CaseReader& reader, CacheRoom room)
        : job_(job), model_(model), reader_(reader), room_(room) {}

    /// Takes the room of an earlier case of the same id. Nothing, after a warning, if the case cannot be used.
    /// Throws Error if it fits in no memory and the disk cannot take it.
    [[nodiscard]] std::optional<CachedCase> admit(const TrainingCase& labelled, StageClock& clock);
    [[nodiscard]] CacheUse use() const { return use_; }

private:
    [[nodiscard]] Tier tierFor(const VolumeView& voxels);
    [[nodiscard]] CachedCase place(const PreparedCase& prepared, Tier tier);
    [[nodiscard]] CacheUse::Share& shareOf(Tier tier);

    const TrainingJob& job_;
    const Model& model_;
    CaseReader& reader_;
    CacheRoom room_;
    CacheUse use_;
    std::uint64_t boxBytes_ = 0;
    std::map<std::string, std::pair<Tier, std::uint64_t>> held_;
};

}  // namespace limn::learn
