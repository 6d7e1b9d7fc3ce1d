#include <algorithm>
#include <format>
#include <iostream>
#include <memory>

#include "app/cli/ProgressBar.h"
#include "app/commands/Commands.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/json/Json.h"
#include "engine/io/inspect/Inspect.h"

namespace limn::app {
namespace {

namespace fs = std::filesystem;

struct InfoArguments {
    fs::path path;
    bool json = false;
    std::optional<int> series;
};

void print(const Json& json) { std::cout << dumpJson(json) << '\n'; }

Json jsonOf(const Image& image) {
    const Grid& grid = image.grid;
    Json json{{"size", grid.size},
              {"spacing", grid.spacingMm},
              {"origin", {grid.origin.x, grid.origin.y, grid.origin.z}},
              {"direction", grid.direction},
              {"channels", image.channels},
              {"min", image.min},
              {"max", image.max},
              {"warnings", image.warnings}};
    if (!image.modality.empty()) json["modality"] = image.modality;
    if (!image.shownUnits().empty()) json["units"] = image.shownUnits();
    if (!image.channelNames.empty()) json["channel_names"] = image.channelNames;
    return json;
}

std::string sizeOf(const Grid& grid) { return std::format("{} x {} x {}", grid.size[0], grid.size[1], grid.size[2]); }

std::string spacingOf(const Grid& grid) {
    return std::format("{:.4g} x {:.4g} x {:.4g} mm", grid.spacingMm[0], grid.spacingMm[1], grid.spacingMm[2]);
}

std::string axesOf(const Grid& grid) {
    const Orientation orientation(grid);
    std::string letters(3, ' ');
    double leastCosine = 1;
    for (int axis = 0; axis < 3; ++axis) {
        letters[orientation.fileAxis(axis)] = (orientation.flipped(axis) ? "RAI" : "LPS")[axis];
        leastCosine = std::min(leastCosine, orientation.uprightGrid().direction[axis * 3 + axis]);
    }
    return letters + (leastCosine < 0.9999 ? ", oblique" : "");
}

void printAsText(const Image& image) {
    const Grid& grid = image.grid;
    std::cout << std::format(
        "size      {}\nspacing   {}\norigin    {:.6g}, {:.6g}, {:.6g} mm (LPS)\naxes      towards {}\nchannels  "
        "{}\nvalues    {} to {}{}\n",
        sizeOf(grid), spacingOf(grid), grid.origin.x, grid.origin.y, grid.origin.z, axesOf(grid), image.channels,
        image.min, image.max, image.units.empty() ? "" : " " + image.units);
    for (const std::string& warning : image.warnings) std::cerr << "warning: " << warning << '\n';
}

void show(const Image& image, const InfoArguments& options) {
    if (options.json) return print(jsonOf(image));
    printAsText(image);
}

void show(const io::SegmentedVolume& found, const InfoArguments& options) {
    const Image& image = found.image;
    Json json = jsonOf(image);
    json["overlapping_voxels"] = found.overlappingVoxels;
    json["segments"] = Json::array();
    if (!options.json) printAsText(image);
    for (const Segment& segment : found.segments) {
        const std::size_t voxels = voxelCount(segment.voxels);
        json["segments"].push_back(
            {{"name", segment.name}, {"value", segment.value}, {"colour", segment.colour}, {"voxels", voxels}});
        if (!options.json) std::cout << std::format("{:5}  {}: {} voxels\n", segment.value, segment.name, voxels);
    }
    if (options.json) return print(json);
    if (found.overlappingVoxels > 0) std::cout << found.overlappingVoxels << " voxels are in more than one segment.\n";
}

void show(const LabelScheme& table, const InfoArguments& options) {
    Json labels = Json::array();
    for (const Label& label : table) {
        labels.push_back({{"name", label.name}, {"value", label.value}, {"colour", label.colour}});
        if (!options.json) std::cout << std::format("{:5}  {}\n", label.value, label.name);
    }
    if (options.json) print({{"labels", labels}});
}

Json jsonOf(const SeriesInfo& series, const io::DicomScan& scan) {
    Json entry{{"number", series.number}, {"modality", series.modality}, {"description", series.description},
               {"part", series.part},     {"patient", series.patient},   {"series_uid", series.seriesUid},
               {"images", series.images}};
    if (!series.setAside.empty()) entry["reason"] = series.setAside;
    try {
        if (series.setAside.empty()) entry.update(jsonOf(scan.read(series.number)));
    } catch (const Error& failure) {
        entry["reason"] = failure.what();
    }
    return entry;
}

void show(const io::DicomScan& scan, const InfoArguments& options) {
    const SeriesList& list = scan.list();
    if (options.json) {
        Json json{{"series", Json::array()}, {"set_aside", Json::array()}, {"skipped", Json::array()}};
        for (const SeriesInfo& series : list.series) {
            const Json entry = jsonOf(series, scan);
            json[entry.contains("reason") ? "set_aside" : "series"].push_back(entry);
        }
        for (const auto& [file, reason] : list.skipped)
            json["skipped"].push_back({{"file", file.string()}, {"reason", reason}});
        return print(json);
    }
    for (const SeriesInfo& series : list.series) {
        std::cout << io::describe(series) << (series.setAside.empty() ? "" : ". Set aside: " + series.setAside) << '\n';
        for (const std::string& warning : series.warnings)
            std::cerr << std::format("warning: {}: {}\n", series.number, warning);
    }
    for (const auto& [file, reason] : list.skipped) std::cerr << "warning: " << file.string() << ": " << reason << '\n';
}

void printAsJson(const io::Dataset& dataset, const io::Survey& survey) {
    Json labels = Json::object(), cases = Json::array();
    for (const Label& label : dataset.labels) labels[label.name] = label.value;
    for (const io::CaseSurvey& found : survey.cases) {
        Json entry{{"id", found.item.id}, {"image", found.item.image.string()}, {"label", nullptr}};
        if (!found.item.label.empty()) entry["label"] = found.item.label.string();
        for (const auto& [name, file] : found.item.legend.masks) entry["masks"][name] = file.string();
        if (!found.item.startLabel.empty()) entry["start_label"] = found.item.startLabel.string();
        for (const fs::path& file : found.item.moreChannels) entry["more_channels"].push_back(file.string());
        if (found.item.validation) entry["validation"] = *found.item.validation;
        if (found.image) entry.update(jsonOf(*found.image));
        entry["voxels"] = Json::object();
        for (const auto& [value, count] : found.voxels) entry["voxels"][std::to_string(value)] = count;
        entry["faults"] = found.faults;
        cases.push_back(std::move(entry));
    }
    Json json{{"name", dataset.name},
              {"layout", dataset.layout},
              {"channel_names", dataset.channelNames},
              {"labels", labels}};
    if (dataset.ignored) json["ignored"] = *dataset.ignored;
    for (const auto& [name, values] : dataset.regions) json["regions"][name] = values;
    json.update({{"cases", std::move(cases)}, {"faults", survey.faults}});
    print(json);
}

void printAsText(const io::Dataset& dataset, const io::Survey& survey) {
    const auto labelled = std::ranges::count_if(dataset.cases, [](const auto& item) { return !item.label.empty(); });
    std::size_t idWidth = 0;
    for (const io::DatasetCase& item : dataset.cases) idWidth = std::max(idWidth, item.id.size());
    for (const io::CaseSurvey& found : survey.cases) {
        const char* state = found.item.label.empty() ? "unlabelled" : "labelled";
        std::cout << std::format(
            "{:{}}  {:15}  {:26}  {}\n", found.item.id, idWidth, found.image ? sizeOf(found.image->grid) : "-",
            found.image ? spacingOf(found.image->grid) : "-", found.faults.empty() ? state : "FAULT");
        if (!found.image) continue;
        for (const std::string& warning : found.image->warnings)
            std::cerr << "warning: " << found.item.id << ": " << warning << '\n';
    }
    std::cout << std::format("\n{}: {} case(s), {} labelled. Layout: {}\n", dataset.name, dataset.cases.size(),
                             labelled, dataset.layout);
    for (std::size_t n = 0; n < dataset.channelNames.size(); ++n)
        std::cout << std::format("channel {}: {}\n", n, dataset.channelNames[n]);
    for (const Label& label : dataset.labels)
        std::cout << std::format(
            "{:5}  {}: in {} case(s)\n", label.value, label.name,
            std::ranges::count_if(survey.cases, [&](const auto& found) { return found.voxels.contains(label.value); }));
    if (dataset.ignored) std::cout << std::format("{:5}  is ignored\n", *dataset.ignored);
    std::cout << (survey.faults.empty() ? "\nNo faults.\n" : std::format("\n{} fault(s):\n", survey.faults.size()));
    for (const std::string& fault : survey.faults) std::cout << "  " << fault << '\n';
}

// Faults are this command's result, so finding some is no failure.
void show(const io::Dataset& dataset, const InfoArguments& options) {
    ProgressBar bar("Checking");
    const io::Survey survey = io::surveyDataset(dataset, [&](double share) { bar.update(share); });
    bar.clear();
    if (options.json) return printAsJson(dataset, survey);
    printAsText(dataset, survey);
}

int runInfo(const InfoArguments& options) {
    const auto warn = [](const std::string& warning) { std::cerr << "warning: " << warning << '\n'; };
    std::visit([&](const auto& content) { show(content, options); },
               io::readContent(options.path, options.series, warn));
    return 0;
}

}  // namespace

CommandSpec infoCommand() {
    const auto options = std::make_shared<InfoArguments>();
    return {
        .name = "info",
        .summary = "Print a volume's geometry, or a dataset's cases and all their faults",
        .example = "limn info Task04_Hippocampus",
        .options = {{.name = "PATH",
                     .target = &options->path,
                     .help = "A volume, a segmentation, a label table, a DICOM folder, or a dataset or its JSON file",
                     .required = true},
                    {.name = "--series",
                     .target = &options->series,
                     .help = "Only this series of a DICOM folder",
                     .valueName = "N",
                     .range = Range{1, 1e6}},
                    {.name = "--json", .target = &options->json, .help = "Print one JSON object"}},
        .run = [options] { return runInfo(*options); }};
}

}  // namespace limn::app
