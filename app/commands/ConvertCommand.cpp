#include <format>
#include <iostream>
#include <map>
#include <memory>
#include <ranges>

#include "app/cli/ForceOption.h"
#include "app/cli/ProgressBar.h"
#include "app/commands/Commands.h"
#include "engine/core/Error.h"
#include "engine/core/output/OutputGate.h"
#include "engine/io/convert/Conversion.h"
#include "engine/io/convert/Export.h"

namespace limn::app {
namespace {

namespace fs = std::filesystem;

const std::map<std::string, io::Layout> layouts{{"brats", io::Layout::Brats},
                                                {"decathlon", io::Layout::Decathlon},
                                                {"folders", io::Layout::Folders},
                                                {"monai", io::Layout::MonaiLabel},
                                                {"nnunet", io::Layout::NnUnet}};
const std::map<std::string, Overlap> overlaps{
    {"first", Overlap::First}, {"last", Overlap::Last}, {"refuse", Overlap::Refuse}, {"smaller", Overlap::Smaller}};

struct ConvertArguments : io::Conversion {
    std::string layout, overlapRule = "refuse";
    bool force = false;
};

void warn(const fs::path& file, const std::vector<std::string>& notes) {
    for (const std::string& note : notes) std::cerr << "warning: " << file.string() << ": " << note << '\n';
}

void convertDataset(const ConvertArguments& options) {
    if (options.overlapRule != "refuse" && options.overlapRule != "smaller")
        throw UsageError("For a dataset, --overlap is smaller or refuse.");
    const io::Dataset dataset = io::readDataset(options.input);
    for (const Error& fault : dataset.faults) std::cerr << "warning: " << fault.what() << '\n';
    ProgressBar bar("Converting");
    const io::Exported exported = io::exportDataset(
        dataset, layouts.at(options.layout), options.out, [&](double share) { bar.update(share); },
        options.overlapRule == "smaller");
    bar.clear();
    for (const auto* lines : {&exported.notes, &exported.leftOut})
        for (const std::string& line : *lines) std::cerr << "warning: " << line << '\n';
    if (!exported.leftOut.empty())
        throw Error(options.input, std::format("{} of its {} cases could not be read or held. The others are in {}.",
                                               exported.leftOut.size(), dataset.cases.size(), options.out.string()));
}

void convertOneFile(const ConvertArguments& options) {
    if (options.unshear && options.isOfSegmentation())
        throw UsageError("--unshear is for images. Give a label the unsheared image as --like.");
    io::Conversion conversion = options;
    conversion.overlap = overlaps.at(options.overlapRule);
    conversion.replacesOtherScan = options.force;
    const io::Written written = io::convertFile(conversion, warn);
    for (const Label& label : written.labels) std::cout << std::format("{:5}  {}\n", label.value, label.name);
}

int runConvert(const ConvertArguments& options) {
    if (!fs::exists(options.input)) throw Error(options.input, "does not exist.");
    OutputGate gate(options.series ? std::format("convert --series {}", *options.series) : "convert",
                    replacing(options.force), options.otherInputs());
    const bool isFolder = !options.layout.empty() || !options.out.has_filename();
    Output output = gate.admit(options.out, options.input, isFolder ? OutputKind::Folder : OutputKind::File);
    if (!options.layout.empty())
        convertDataset(options);
    else if (isFolder)
        convertOneFile(options);
    else
        output.write([&] { convertOneFile(options); });
    return 0;
}

std::vector<std::string> keysOf(const auto& map) {
    return {std::views::keys(map).begin(), std::views::keys(map).end()};
}

}  // namespace

CommandSpec convertCommand() {
    const auto options = std::make_shared<ConvertArguments>();
    return {
        .name = "convert",
        .summary = "Convert an image, a segmentation, a label table or a dataset",
        .example = "limn convert liver.seg.nrrd liver.dcm --like ct-series",
        .options =
            {{.name = "IN",
              .target = &options->input,
              .help = "A file, a folder of DICOM or of masks, or a dataset",
              .required = true},
             {.name = "OUT",
              .target = &options->out,
              .help = "Its ending picks the format: .nii.gz, .nii, .nrrd, .nhdr, .mha or .mhd; for a segmentation also "
                      ".seg.nrrd, .dcm (SEG), .rtstruct.dcm, .stl, .txt (ITK-SNAP's names) or .ctbl (Slicer's), or / "
                      "for a folder of masks",
              .required = true},
             {"--like", &options->like, "IN is a segmentation: place it on this image's grid", "IMAGE"},
             {.name = "--series",
              .target = &options->series,
              .help = "Which series of a DICOM folder, as 'limn info' numbers them",
              .valueName = "N",
              .range = Range{1, 1e6}},
             {"--names", &options->names, "A label table that names the values of IN", "TABLE"},
             {"--values", &options->values, "A label table that gives each name its value in OUT", "TABLE"},
             {"--only", &options->only, "Keep just these segments", "NAME,NAME"},
             {.name = "--overlap",
              .target = &options->overlapRule,
              .help = "Which segment keeps a voxel that several hold, in a label map",
              .valueName = "RULE",
              .choices = keysOf(overlaps)},
             {"--unshear", &options->unshear, "Resample an image whose axes are not square"},
             {.name = "--layout",
              .target = &options->layout,
              .help = "IN is a dataset: write it in this layout, into the new folder OUT",
              .valueName = "LAYOUT",
              .choices = keysOf(layouts),
              .excludes = "--like"},
             forceOption(options->force)},
        .run = [options] { return runConvert(*options); }};
}

}  // namespace limn::app
