#include "app/wiring/Wiring.h"

#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>

#include "app/cli/LabelOption.h"
#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/platform/ClaimRegistry.h"
#include "engine/core/platform/CpuBudget.h"
#include "engine/core/platform/Process.h"
#include "engine/core/platform/UserFolders.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/dicom/MeasurementReport.h"
#include "engine/io/dicom/SpatialRegistration.h"
#include "engine/io/file/TextFile.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/registration/Register.h"
#include "engine/io/registration/Staple.h"
#include "engine/io/segmentation/LabelTable.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/study/FolderStudy.h"
#include "engine/io/volume/VolumeFiles.h"
#include "engine/learn/Families.h"
#include "engine/learn/runtime/device/GpuFit.h"
#include "engine/learn/runtime/device/Runtime.h"
#include "ui/report/PdfReport.h"

namespace limn::app {
namespace {

using Path = std::filesystem::path;

std::vector<std::string> importModel(const Path& source, const std::string& labels, const Path& out) {
    if (learn::isLimnModel(source)) {
        learn::writeModel(out, learn::readModel(source));
        return {};
    }
    std::vector<std::string> entries;
    std::istringstream list(labels);
    for (std::string entry; std::getline(list >> std::ws, entry, ',');) entries.push_back(entry);
    // A file dialog cannot pick a folder as well, so a bundle's weights stand for their bundle.
    const Path above = source.parent_path().parent_path();
    const bool inBundle = source.stem() == "model" && source.parent_path().filename() == "models" &&
                          std::filesystem::exists(above / "configs");
    const auto [model, notes] =
        learn::importModel(inBundle ? above : source, {.labels = labelsFrom(entries)}, io::readTextFile);
    learn::writeModel(out, model);
    if (notes.empty()) return {};
    std::string assumed;  // As one notice, since the window shows only a few.
    for (const learn::ImportNote& note : notes) assumed += note.assumed + ' ';
    return {assumed + "Check its first proposals."};
}

void writeReport(const Path& file, const CaseReport& report) {
    const std::string ending = lowerCase(file.extension());
    if (ending != ".pdf" && ending != ".dcm") throw Error(file, "is no name for a report. Let it end in .pdf or .dcm.");
    (ending == ".pdf" ? ui::writePdfReport : io::writeMeasurementReport)(file, report);
}

std::string annotatorName() {
    const std::string given = environmentVariable("LIMN_ANNOTATOR");
    return given.empty() ? accountName() : given;
}

}  // namespace

void setLibraryDefaults() {
    // Without it, Qt and fontconfig would keep their files under the root folder.
    if (const Path home = homeFolder(); !home.empty()) setenv("HOME", home.c_str(), 0);
    // As nvidia-smi counts. In CUDA's own order, the driver's readings could not be matched with its devices.
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0);
    // ITK and Mesa's software renderer count the cores without regard to a quota.
    if (const int cores = usableCores(); cores < std::ssize(allowedCpus()))
        for (const char* name : {"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS", "LP_NUM_THREADS"})
            setenv(name, std::to_string(cores).c_str(), 0);
}

bool leavesGpuOpen(const ComputeOptions& options) {
    return learn::builtWithCuda() && (options.device == "auto" || options.device == "cuda");
}

learn::Device chooseDevice(const ComputeOptions& options) {
    if (!leavesGpuOpen(options)) return chooseDevice(options, std::nullopt);
    const std::optional<GpuSample> gpu = freestGpu(Nvml().sample(), ClaimRegistry().others());
    return chooseDevice(options, gpu ? gpu->cudaIndex : std::nullopt);
}

learn::Device chooseDevice(const ComputeOptions& options, std::optional<int> preferredGpu) {
    const int threads = options.threads.value_or(usableCores());
    const auto asAsked = [&] {
        learn::Device device = learn::chooseDevice(options.device, threads);
        if (!device.reason.empty() && learn::gpuIsPresent())
            std::cerr << "limn: Running on the CPU: " + device.reason + ".\n";
        return device;
    };
    if (preferredGpu.value_or(0) == 0) return asAsked();
    try {
        return learn::chooseDevice("cuda:" + std::to_string(preferredGpu.value_or(0)), threads);
    } catch (const Error&) {
        return asAsked();
    }
}

std::string deviceArgument(const learn::Device& device) {
    return device.isCuda() ? "cuda:" + std::to_string(device.cudaIndex) : "cpu";
}

std::filesystem::path starterModelPath() {
    return executablePath().parent_path().parent_path() / "share/limn/starter.safetensors";
}

std::unique_ptr<Segmenter> loadModel(const Path& file, const learn::Device& device,
                                     const learn::WindowSettings& windows) {
    return learn::loadModel(file, device, windows,
                            [](const std::string& notice) { std::cerr << "limn: " + notice + "\n"; });
}

Services makeServices(const learn::Device& device, const std::filesystem::path& chosenModel) {
    Services services;
    services.readImage = [](const Path& file) { return io::readChannels(file, {}, io::channelNamesOf(file)); };
    services.readLabels = [](const Path& file, const LabelScheme& labels, const Image& image) {
        return io::readCaseLabels(file, image, labels);
    };
    services.writeLabels = io::saveLabels;
    services.readLabelTable = io::readLabelTable;
    services.writeLabelTable = io::writeLabelTable;
    services.importSegmentation = [](const Path& file, const LabelScheme& labels, const Image& image,
                                     const Path& imageFile, Overlap overlap) {
        return io::importSegmentation(file, image, labels, {.overlap = overlap, .imageFile = imageFile});
    };
    services.exportSegmentation = [](const Path& file, Segmentation segments, const LabelScheme& labels,
                                     const Image& image, const Path& imageFile, Overlap overlap) {
        return io::writeSegmentation(file, std::move(segments), image,
                                     {overlap, labels, imageFile, std::string(io::limnsOwnLabels)})
            .notes;
    };
    services.writeReport = writeReport;
    services.importModel = importModel;
    services.findModels = [](const Path& folder) { return learn::findModels(folder, io::readTextFile); };
    services.openStudy = io::openStudy;
    services.staple = io::staple;
    services.writeImage = [](const Path& file, const Image& image) { io::writeImage(file, image); };
    services.registerImages = io::registerImages;
    services.readRegistration = [](const Path& file, const Image& fixed, const Image& moving) {
        return io::SpatialRegistration(file).between(io::ImageAndPath{fixed, fixed.file},
                                                     io::ImageAndPath{moving, moving.file});
    };
    learn::provideServices(device, services);
    services.starterModel = starterModelPath();
    services.chosenModel = chosenModel;
    services.trainer.command = {executablePath(),       "trainer",   "--device",
                                deviceArgument(device), "--threads", std::to_string(device.threads)};
    services.annotator = annotatorName();
    services.preloadsNextCase = true;
    return services;
}

}  // namespace limn::app
