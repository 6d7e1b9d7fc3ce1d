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
#include "engine/core/platform/CpuBudget.h"
#include "engine/core/segmenter/Ensemble.h"
#include "engine/core/volume/ChannelNames.h"
#include "engine/core/volume/Nesting.h"
#include "engine/core/volume/Pieces.h"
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
    fs::path input, out, probabilities;
    std::vector<fs::path> models;
    std::vector<std::string> labels;
    bool force = false;
    WindowOptions windows;
    ComputeOptions compute;
};

struct Job {
    fs::path image, label;
    std::vector<fs::path> moreChannels{};
};

struct JobOutputs {
    Output label;
    std::optional<Output> probabilities{};
};

fs::path probabilitiesFor(const Job& job, const SegmentArguments& options, bool isFolder) {
    const fs::path& given = options.probabilities;
    if (!isFolder && io::isWritableVolume(given) && !fs::is_directory(given)) return given;
    if (!fs::is_directory(given) && (fs::exists(given) || given.has_extension()))
        throw Error(given, isFolder ? "names a file, but a folder of images gives a folder of probabilities."
                                    : "cannot hold probabilities. Name a folder, or end the name in " +
                                          io::writtenEndings() + ".");
    return given /
           (io::isWritableVolume(job.label) ? job.label.filename().string() : io::caseIdOf(job.image) + ".nii.gz");
}

