#include <algorithm>
#include <format>
#include <iostream>
#include <memory>

#include "app/cli/ForceOption.h"
#include "app/cli/ProgressBar.h"
#include "app/cli/WindowOptions.h"
#include "app/commands/Commands.h"
#include "app/wiring/Wiring.h"
#include "engine/core/Error.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/volume/ChannelNames.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/VolumeFiles.h"
#include "engine/learn/Families.h"

namespace limn::app {
namespace {

namespace fs = std::filesystem;

struct SegmentArguments {
    fs::path input, model, out;
    bool force = false;
    WindowOptions windows;
    ComputeOptions compute;
};

struct Job {
    fs::path image, label;
    std::vector<fs::path> moreChannels{};
};

std::vector<Output> admitAll(const std::vector<Job>& jobs, const SegmentArguments& options) {
    std::vector<fs::path> inputs{options.model};
    for (const Job& job : jobs) {
        inputs.push_back(job.image);
        inputs.insert(inputs.end(), job.moreChannels.begin(), job.moreChannels.end());
    }
    OutputGate gate("segment", replacing(options.force), inputs);
    std::vector<Output> outputs;
    outputs.reserve(jobs.size());
    for (const Job& job : jobs) outputs.push_back(gate.admit(job.label, job.image, OutputKind::Prediction));
    return outputs;
}

/// The image's own name, if Limn writes that format.
std::string labelNameFor(const fs::path& image) {
    const fs::path name = fs::weakly_canonical(image).filename();
    return io::isWritableVolume(image) ? image.filename().string() : io::caseIdOf(name) + ".nii.gz";
}

/// The cases of a folder in which each of the model's channels has a file. None in any other folder.
std::vector<io::DatasetCase> casesByChannel(const fs::path& folder, const SegmentArguments& options,
                                            std::vector<Error>& faults) {
    const ModelInfo model = fs::exists(options.model) ? learn::readModelInfo(options.model) : ModelInfo();
    const bool picksByName = !model.inputs.empty() && std::ranges::none_of(model.inputs, [](const InputChannel& input) {
        return canonicalChannelName(input.name).empty();
    });
    if (model.imageChannels == 1 && !picksByName) return {};
    std::vector<io::DatasetCase> cases = io::casesByChannelIn(folder, faults);
    if (!cases.empty()) {
        const std::ptrdiff_t channels = std::ssize(cases.front().moreChannels) + 1;
        const bool named = std::ssize(io::channelNamesOf(cases.front().image)) == channels;
        if (channels > 1 && (channels == model.imageChannels || (named && picksByName))) return cases;
    }
    faults.clear();
    return {};
}

std::vector<Job> jobsForFolder(const SegmentArguments& options, std::vector<Error>& faults) {
    if (fs::exists(options.out) ? !fs::is_directory(options.out) : io::isVolumeFile(options.out))
        throw Error(options.out, "names a file, but a folder of images gives a folder. Name a folder for --out.");
    std::vector<Job> jobs;
    for (const io::DatasetCase& item : casesByChannel(options.input, options, faults))
        jobs.push_back({item.image, options.out / io::finalLabelName(item), item.moreChannels});
    if (!jobs.empty()) return jobs;
    for (const fs::path& image : io::volumesIn(options.input))
        jobs.push_back({image, options.out / labelNameFor(image)});
    if (jobs.empty())
        throw Error(options.input, "holds no volumes at its top level. For a dataset, name its imagesTs folder.");
    return jobs;
}

Job jobForFile(const SegmentArguments& options) {
    if (!fs::exists(options.input)) throw Error(options.input, "does not exist.");
    Job job{options.input, options.out};
    if (fs::is_directory(options.out) || !options.out.has_filename())
        job.label /= labelNameFor(options.input);
    else
        io::requireSegmentationEnding(options.out);
    std::vector<Error> ofOtherCases;
    const fs::path file = fs::absolute(options.input);
    for (const io::DatasetCase& item : casesByChannel(file.parent_path(), options, ofOtherCases))
        if (item.image == file || std::ranges::count(item.moreChannels, file) > 0)
            return {item.image, job.label, item.moreChannels};
    return job;
}

void segment(const Job& job, Output& output, Segmenter& model, ProgressBar& bar, const Progress& progress) {
    const Image image = io::readChannels(job.image, job.moreChannels, io::channelNamesOf(job.image));
    for (const std::string& warning : image.warnings) bar.note("warning: " + job.image.string() + ": " + warning);
    LabelMap labels;
    try {
        labels = model.prepare(image, {})->propose(progress);
    } catch (const Error& failure) {
        throw Error(job.image, failure.what());
    }
    output.write([&] { io::exportSegmentation(job.label, labels, model.info().labels, image, job.image); });
    bar.clear();
    std::cout << job.label.string() << '\n' << std::flush;
}

int runSegment(const SegmentArguments& options) {
    const learn::WindowSettings windows = options.windows.settings();
    const bool isFolder =
        fs::is_directory(options.input) && !(io::volumesIn(options.input).empty() && io::holdsDicom(options.input));
    std::vector<Error> faults;
    const std::vector<Job> jobs = isFolder ? jobsForFolder(options, faults) : std::vector{jobForFile(options)};
    std::vector<Output> outputs = admitAll(jobs, options);
    const auto model = app::loadModel(options.model, chooseDevice(options.compute), windows);
    if (!model->capabilities().proposes)
        throw Error(options.model, "knows no labels and only answers clicks. Train a model with 'limn train' first.");

    ProgressBar bar("Segmenting");
    for (const Error& fault : faults) bar.note(std::string("limn: ") + fault.what());
    std::size_t done = 0, failed = faults.size();
    for (const Job& job : jobs) {
        const auto progress = [&](double share) {
            bar.update((static_cast<double>(done) + share) / static_cast<double>(jobs.size()), job.image.filename());
        };
        try {
            segment(job, outputs[done], *model, bar, progress);
        } catch (const Error& failure) {
            if (!isFolder) throw;
            bar.note(std::string("limn: ") + failure.what());
            ++failed;
        }
        ++done;
    }
    if (failed > 0)
        throw Error(options.input,
                    std::format("{} of its {} images could not be segmented.", failed, jobs.size() + faults.size()));
    bar.update(1);
    return 0;
}

}  // namespace

CommandSpec segmentCommand() {
    const auto options = std::make_shared<SegmentArguments>();
    return {.name = "segment",
            .summary = "Segment an image, or a folder of them, without clicks",
            .example = "limn segment ct.nii.gz --model liver.safetensors --out ct-liver.nii.gz",
            .options = options->windows.after(
                {{"IMAGE", &options->input, "A volume, a DICOM series, or a folder of volumes", "", true},
                 {"--model", &options->model, "A trained model", "MODEL", true},
                 {"--out", &options->out, "The label file; for a folder, a folder that gets the same file names",
                  "PATH", true},
                 forceOption(options->force)}),
            .compute = &options->compute,
            .run = [options] { return runSegment(*options); }};
}

}  // namespace limn::app
