#include <algorithm>
#include <format>
#include <iostream>
#include <map>
#include <memory>

#include "app/cli/CommandSpec.h"
#include "app/cli/ForceOption.h"
#include "app/cli/ProgressBar.h"
#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/convert/Export.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/image/Unshear.h"
#include "engine/io/segmentation/LabelTable.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::app::convert_command {
namespace {

namespace fs = std::filesystem;

const std::map<std::string, io::Layout> layouts{{"brats", io::Layout::Brats},
                                                {"decathlon", io::Layout::Decathlon},
                                                {"folders", io::Layout::Folders},
                                                {"monai", io::Layout::MonaiLabel},
                                                {"nnunet", io::Layout::NnUnet}};
const std::map<std::string, Overlap> overlaps{
    {"first", Overlap::First}, {"last", Overlap::Last}, {"refuse", Overlap::Refuse}, {"smaller", Overlap::Smaller}};

struct Options {
    fs::path input, out, like, names, values;
    std::string layout, overlap = "smaller";
    std::vector<std::string> only;
    std::optional<int> series;
    bool unshear = false, force = false;
};

void warn(const fs::path& file, const std::vector<std::string>& notes) {
    for (const std::string& note : notes) std::cerr << "warning: " << file.string() << ": " << note << '\n';
}

Image readImage(const fs::path& file, std::optional<int> series) {
    Image image = series ? io::readDicomImage(file, series) : io::readImage(file);
    warn(file, image.warnings);
    return image;
}

void convertImage(const Options& options) {
    if (!io::isWritableVolume(options.out))
        throw Error(options.out, std::format("has no ending that Limn writes an image in. Use {}. For a dataset, give "
                                             "--layout; for a segmentation, --like.",
                                             io::writtenEndings));
    Image image = readImage(options.input, options.series);
    if (options.unshear) image = io::unsheared(image);
    // The gate knows an input by its path, but a folder of exports is filled with one patient after another.
    if (!options.force && fs::exists(options.out) && !fs::is_empty(options.out) &&
        io::fingerprintOfScan(io::readImage(options.out)) != io::fingerprintOfScan(image))
        throw Error(options.out, "holds another scan than this conversion gives. Name another file, or add --force.");
    io::writeImage(options.out, image);
}

void keepOnly(const std::vector<std::string>& names, std::vector<Segment>& segments) {
    LabelScheme all;
    for (const Segment& segment : segments)
        all.push_back({.name = segment.name.empty() ? std::format("label {}", segment.value) : segment.name});
    LabelScheme wanted;
    for (const std::string& name : names) wanted.push_back(requireLabel(all, name));
    std::vector<Segment> kept;
    for (std::size_t n = 0; n < segments.size(); ++n)
        if (findLabel(wanted, all[n].name) != nullptr) kept.push_back(std::move(segments[n]));
    segments = std::move(kept);
}

void convertSegmentation(const Options& options) {
    if (options.unshear) throw UsageError("--unshear is for images. Give a label the unsheared image as --like.");
    if (options.like.empty() && lowerCase(options.out.extension()) == ".dcm")
        throw Error(options.out, "would be a DICOM segmentation, which refers to its series. Name that with --like.");
    std::optional<Image> like;
    if (!options.like.empty()) like = readImage(options.like, options.series);
    const LabelScheme values = options.values.empty() ? LabelScheme() : io::readLabelTable(options.values);
    Segmentation segmentation = io::readSegmentation(options.input, like ? &*like : nullptr,
                                                     {.names = options.names, .imageFile = options.like},
                                                     {.image = options.like, .labels = values});
    if (!options.only.empty()) keepOnly(options.only, segmentation.segments);
    if (!like)
        like = io::holdsSegments(options.input) || fs::is_directory(options.input) ? Image{.grid = segmentation.grid}
                                                                                   : io::readGeometry(options.input);

    const io::ExportOptions how{.overlap = overlaps.at(options.overlap), .values = values, .imageFile = options.like};
    const io::Written written = io::writeSegmentation(options.out, std::move(segmentation), *like, how);
    warn(options.input, written.notes);
    if (written.overlappingVoxels > 0)
        std::cerr << "Choose otherwise with --overlap or --only, or keep the overlaps in .seg.nrrd or .dcm.\n";
    for (const Label& label : written.labels) std::cout << std::format("{:5}  {}\n", label.value, label.name);
}

void convertDataset(const Options& options) {
    if (io::isVolumeFile(options.out) || io::takesSegments(options.out))
        throw Error(options.out, "has a file's ending, but a dataset is written as a folder. Name one without it.");
    const io::Dataset dataset = io::readDataset(options.input);
    for (const Error& fault : dataset.faults) std::cerr << "warning: " << fault.what() << '\n';
    ProgressBar bar("Converting");
    const io::Exported exported =
        io::exportDataset(dataset, layouts.at(options.layout), options.out, [&](double share) { bar.update(share); });
    bar.clear();
    for (const auto* lines : {&exported.notes, &exported.leftOut})
        for (const std::string& line : *lines) std::cerr << "warning: " << line << '\n';
    if (!exported.leftOut.empty())
        throw Error(options.input, std::format("{} of its {} cases could not be read. The others are in {}.",
                                               exported.leftOut.size(), dataset.cases.size(), options.out.string()));
}

void convertFile(const Options& options) {
    const bool asLabels =
        !options.like.empty() || !options.names.empty() || !options.values.empty() || !options.only.empty();
    if (io::isLabelTable(options.input) && io::isLabelTable(options.out))
        io::writeLabelTable(options.out, io::readLabelTable(options.input));
    else if (asLabels || io::holdsSegments(options.input) || io::takesSegments(options.out) ||
             io::namesItsLabels(options.input))
        convertSegmentation(options);
    else
        convertImage(options);
}

int run(const Options& options) {
    if (!fs::exists(options.input)) throw Error(options.input, "does not exist.");
    const std::vector<fs::path> inputs{
        options.like, options.names, options.values,
        io::labelTableIn(fs::absolute(options.input).parent_path(), io::caseIdOf(options.input)).value_or(fs::path())};
    OutputGate gate(options.series ? std::format("convert --series {}", *options.series) : "convert",
                    replacing(options.force), inputs);
    Output output =
        gate.admit(options.out, options.input, options.layout.empty() ? OutputKind::File : OutputKind::Folder);
    if (options.layout.empty())
        output.write([&] { convertFile(options); });
    else
        convertDataset(options);
    return 0;
}

template <class Map>
std::vector<std::string> keysOf(const Map& map) {
    std::vector<std::string> keys;
    keys.reserve(map.size());
    for (const auto& entry : map) keys.push_back(entry.first);
    return keys;
}

CommandSpec describe() {
    const auto options = std::make_shared<Options>();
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
                      ".seg.nrrd, .dcm (SEG), .rtstruct.dcm, .stl, .txt (ITK-SNAP's names) or .ctbl (Slicer's)",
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
              .target = &options->overlap,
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
        .run = [options] { return run(*options); }};
}

const Registration registration(describe);

}  // namespace
}  // namespace limn::app::convert_command
