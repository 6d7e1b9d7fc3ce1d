#pragma once

#include "engine/learn/Trainer.h"
#include "engine/learn/runtime/kernels/Patch.h"
#include "engine/learn/training/cache/DiskCache.h"
#include "engine/learn/training/planner/Planner.h"

namespace limn::learn {

/// A case on a model's grid, on the host.
struct PreparedCase {
    Blob blob;            ///< All of the below, as the disk cache holds it.
    bool mapped = false;  ///< Whether the blob is a mapped file.
    VolumeView voxels{};
    std::vector<float> zeroLevels{};  ///< See `zeroLevel`.
    int lostPieces = 0;               ///< See `countLostPieces`.
};

/// Surveys and prepares a job's cases, or finds what an earlier run made of the same files with the same settings.
/// Its functions throw Error for a case that cannot be used.
class CaseReader {
public:
    /// The job must outlive the reader.
    explicit CaseReader(const TrainingJob& job) : job_(job), disk_(job.cache.folder, job.cache.diskBytes) {}

    [[nodiscard]] Fingerprint survey(const TrainingCase& labelled);
    [[nodiscard]] PreparedCase prepare(const TrainingCase& labelled, const Model& model);
    /// The same case, mapped from the disk. Throws Error if it cannot be written there.
    [[nodiscard]] PreparedCase onDisk(const PreparedCase& prepared);

private:
    using Maker = std::function<std::vector<std::byte>(LabelledImage)>;
    /// The blob, and whether it is mapped.
    [[nodiscard]] std::pair<Blob, bool> obtain(const TrainingCase& labelled, const std::string& settings,
                                               const Maker& make);
    [[nodiscard]] std::optional<std::string> keyOf(const TrainingCase& labelled, const std::string& settings) const;

    const TrainingJob& job_;
    DiskCache disk_;
    bool writable_ = true;
};

}  // namespace limn::learn
