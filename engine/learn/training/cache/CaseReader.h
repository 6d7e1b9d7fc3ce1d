#pragma once

#include <functional>
#include <map>

#include "engine/core/Error.h"
#include "engine/core/training/LabelledImage.h"
#include "engine/core/training/Training.h"
#include "engine/core/volume/Spans.h"
#include "engine/learn/runtime/device/Fallback.h"
#include "engine/learn/runtime/kernels/Patch.h"
#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/cache/DiskCache.h"
#include "engine/learn/training/planner/Fingerprint.h"

namespace limn::learn {

/// How labelled cases are read. All but `load` may be empty.
struct CaseSource {
    /// Throws Error for a case that cannot be used; the trainer then warns and goes on without it.
    std::function<LabelledImage(const TrainingCase&)> load{};
    /// Every file that `load` reads for a case. If it names none, the case is not kept for later runs.
    std::function<std::vector<std::filesystem::path>(const TrainingCase&)> filesOf{};
    std::function<std::string(const TrainingCase&)> markOf{};  ///< What a model remembers a training image by.
    std::function<bool(const Error&)> stopsAt{};  ///< Whether a case's fault ends the training, in place of a warning.
    std::vector<std::string> channelNames{};      ///< That `load` gives each image.
};

/// Where the prepared cases are kept. What is not set is measured.
struct CacheSettings {
    std::optional<double> rate{};  ///< The share of the cases to hold on the device, whatever room it seems to have.
    std::optional<std::uint64_t> deviceBytes{}, pinnedBytes{};
    std::filesystem::path folder{};  ///< Of the disk cache. Without one, all cases must fit in memory.
    std::uint64_t diskBytes = 50'000'000'000;
};

/// A held-out case's classes on its image's own grid.
struct ScanTruth {
    Grid grid{};
    std::map<int, Spans> classes{};  ///< What nobody has labelled is `outsideScan`.
};

/// A case at one of a model's scales, on the host. For a refinement, a training case keeps only the surroundings of its
/// classes, and no voxel if it has none of them.
struct PreparedCase {
    Blob blob;            ///< All of the below, as the disk cache holds it.
    bool mapped = false;  ///< Whether the blob is a mapped file.
    VolumeView voxels{};
    std::vector<float> zeroLevels{};  ///< See `zeroLevel`.
    int lostPieces = 0;               ///< See `countLostPieces`.
    ScanTruth truth{};                ///< Of a held-out case, at scale 0.
};

/// Surveys and prepares cases, or finds what an earlier run made of the same files with the same settings.
/// Its functions throw Error for a case that cannot be used.
class CaseReader {
public:
    CaseReader(CaseSource source, LabelScheme labels, const CacheSettings& cache, int threads, Notify warn);

    [[nodiscard]] Fingerprint survey(const TrainingCase& labelled);
    /// At each of the model's scales.
    [[nodiscard]] std::vector<PreparedCase> prepare(const TrainingCase& labelled, const Model& model);
    /// Likewise, but with nothing, after a warning, for a case that is to be left out.
    [[nodiscard]] std::vector<PreparedCase> tryToPrepare(const TrainingCase& labelled, const Model& model);
    /// The same case, mapped from the disk. Throws Error if it cannot be written there.
    [[nodiscard]] PreparedCase onDisk(const PreparedCase& prepared);

private:
    using Maker = std::function<std::vector<std::byte>()>;
    /// The blob, and whether it is mapped.
    [[nodiscard]] std::pair<Blob, bool> obtain(const TrainingCase& labelled, const std::string& settings,
                                               const Maker& make);
    [[nodiscard]] std::optional<std::string> keyOf(const TrainingCase& labelled, const std::string& settings) const;

    CaseSource source_;
    LabelScheme labels_;
    int threads_;
    Notify warn_;
    DiskCache disk_;
    bool writable_ = true;
};

}  // namespace limn::learn