std::vector<JobOutputs> admitAll(const std::vector<Job>& jobs, const SegmentArguments& options, bool isFolder) {
    std::vector<fs::path> inputs = options.models;
    for (const Job& job : jobs) {
        inputs.push_back(job.image);
        inputs.insert(inputs.end(), job.moreChannels.begin(), job.moreChannels.end());
    }
    OutputGate gate("segment", replacing(options.force), inputs);
    std::vector<JobOutputs> outputs;
    for (const Job& job : jobs) {
        outputs.push_back({gate.admit(job.label, job.image, OutputKind::Prediction)});
        if (!options.probabilities.empty())
            outputs.back().probabilities =
                gate.admit(probabilitiesFor(job, options, isFolder), job.image, OutputKind::Prediction);
    }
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
    const ModelInfo model =
        fs::exists(options.models.front()) ? learn::readModelInfo(options.models.front()) : ModelInfo();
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

std::unique_ptr<Segmenter> loadModels(const SegmentArguments& options, const learn::WindowSettings& windows) {
    const learn::Device device = chooseDevice(options.compute);
    std::vector<std::unique_ptr<Segmenter>> models;
    std::vector<ModelInfo> infos;
    for (const fs::path& file : options.models) {
        infos.push_back(models.emplace_back(app::loadModel(file, device, windows))->info());
        if (!models.back()->capabilities().proposes)
            throw Error(file, "knows no labels and only answers clicks. Train a model with 'limn train' first.");
    }
    return models.size() == 1 ? std::move(models.front()) : makeEnsemble(std::move(models), infoOfEnsemble(infos));
}

LabelScheme wantedLabels(const SegmentArguments& options, const LabelScheme& known) {
    LabelScheme wanted = known;
    for (const std::string& name : options.labels)
        if (findLabel(known, name) == nullptr)
            throw Error(options.models.front(),
                        std::format("has no label \"{}\". `limn model info` lists its own.", name));
    if (!options.labels.empty())
        std::erase_if(wanted, [&](const Label& label) {
            return std::ranges::none_of(
                options.labels, [&](const std::string& name) { return findLabel(known, name)->value == label.value; });
        });
    return wanted;
}

/// A channel for the background and for each wanted label, or else for each region.
Image imageOf(const Probabilities& probabilities, const LabelScheme& wanted, const Image& like) {
    std::vector<const LabelMap*> shown;
    for (const Probabilities::Output& output : probabilities.outputs)
        if (probabilities.ofRegions || findLabel(wanted, output.paints) != nullptr) shown.push_back(&output.levels);
    const std::size_t count = like.grid.voxelCount(), first = probabilities.ofRegions ? 0 : 1,
                      channels = first + shown.size();
    if (const auto memory = usableMemory(); memory && 2 * sizeof(float) * count * channels > memory->availableBytes)
        throw Error(
            like.file,
            std::format("{} volumes of probabilities do not fit in memory. Choose some with --labels.", channels));
    Image image{like.grid, static_cast<int>(channels), std::vector<float>(count * channels, 1), 0, 1,
                {},        like.sourceHeader};
    std::tie(image.hasSpacing, image.hasOrientation) = std::tie(like.hasSpacing, like.hasOrientation);
    for (std::size_t index = 0; index < shown.size(); ++index)
        for (std::size_t at = 0; at < count; ++at) {
            const float share = image.voxels[(first + index) * count + at] =
                static_cast<float>(shown[index]->voxels[at]) / Probabilities::certain;
            if (first == 1) image.voxels[at] = std::max(0.F, image.voxels[at] - share);
        }
    return image;
}

/// What is not wanted goes to the innermost wanted label that it lies in, or else is erased.
void keepOnly(const LabelScheme& wanted, const LabelScheme& ofModel, LabelMap& mask) {
    std::vector<std::vector<LabelValue>> wholes;
    for (const Label& label : wanted) wholes.push_back(partsOf(label.value, ofModel));
    std::ranges::stable_sort(wholes, std::greater(), &std::vector<LabelValue>::size);
    std::map<LabelValue, LabelValue> into;
    for (const std::vector<LabelValue>& parts : wholes)
        for (const LabelValue part : parts) into[part] = parts.front();
    for (const Segment& found : segmentsOf(mask, {}).segments)
        if (into[found.value] != found.value) paint(mask, found.voxels, into[found.value]);
}

void segment(const Job& job, JobOutputs& outputs, Segmenter& model, const LabelScheme& wanted, ProgressBar& bar,
             const Progress& progress) {
    const Image image = io::readChannels(job.image, job.moreChannels, io::channelNamesOf(job.image));
    for (const std::string& warning : image.warnings) bar.note("warning: " + job.image.string() + ": " + warning);
    std::vector<LabelValue> values;
    for (const Label& label : wanted)
        std::ranges::copy(partsOf(label.value, model.info().labels), std::back_inserter(values));
    SoftProposal proposal;
    try {
        const std::unique_ptr<InferenceSession> session = model.prepare(image, {});
        session->limitTo(values);
        proposal =
            outputs.probabilities ? session->proposeSoftly(progress) : SoftProposal{session->propose(progress), {}};
    } catch (const Error& failure) {
        throw Error(job.image, failure.what());
    }
    LabelMap& labels = proposal.mask;
    if (wanted.size() < model.info().labels.size()) keepOnly(wanted, model.info().labels, labels);
    outputs.label.write([&] { io::exportSegmentation(job.label, labels, wanted, image, job.image); });
    if (outputs.probabilities)
        outputs.probabilities->write([&] {
            io::writeImage(outputs.probabilities->file(), imageOf(proposal.probabilities, wanted, image),
                           "Probabilities");
        });
    bar.clear();
    std::cout << job.label.string() << '\n' << std::flush;
}

int runSegment(const SegmentArguments& options) {
    const learn::WindowSettings windows = options.windows.settings();
    const bool isFolder =
        fs::is_directory(options.input) && !(io::volumesIn(options.input).empty() && io::holdsDicom(options.input));
    std::vector<Error> faults;
    const std::vector<Job> jobs = isFolder ? jobsForFolder(options, faults) : std::vector{jobForFile(options)};
    std::vector<JobOutputs> outputs = admitAll(jobs, options, isFolder);
    const std::unique_ptr<Segmenter> model = loadModels(options, windows);
    const LabelScheme wanted = wantedLabels(options, model->info().labels);

    ProgressBar bar("Segmenting");
    for (const Error& fault : faults) bar.note(std::string("limn: ") + fault.what());
    std::size_t done = 0, failed = faults.size();
    for (const Job& job : jobs) {
        const auto progress = [&](double share) {
            bar.update((static_cast<double>(done) + share) / static_cast<double>(jobs.size()), job.image.filename());
        };
        try {
            segment(job, outputs[done], *model, wanted, bar, progress);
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
                 {"--model", &options->models, "A trained model. Give several for an ensemble", "MODEL", true},
                 {"--out", &options->out, "The label file; for a folder, a folder that gets the same file names",
                  "PATH", true},
                 {"--labels", &options->labels, "Only these of the model's labels", "NAME,NAME"},
                 {"--probabilities", &options->probabilities,
                  "Also write a channel for each label's probability; a file or a folder", "PATH"},
                 forceOption(options->force)}),
            .compute = &options->compute,
            .run = [options] { return runSegment(*options); }};
}

}  // namespace limn::app
