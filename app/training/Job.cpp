#include "app/training/Job.h"

#include <algorithm>
#include <array>

#include "app/wiring/Wiring.h"
#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/platform/UserFolders.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/image/Scans.h"
#include "engine/io/volume/Units.h"
#include "engine/io/volume/VolumeFiles.h"
#include "engine/learn/Families.h"

namespace limn::app {
namespace {

std::vector<std::filesystem::path> filesOfCase(const TrainingCase& labelled) {
    std::vector<std::filesystem::path> volumes{labelled.image}, files;
    volumes.insert(volumes.end(), labelled.moreChannels.begin(), labelled.moreChannels.end());
    volumes.push_back(labelled.label);
    for (const std::filesystem::path& volume : volumes) {
        const std::vector<std::filesystem::path> parts = io::filesOf(volume);
        if (parts.empty()) return {};
        files.insert(files.end(), parts.begin(), parts.end());
        // What lies beside a volume can give its voxel size, its modality and its place.
        std::vector<std::filesystem::path> beside = io::spacingFilesOf(volume);
        beside.push_back(std::filesystem::path(beside.front()).replace_extension(".mat"));
        for (const std::filesystem::path& file : beside)
            if (std::filesystem::is_regular_file(file)) files.push_back(file);
    }
    return files;
}

}  // namespace

learn::ResourceShare shareMachine(const ComputeOptions& options, bool repeatable) {
    return learn::ResourceShare({options.threads.value_or(usableCores()), leavesGpuOpen(options), repeatable,
                                 [&](std::optional<int> gpu) { return chooseDevice(options, gpu); }});
}

learn::TrainingJob makeJob(const learn::Device& device, StallMonitor& monitor, learn::Watchers watchers) {
    watchers.entered = [&monitor, next = watchers.entered](Stage stage, std::string_view work, const std::string& id) {
        monitor.note(stage, id);
        if (next) next(stage, work, id);
    };
    return {.recipe = learn::builtInRecipe("study"),
            .parts = learn::allParts(),
            .device = device,
            .starter = starterModelPath(),
            .cache = {.folder = caseCacheFolder()},
            .source = {.markOf = io::scanOf},
            .watchers = std::move(watchers)};
}

void setLabels(learn::TrainingJob& job, const LabelScheme& labels, const std::vector<std::string>& channelNames) {
    job.labels = learnedAmong(labels);
    job.source.channelNames = channelNames;
    job.source.load = [labels, channelNames](const TrainingCase& labelled) {
        Image image = io::readChannels(labelled.image, labelled.moreChannels, channelNames);
        io::rememberScan(labelled, image);
        LabelMap truth = io::readTruth(labelled, image, labels).mask;
        return LabelledImage{std::move(image), std::move(truth)};
    };
    // A prepared case is kept under its files' content, which does not say how their values were renamed.
    job.source.filesOf = [labels](const TrainingCase& labelled) {
        return io::keepsItsValues(labelled, labels) ? filesOfCase(labelled) : std::vector<std::filesystem::path>();
    };
}

void requireModelName(const std::filesystem::path& file) {
    constexpr std::array otherFormats{".pt",  ".pth",    ".ts",  ".ckpt", ".onnx", ".h5",   ".hdf5", ".keras", ".pb",
                                      ".pkl", ".engine", ".trt", ".zip",  ".npz",  ".json", ".dcm",  ".tflite"};
    if (const std::string ending = lowerCase(file.extension());
        std::ranges::count(otherFormats, ending) > 0 || io::isVolumeFile(file))
        throw Error(file,
                    "would not be what its ending says: a model is a safetensors file. End its name in "
                    ".safetensors. `limn model export` makes a PyTorch file of a model.");
}

}  // namespace limn::app
