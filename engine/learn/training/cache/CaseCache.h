#pragma once

#include <map>
#include <string>

#include "engine/learn/runtime/data/CachedCase.h"
#include "engine/learn/runtime/device/StageClock.h"
#include "engine/learn/training/cache/CaseReader.h"

namespace limn::learn {

/// How much the two memory tiers may hold.
struct CacheRoom {
    std::uint64_t device = 0, pinned = 0;  ///< In bytes.
    std::optional<double> deviceShare{};   ///< Of the cases.
};

/// A patch of a case that is not on the device needs only a box of it. This many are on their way at a time.
inline constexpr std::size_t boxesAhead = 8;

/// The bytes to allow for each box: a patch that is turned, shrunk and warped spans up to six times its voxels.
[[nodiscard]] inline std::uint64_t largestBox(const VolumeView& volume, Size3 patch) {
    return std::min(volume.bytes(), 6 * VolumeView{.size = patch, .channels = volume.channels}.bytes());
}

struct CachedScales {
    CachedCase whole;
    std::map<int, CachedCase> closer{};  ///< By scale, for the refinements that it has something for.
    ScanTruth truth{};
};

/// Puts each case, for training or for validation, into the fastest tier that still has room for it.
class CaseCache {
public:
    /// The reader and the model must outlive the cache.
    CaseCache(CaseReader& reader, const Model& model, Device device, CacheRoom room)
        : reader_(reader), model_(model), device_(std::move(device)), room_(room) {}

    /// Takes the room of an earlier case of the same id. Nothing, after a warning, if the case cannot be used.
    /// Throws Error if it fits in no memory and the disk cannot take it.
    [[nodiscard]] std::optional<CachedScales> admit(const TrainingCase& labelled, StageClock& clock);
    [[nodiscard]] CacheUse use() const { return use_; }

private:
    [[nodiscard]] Tier tierFor(std::uint64_t bytes);
    /// Nothing if that tier's memory has been taken by others meanwhile.
    [[nodiscard]] std::optional<CachedCase> place(const PreparedCase& prepared, Tier tier);
    [[nodiscard]] std::optional<CachedScales> placeAll(const std::vector<PreparedCase>& scales, Tier tier);
    [[nodiscard]] CacheUse::Share& shareOf(Tier tier);

    CaseReader& reader_;
    const Model& model_;
    Device device_;
    CacheRoom room_;
    CacheUse use_;
    std::uint64_t boxBytes_ = 0;
    std::map<std::string, std::pair<Tier, std::uint64_t>> held_;
};

}  // namespace limn::learn
